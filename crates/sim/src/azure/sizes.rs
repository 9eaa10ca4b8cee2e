//! The sizes of VM on offer.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Size {
    pub name: String,
    pub cpus: u32,
    /// In MB.
    pub memory: u32,
    pub data_disks: usize,
}

/// A name with `#` for the number of CPUs, those numbers, and for each CPU its MB and its data disks.
const SERIES: [(&str, &[u32], u32, u32); 22] = [
    ("Standard_A#_v2", &[1, 2, 4, 8], 2048, 2),
    ("Standard_B#s", &[1], 1024, 2),
    ("Standard_B#s", &[2], 2048, 2),
    ("Standard_B#ms", &[1], 2048, 2),
    ("Standard_B#ms", &[2, 4, 8], 4096, 2),
    ("Standard_B#s_v2", &[2, 4, 8, 16, 32], 4096, 2),
    ("Standard_D#_v2", &[1, 2], 3584, 4),
    ("Standard_DS#_v2", &[1, 2], 3584, 4),
    ("Standard_D#_v3", USUAL, 4096, 2),
    ("Standard_D#s_v3", USUAL, 4096, 2),
    ("Standard_D#a_v4", USUAL, 4096, 2),
    ("Standard_D#s_v4", USUAL, 4096, 2),
    ("Standard_D#s_v5", USUAL, 4096, 2),
    ("Standard_D#ds_v5", USUAL, 4096, 2),
    ("Standard_D#as_v5", USUAL, 4096, 2),
    ("Standard_DC#as_v5", USUAL, 4096, 2),
    ("Standard_E#s_v3", &[2, 4, 8, 16, 32], 8192, 2),
    ("Standard_E#s_v5", USUAL, 8192, 2),
    ("Standard_F#", &[1, 2, 4, 8, 16], 2048, 4),
    ("Standard_F#s", &[1, 2, 4, 8, 16], 2048, 4),
    ("Standard_F#s_v2", USUAL, 2048, 2),
    ("Standard_M#ms", &[8, 16, 32], 28000, 1),
];
const USUAL: &[u32] = &[2, 4, 8, 16, 32, 48, 64];

pub(super) fn usual() -> impl Iterator<Item = Size> {
    SERIES.into_iter().flat_map(|(pattern, counts, memory, disks)| {
        counts.iter().map(move |&cpus| Size {
            name: pattern.replace('#', &cpus.to_string()),
            cpus,
            memory: memory * cpus,
            data_disks: (disks * cpus).min(disks * 16).max(cpus.min(32)) as usize,
        })
    })
}

impl Size {
    /// The letters around the number of CPUs, and the generation: `("Ds", "v3")`.
    pub(super) fn series(&self) -> (String, &str) {
        let mut parts = self.name.split('_').skip(1);
        (parts.next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), ""), parts.next().unwrap_or_default())
    }

    pub(super) fn has_premium_storage(&self) -> bool {
        self.series().0.contains(['s', 'S'])
    }

    pub(super) fn nics(&self) -> usize {
        (self.cpus as usize / 2).clamp(2, 8)
    }

    /// Whether a VM can change from one to the other without being deallocated.
    pub(super) fn shares_hardware_with(&self, other: &Self) -> bool {
        let hardware = |size: &Self| {
            let (letters, generation) = size.series();
            (letters.contains('a'), generation.to_owned())
        };
        hardware(self) == hardware(other)
    }
}
