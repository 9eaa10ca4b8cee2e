//! Comparing what a cloud holds with what it should.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

/// Fails unless each name is found as often as it is wanted. `kind` is such as `VM`, `disk` or `address`.
pub fn exactly(
    kind: &str,
    wanted: impl IntoIterator<Item = impl ToString>,
    found: impl IntoIterator<Item = impl ToString>,
) -> Result<()> {
    let mut counts = BTreeMap::<_, (u32, u32)>::new();
    wanted.into_iter().for_each(|name| counts.entry(name.to_string()).or_default().0 += 1);
    found.into_iter().for_each(|name| counts.entry(name.to_string()).or_default().1 += 1);
    let flaws = counts.iter().filter(|(_, (wanted, found))| wanted != found).map(|(name, &(wanted, found))| {
        let flaw = match wanted {
            0 => "leaked",
            _ if found > wanted => "doubled",
            _ => "lost",
        };
        format!("{flaw}: {kind} {name} ({found} for {wanted})")
    });
    let flaws: Vec<_> = flaws.collect();
    ensure!(flaws.is_empty(), "{}", flaws.join("\n"));
    Ok(())
}

/// Notices a thing that was made again under its old name, and so lost its data.
#[derive(Debug, Default)]
pub struct Survivors(BTreeMap<String, String>);

impl Survivors {
    /// Allows new ids for the names that start with `prefix`, as after a deletion or an edit that replaces them.
    pub fn forget(&mut self, prefix: &str) {
        self.0.retain(|name, _| !name.starts_with(prefix));
    }

    /// Takes the names and ids of today. Fails if a name had another id the last time.
    pub fn check(&mut self, found: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let earlier = std::mem::replace(&mut self.0, found.into_iter().collect());
        for (name, old) in &earlier {
            let new = self.0.get(name).unwrap_or(old);
            ensure!(new == old, "lost: {name} was {old}, and was made again as {new}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flaw_is_named() {
        exactly("VM", ["a", "b", "a"], ["b", "a", "a"]).unwrap();
        let flaws = exactly("VM", ["a", "b", "c", "c"], ["b", "b", "c", "d"]).unwrap_err().to_string();
        let named = "lost: VM a (0 for 1)\ndoubled: VM b (2 for 1)\nlost: VM c (1 for 2)\nleaked: VM d (1 for 0)";
        assert_eq!(flaws, named);
    }

    #[test]
    fn a_new_id_needs_a_reason() {
        let (mut survivors, web) = (Survivors::default(), |id: &str| [("lab/web".to_owned(), id.to_owned())]);
        survivors.check(web("1")).unwrap();
        survivors.forget("lab/");
        survivors.check(web("2")).unwrap();
        assert!(survivors.check(web("3")).is_err());
    }
}
