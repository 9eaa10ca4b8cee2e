//! A deploy of `examples/zones`, against booting its three guests by hand.
//!
//! By hand is the least that gives three guests to log in to: one QEMU each with a blank disk, and `ssh true` once it
//! is ready. There is no switch, no file system on the disk, and no job. Both sides run under emulation.

use std::ffi::OsString;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use fs_err as fs;
use vmuster_testkit::wait_for;

use crate::demo::zones::DEPLOY;
use crate::project::{Project, step};
use crate::verdict::{Verdict, Verdicts};
use crate::{guest, setup};

const GUESTS: usize = 3;
const ALLOWED_SECONDS: f64 = 2.0;

/// The processor, memory and kernel arguments are those that vmuster gives this guest.
const KERNEL_ARGUMENTS: &str = "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off";
const QEMU: &str = "-accel tcg -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt -M q35 -m 192
    -nodefaults -no-user-config -display none -no-reboot
    -serial file:console -serial file:ready -device virtio-rng-pci
    -drive if=none,id=seed,format=raw,readonly=on,file=fat:floppy:../seed -device virtio-blk-pci,drive=seed,serial=seed
    -drive if=none,id=data,format=raw,file=data -device virtio-blk-pci,drive=data
    -device virtio-net-pci,netdev=user,mac=06:00:00:00:00:0f,romfile=";
const SSH: &str = "-F none -i ../client -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes
    -o HostKeyAlias=guest -o UserKnownHostsFile=../known_hosts root@127.0.0.1 true";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many times to take each figure, in turns; the medians are compared
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

pub(crate) fn run(project: &Project, vmuster: &Path, args: &Args) -> Result<()> {
    let bench = Bench { project, path: setup::deploy_path(project, &[])?, guest: guest::ensure(project)? };
    let (mut by_hand, mut deploys) = (Vec::new(), Vec::new());
    for run in 1..=args.runs {
        let times = (bench.boot_by_hand()?, bench.deploy(vmuster)?);
        step(&format!("Run {run}: by hand {:.1} s, deploy {:.1} s", times.0, times.1));
        by_hand.push(times.0);
        deploys.push(times.1);
    }
    let [by_hand, deploy] = [by_hand, deploys].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    Verdicts(vec![Verdict {
        subject: format!("Deploy of {GUESTS} local VMs with disks and a job"),
        target: format!("at most {ALLOWED_SECONDS} s more than booting them by hand"),
        measured: format!("{:+.1} s ({deploy:.1} s against {by_hand:.1} s)", deploy - by_hand),
        is_met: Some(deploy - by_hand <= ALLOWED_SECONDS),
    }])
    .pronounce()
}

struct Bench<'a> {
    project: &'a Project,
    path: OsString,
    guest: PathBuf,
}

/// A QEMU that ends when dropped.
struct Guest(Child);

impl Drop for Guest {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Bench<'_> {
    fn command(&self, program: impl AsRef<Path>, folder: &Path) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("PATH", &self.path).current_dir(folder).stdin(Stdio::null());
        command
    }

    fn deploy(&self, vmuster: &Path) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        let command = || {
            let mut command = self.command(vmuster, &self.project.root);
            command.env("VMUSTER_STATE", folder.path().join("state.db")).env("BOSH_DEPLOYMENT", "zones");
            command
        };
        let started = Instant::now();
        let deployed = quietly(command().args(DEPLOY).arg(&self.guest).arg("--cloud-option=accelerator=tcg"));
        let seconds = started.elapsed().as_secs_f64();
        deployed.and(quietly(command().args(["-n", "delete-deployment"])))?;
        Ok(seconds)
    }

    fn boot_by_hand(&self) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        self.write_seed(folder.path())?;
        let started = Instant::now();
        let guests: Result<Vec<Guest>> = thread::scope(|scope| {
            let folders = (0..GUESTS).map(|index| folder.path().join(index.to_string()));
            let boots: Vec<_> = folders.map(|folder| scope.spawn(move || self.boot(&folder))).collect();
            boots.into_iter().map(|boot| boot.join().expect("a boot does not panic")).collect()
        });
        guests.map(|_running| started.elapsed().as_secs_f64())
    }

    fn write_seed(&self, folder: &Path) -> Result<()> {
        let seed = folder.join("seed");
        fs::create_dir(&seed)?;
        for key in ["client", "seed/host_key"] {
            quietly(self.command("ssh-keygen", folder).args(["-t", "ed25519", "-N", "", "-f", key]))?;
        }
        fs::copy(folder.join("client.pub"), seed.join("authorized_keys"))?;
        fs::write(folder.join("known_hosts"), format!("guest {}", fs::read_to_string(seed.join("host_key.pub"))?))?;
        fs::write(seed.join("hostname"), "guest")?;
        fs::write(seed.join("network"), "card net0 06:00:00:00:00:0f\naddress net0 10.0.2.15/24\n")?;
        Ok(fs::write(seed.join("announce"), "echo ready >/dev/ttyS1")?)
    }

    fn boot(&self, folder: &Path) -> Result<Guest> {
        fs::create_dir(folder)?;
        fs::File::create(folder.join("data"))?.set_len(10_000 << 20)?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut qemu = self.command("qemu-system-x86_64", folder);
        qemu.args(QEMU.split_whitespace()).args(["-append", KERNEL_ARGUMENTS]);
        qemu.arg("-kernel").arg(self.guest.join("vmlinuz")).arg("-initrd").arg(self.guest.join("initrd"));
        qemu.args(["-netdev", &format!("user,id=user,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{port}-:22")]);
        let mut guest = Guest(qemu.spawn()?);
        wait_for("a guest to boot", || {
            ensure!(guest.0.try_wait()?.is_none(), "QEMU ended");
            Ok(fs::metadata(folder.join("ready")).ok().filter(|ready| ready.len() > 0))
        })?;
        quietly(self.command("ssh", folder).args(["-p", &port.to_string()]).args(SSH.split_whitespace()))?;
        Ok(guest)
    }
}

/// Shows what a command printed only if it fails.
fn quietly(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
