//! A small disk under one folder, which only one command sees, and which can be filled.
//!
//! It is a tmpfs in a user namespace, so it needs no privilege and is gone with its keeper.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The working directory stays the covered folder, from which the files come and to which they return.
const KEEPER: &str = r#"
set -e
cd "$1"
mount -t tmpfs -o "size=$(($(du -sk . | cut -f1) + 8192))k" tmpfs "$1"
cp -a . "$1"
echo mounted
while read -r _; do
  cat /dev/zero >>"$1/.ballast" || echo full
done
rm -f "$1/.ballast"
find . -mindepth 1 -delete
cp -a "$1/." .
"#;

pub(crate) struct SmallDisk {
    keeper: Child,
    answers: BufReader<ChildStdout>,
}

impl SmallDisk {
    /// None where the system allows no user namespace.
    pub(crate) fn under(folder: &Path) -> Result<Option<Self>> {
        fs_err::create_dir_all(folder)?;
        let mut keeper = Command::new("unshare");
        keeper.args(["--map-root-user", "--mount", "sh", "-c", KEEPER, "keeper"]).arg(folder);
        let Ok(mut keeper) = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
            return Ok(None);
        };
        let answers = BufReader::new(keeper.stdout.take().context("stdout is piped")?);
        let mut disk = Self { keeper, answers };
        Ok(disk.answers("mounted")?.then_some(disk))
    }

    /// The same command, for which the folder lies on this disk.
    pub(crate) fn enclose(&self, command: &Command) -> Command {
        let mut enclosed = Command::new("nsenter");
        enclosed.args(["--user", "--mount", "--preserve-credentials", "--target", &self.keeper.id().to_string()]);
        enclosed.args(["env", "--chdir"]).arg(command.get_current_dir().unwrap_or(Path::new("/")));
        enclosed.arg(command.get_program()).args(command.get_args());
        enclosed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        enclosed
    }

    pub(crate) fn fill(&mut self) -> Result<()> {
        self.keeper.stdin.as_mut().context("stdin is piped")?.write_all(b"\n")?;
        ensure!(self.answers("full")?, "the small disk did not fill");
        Ok(())
    }

    /// Makes room again, by moving the files back to the real disk.
    pub(crate) fn remove(mut self) -> Result<()> {
        ensure!(self.keeper.wait()?.success(), "the files of the small disk were not moved back");
        Ok(())
    }

    fn answers(&mut self, word: &str) -> Result<bool> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        Ok(line.trim_end() == word)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        let _ = self.keeper.wait();
    }
}
