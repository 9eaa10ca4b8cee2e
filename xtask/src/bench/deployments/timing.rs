//! The time and memory of commands that end within a second.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use vmuster_testkit::Process;

/// What a pipe holds.
const CHUNK_BYTES: u64 = 64 << 10;

pub(super) struct Sample {
    pub(super) seconds: f64,
    /// Up to the end of its output. Only a command that prints more than a pipe holds stays to be asked.
    pub(super) peak_megabytes: Option<f64>,
    output: String,
}

impl Sample {
    pub(super) fn take(command: &mut Command) -> Result<Self> {
        let stderr = tempfile::NamedTempFile::new()?;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(stderr.reopen()?);
        let started = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let mut pipe = child.stdout.take().context("the output is piped")?;
        let (mut stdout, mut peak_kib) = (Vec::new(), None);
        while pipe.by_ref().take(CHUNK_BYTES).read_to_end(&mut stdout)? > 0 {
            peak_kib = peak_kib.max(Process::of(&child).peak_memory());
        }
        let (status, seconds) = (child.wait()?, started.elapsed().as_secs_f64());
        let stderr = fs::read_to_string(stderr.path())?;
        ensure!(status.success(), "{command:?} failed:\n{stderr}");
        let peak_megabytes = peak_kib.map(|kib| f64::from(kib) * 1024.0 / 1e6);
        Ok(Self { seconds, peak_megabytes, output: String::from_utf8(stdout)? + &stderr })
    }

    /// Makes sure that the work was done.
    pub(super) fn expect(&self, words: &str) -> Result<()> {
        ensure!(self.output.contains(words), "the output lacks `{words}`");
        Ok(())
    }
}

/// Each command's median run. They take turns, so that other load on the machine weighs on all alike.
///
/// The `leftovers` are folders to delete after each run.
pub(super) fn in_turns<const N: usize>(
    mut commands: [Command; N],
    runs: u16,
    leftovers: &[PathBuf],
) -> Result<[Sample; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..runs {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            samples.push(Sample::take(command)?);
            leftovers.iter().filter(|folder| folder.exists()).try_for_each(fs::remove_dir_all)?;
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        samples.swap_remove(samples.len() / 2)
    }))
}
