//! Choosing between the host's processor and emulation.

use std::process::Stdio;
use std::time::Duration;

use fs_err as fs;
use tokio::process::Command;

use crate::host::EMULATOR;
use crate::{Error, Result};

const PROBE_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accelerator {
    Kvm,
    /// QEMU's emulation: several times slower, and works anywhere.
    Tcg,
}

impl Accelerator {
    /// The one that is wanted or, without a wish, the fastest that works.
    pub(crate) async fn choose(wanted: Option<Self>) -> Result<Self> {
        if wanted == Some(Self::Tcg) {
            return Ok(Self::Tcg);
        }
        match (try_kvm().await, wanted) {
            (Ok(()), _) => Ok(Self::Kvm),
            (Err(_), None) => Ok(Self::Tcg),
            (Err(cause), Some(_)) => Err(Error::NoKvm(cause)),
        }
    }

    pub(crate) fn arguments(self) -> [&'static str; 4] {
        match self {
            Self::Kvm => ["-accel", "kvm", "-cpu", "host"],
            // The instructions that today's distributions assume (x86-64-v2). On an Intel model, Linux would switch
            // page tables at each system call, against Meltdown, and that is slow to emulate.
            Self::Tcg => ["-accel", "tcg", "-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt"],
        }
    }

    /// For a kernel that QEMU boots directly.
    pub(crate) fn kernel_arguments(self) -> &'static str {
        match self {
            Self::Kvm => "",
            // They guard a real processor's speculation, and under emulation only slow each process's start.
            Self::Tcg => "mitigations=off",
        }
    }

    /// Runs a firmware of two instructions, which ends QEMU with a status that nothing else gives.
    async fn runs_code(self) -> Result<(), String> {
        const MOV_AL_21_OUT_F4: [u8; 4] = [0xb0, 21, 0xe6, 0xf4];
        const RESET_VECTOR: usize = 0xfff0;
        let mut firmware = vec![0; 1 << 16];
        firmware[RESET_VECTOR..][..4].copy_from_slice(&MOV_AL_21_OUT_F4);
        let file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
        fs::write(file.path(), firmware).map_err(|error| error.to_string())?;

        let mut qemu = Command::new(EMULATOR);
        qemu.args(self.arguments()).args(["-M", "q35", "-m", "16", "-nodefaults", "-no-user-config"]);
        qemu.args(["-display", "none", "-device", "isa-debug-exit,iobase=0xf4", "-bios"]).arg(file.path());
        let run = tokio::time::timeout(PROBE_LIMIT, qemu.stdin(Stdio::null()).kill_on_drop(true).output());
        let output = run.await.map_err(|_| "a trial VM hung")?.map_err(|error| error.to_string())?;
        if output.status.code() == Some(21 * 2 + 1) {
            return Ok(());
        }
        Err(format!("a trial VM failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
    }
}

/// `/dev/kvm` is also found in VMs and containers where it cannot run a guest.
async fn try_kvm() -> Result<(), String> {
    let processor = fs::read_to_string("/proc/cpuinfo").map_err(|error| error.to_string())?;
    if !processor.split_whitespace().any(|flag| flag == "vmx" || flag == "svm") {
        return Err("its processor offers neither VT-x nor AMD-V".to_owned());
    }
    Accelerator::Kvm.runs_code().await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_trial_vm_passes_under_emulation() {
        assert_eq!(Accelerator::Tcg.runs_code().await, Ok(()), "`cargo xtask test` provides QEMU");
    }
}
