//! `vmuster ssh`.

use std::num::NonZeroUsize;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context as _, Result, anyhow, bail};
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use vmuster_executor::{Entrance, Login};
use vmuster_planner::Instance;
use vmuster_platform::Signals;
use vmuster_store::Snapshot;

use crate::context::Context;
use crate::failure::{Exited, Hinted, INTERRUPTED};
use crate::target;
use crate::ui::{Column, Table, count, log};

const AT_ONCE: usize = 32;
/// A longer line is shown in pieces.
const LONGEST_LINE: u64 = 1 << 20;
/// What `ssh` itself ends with when it cannot connect.
const NO_CONNECTION: u8 = 255;

#[derive(clap::Args)]
pub struct Ssh {
    #[arg(help = format!("{} [default: all]", target::HELP), value_parser = target::parser())]
    target: Option<String>,
    /// The command, as with `-c`
    #[arg(value_name = "COMMAND", conflicts_with = "command")]
    words: Vec<String>,
    /// Run this on each instance, instead of opening a shell on one
    #[arg(short, long, allow_hyphen_values = true)]
    command: Vec<String>,
    /// Options for ssh, such as '-L 8080:localhost:80'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    opts: Vec<String>,
    /// Collect the output in a table, instead of showing it as it comes
    #[arg(short, long)]
    results: bool,
}

/// What came of the command on one instance.
#[derive(Default)]
struct Reply {
    instance: String,
    stdout: String,
    stderr: String,
    code: u8,
    error: String,
}

const COLUMNS: [Column<Reply>; 5] = [
    ("Instance", |reply| reply.instance.clone()),
    ("Stdout", |reply| reply.stdout.clone()),
    ("Stderr", |reply| reply.stderr.clone()),
    ("Exit Code", |reply| reply.code.to_string()),
    ("Error", |reply| reply.error.clone()),
];

impl Ssh {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        let snapshot = context.deployed().await?.snapshot;
        let entrance = context.executor.entrance(&snapshot).await?;
        let command = [self.command.as_slice(), &self.words].concat().join(" ");
        let mut signals = Signals::catch()?;
        let work = async {
            if command.is_empty() {
                self.open_shell(&entrance, &snapshot, context).await
            } else {
                self.run_on_all(&command, &entrance, &snapshot, context).await
            }
        };
        // Dropping the work ends each ssh and removes its key files.
        tokio::select! {
            result = work => result,
            () = signals.next() => Err(Exited { message: "interrupted".to_owned(), code: INTERRUPTED }.into()),
        }
    }

    async fn open_shell(&self, entrance: &Entrance, snapshot: &Snapshot, context: &Context<'_>) -> Result<()> {
        if self.collects(context) {
            return Err(Hinted::new(anyhow!("a shell has no results to collect")).hint("give `-c COMMAND`").into());
        }
        let instance = target::one(self.target.as_deref(), &snapshot.instances)?;
        let login = entrance.login(instance).await?;
        match code(start(&mut self.ssh(&login, None))?.wait().await?) {
            0 => Ok(()),
            code => Err(Exited { message: format!("ssh ended with status {code}"), code }.into()),
        }
    }

    async fn run_on_all(
        &self,
        command: &str,
        entrance: &Entrance,
        snapshot: &Snapshot,
        context: &Context<'_>,
    ) -> Result<()> {
        let mut targets = target::all(self.target.as_deref(), &snapshot.instances)?;
        if targets.len() != 1 {
            targets.retain(|instance| instance.vm.is_some());
        }
        if targets.is_empty() {
            bail!("there is no VM to run the command on");
        }
        let replies = stream::iter(targets).map(async |instance| {
            self.run_on(instance, command, entrance, context).await.unwrap_or_else(|error| {
                let error = format!("{error:#}").trim_start_matches("error: ").to_owned();
                Reply { instance: instance.to_string(), code: NO_CONNECTION, error, ..Reply::default() }
            })
        });
        let at_once = context.globals.parallel.map_or(AT_ONCE, NonZeroUsize::get);
        let mut replies: Vec<_> = replies.buffer_unordered(at_once).collect().await;
        replies.sort_by(|a, b| a.instance.cmp(&b.instance));
        if self.collects(context) {
            context.ui.table(Table::new("results", &COLUMNS, &replies))?;
        }
        if context.ui.is_closed() { Ok(()) } else { Ok(verdict(&replies)?) }
    }

    async fn run_on(
        &self,
        instance: &Instance,
        command: &str,
        entrance: &Entrance,
        context: &Context<'_>,
    ) -> Result<Reply> {
        let login = entrance.login(instance).await?;
        let mut ssh = self.ssh(&login, Some(command));
        let mut ssh = start(ssh.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let (mut reply, collects) =
            (Reply { instance: instance.to_string(), ..Reply::default() }, self.collects(context));
        let stdout = read_lines(ssh.stdout.take(), |line| {
            if collects {
                reply.stdout.push_str(line);
            } else {
                context.ui.lines(&format!("{instance}: stdout | {}\n", without_end(line)));
            }
            if context.ui.is_closed() { Err(anyhow!("the output is closed")) } else { Ok(()) }
        });
        let stderr = read_lines(ssh.stderr.take(), |line| {
            if collects {
                reply.stderr.push_str(line);
            } else {
                log(&format!("{instance}: stderr | {}", without_end(line)));
            }
            Ok(())
        });
        tokio::try_join!(stdout, stderr)?;
        reply.code = code(ssh.wait().await?);
        if reply.code != 0 {
            reply.error = format!("it ended with status {}", reply.code);
        }
        Ok(reply)
    }

    fn ssh(&self, login: &Login, command: Option<&str>) -> Command {
        let options: Vec<_> = self.opts.iter().flat_map(|text| text.split_whitespace()).map(str::to_owned).collect();
        login.command(&options, command).into()
    }

    fn collects(&self, context: &Context<'_>) -> bool {
        self.results || context.globals.json || !context.globals.columns.is_empty()
    }
}

fn start(ssh: &mut Command) -> Result<Child> {
    ssh.kill_on_drop(true).spawn().context("cannot run OpenSSH's `ssh`")
}

fn code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(NO_CONNECTION)
}

async fn read_lines(pipe: Option<impl AsyncRead + Unpin>, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let (mut pipe, mut line) = (BufReader::new(pipe.expect("the output is piped")), Vec::new());
    while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await? > 0 {
        take(&String::from_utf8_lossy(&line))?;
        line.clear();
    }
    Ok(())
}

fn without_end(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// Fails with the highest status of any instance.
fn verdict(replies: &[Reply]) -> Result<(), Exited> {
    let failed: Vec<_> = replies.iter().filter(|reply| reply.code != 0).collect();
    let Some(code) = failed.iter().map(|reply| reply.code).max() else { return Ok(()) };
    let lines: Vec<_> = failed.iter().map(|reply| format!("{}: {}", reply.instance, reply.error)).collect();
    let of = count(replies.len(), "instance");
    Err(Exited { message: format!("the command failed on {} of {of}:\n  {}", failed.len(), lines.join("\n  ")), code })
}
