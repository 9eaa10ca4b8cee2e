//! A command in progress.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fs_err as fs;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::NamedTempFile;

use crate::wait::wait_up_to;
use crate::{Outcome, Process};

const MEMORY_SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
/// Finding providers reads all of `/proc`, so while the known ones live it is done rarely.
const SEARCH_INTERVAL: Duration = Duration::from_secs(3);

/// A command in progress. Dropping it kills the command and its providers.
pub struct Running {
    child: Child,
    description: String,
    // Files rather than pipes: they need no reader, and an orphan cannot hold them open on us.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    started: Instant,
    limit: Duration,
}

impl Running {
    pub(crate) fn start(mut command: Command, limit: Duration) -> Result<Self> {
        let words: Vec<_> = std::iter::once(command.get_program())
            .chain(command.get_args())
            .map(|word| word.to_string_lossy())
            .collect();
        let description = format!("`{}`", words.join(" "));
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let started = Instant::now();
        let child = command
            .stdin(Stdio::null())
            .stdout(stdout.reopen()?)
            .stderr(stderr.reopen()?)
            .spawn()
            .with_context(|| format!("cannot start {description}"))?;
        Ok(Self { child, description, stdout, stderr, started, limit })
    }

    /// Starts the command in a process group of its own, as a shell does.
    pub fn start_job(mut command: Command, limit: Duration) -> Result<Self> {
        command.process_group(0);
        Self::start(command, limit)
    }

    /// What Ctrl-C does: SIGINT to the engine and its providers alike.
    pub fn interrupt(&self) -> Result<()> {
        Ok(kill_process_group(self.pid(), Signal::INT)?)
    }

    /// `kill -9` of the engine and its providers at once.
    pub fn kill_all(&self) -> Result<()> {
        Ok(kill_process_group(self.pid(), Signal::KILL)?)
    }

    /// `kill -9` of the engine alone.
    pub fn kill_engine(&mut self) -> Result<()> {
        Ok(self.child.kill()?)
    }

    /// `kill -9` of the providers alone.
    pub fn kill_providers(&self) -> Result<()> {
        self.providers().into_iter().try_for_each(Process::kill)
    }

    /// The provider processes that the engine has now.
    pub fn providers(&self) -> Vec<Process> {
        let mut children = Process::children_of(self.pid());
        children.retain(|child| child.is_provider() && child.is_running());
        children
    }

    pub fn wait(mut self) -> Result<Outcome> {
        let (mut provider_peak_kib, mut provider_cpu_time) = (None, None);
        let (mut sampled, mut searched) = (self.started, self.started);
        let mut providers: Vec<Process> = Vec::new();
        let what = format!("{} to end", self.description);
        let status = wait_up_to(self.limit, &what, || {
            if sampled.elapsed() >= MEMORY_SAMPLE_INTERVAL {
                sampled = Instant::now();
                if searched.elapsed() >= SEARCH_INTERVAL || !providers.iter().any(|known| known.is_running()) {
                    (providers, searched) = (self.providers(), sampled);
                }
                let peaks = providers.iter().map(|provider| provider.peak_memory());
                provider_peak_kib = peaks.fold(provider_peak_kib, Option::max);
            }
            provider_cpu_time = Process(self.pid()).children_cpu_time();
            Ok(self.child.try_wait()?)
        });
        let elapsed = self.started.elapsed();
        let (stdout, stderr) = (self.stdout()?, self.stderr()?);
        Ok(Outcome {
            status: status.with_context(|| format!("its output so far:\n{stdout}{stderr}"))?,
            description: self.description.clone(),
            stdout,
            stderr,
            elapsed,
            provider_peak_kib,
            provider_cpu_time,
        })
    }

    pub(crate) fn stdout(&self) -> Result<String> {
        Ok(fs::read_to_string(self.stdout.path())?)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    /// What it has written there so far.
    pub fn stderr(&self) -> Result<String> {
        Ok(fs::read_to_string(self.stderr.path())?)
    }

    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.has_ended(), Ok(false)) {
            // A process may end by itself meanwhile, which is just as good.
            let _ = self.kill_providers();
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
