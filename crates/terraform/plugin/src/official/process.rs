//! The child's process, which cannot outlive ours.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::watch;
use vmuster_platform::{Tether, socket_folder};
use vmuster_runtime::lock;

const MAX_GREETING_BYTES: u64 = 16 << 10;

/// Changes to the environment that the child inherits. `None` removes a variable.
pub(crate) type Variables = BTreeMap<OsString, Option<OsString>>;

pub(super) struct Process {
    tether: Mutex<Option<Tether>>,
    /// Why we killed it, if we did.
    reason: Arc<Mutex<Option<String>>>,
    fate: watch::Receiver<Option<String>>,
}

impl Process {
    /// Starts a provider as an engine does, and gives the first line that it will print: empty if there is none.
    pub(super) fn start(
        path: &Path,
        variables: &Variables,
        certificate: &str,
    ) -> io::Result<(Self, impl Future<Output = io::Result<String>> + use<>)> {
        let sockets = socket_folder(&std::env::temp_dir())?;
        let mut command = Command::new(path);
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
            .env("PLUGIN_PROTOCOL_VERSIONS", "5")
            .env("PLUGIN_CLIENT_CERT", certificate)
            .env("PLUGIN_UNIX_SOCKET_DIR", sockets.path())
            .env_remove("PLUGIN_MULTIPLEX_GRPC")
            .stdin(Stdio::null())
            .stdout(Stdio::piped());
        let (mut child, tether) = Tether::spawn(&mut command, sockets)?;
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));

        let reason = Arc::<Mutex<Option<String>>>::default();
        let (announce, fate) = watch::channel(None);
        let process = Self { tether: Mutex::new(Some(tether)), reason: reason.clone(), fate };
        tokio::spawn(async move {
            let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
            announce.send_replace(lock(&reason).take().or(Some(format!("ended unexpectedly ({status})"))));
        });
        let greeting = async move {
            let mut line = String::new();
            (&mut stdout).take(MAX_GREETING_BYTES).read_line(&mut line).await?;
            // A closed pipe would kill a child that prints more.
            tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
            Ok(line)
        };
        Ok((process, greeting))
    }

    /// Kills it and all that it started. Dropping this does too.
    pub(super) fn kill(&self, reason: String) {
        lock(&self.reason).get_or_insert(reason);
        lock(&self.tether).take();
    }

    /// Waits for the end, and says what it was, to follow the program's name in a sentence.
    pub(super) async fn ended(&self) -> String {
        let mut fate = self.fate.clone();
        let fate = fate.wait_for(Option::is_some).await;
        fate.ok().and_then(|fate| fate.clone()).unwrap_or_else(|| "ended".into())
    }
}
