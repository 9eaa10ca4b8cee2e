//! QEMU's machine protocol: a line of JSON each way. QEMU serves one connection at a time, so keep them short.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::{Error, Result, files};

/// Long enough for a host under heavy load.
pub(crate) const PATIENCE: Duration = Duration::from_mins(1);

pub(crate) struct Monitor(BufReader<UnixStream>);

impl Monitor {
    pub(crate) async fn connect(folder: &Path, socket: &str) -> Result<Self> {
        let connected = async {
            loop {
                match files::connect(folder, socket).await {
                    // The queue of waiting clients is short.
                    Err(error) if error.kind() == ErrorKind::WouldBlock => files::pause().await,
                    other => return Ok(other?),
                }
            }
        };
        let mut monitor = Self(BufReader::new(within(PATIENCE, "QEMU to take a connection", connected).await?));
        monitor.run("qmp_capabilities", json!({})).await?;
        Ok(monitor)
    }

    pub(crate) async fn run(&mut self, command: &str, arguments: Value) -> Result<Value> {
        let exchange = async {
            let request = json!({"execute": command, "arguments": arguments});
            self.0.write_all(format!("{request}\n").as_bytes()).await?;
            // The greeting and events come in between.
            loop {
                let mut line = String::new();
                if self.0.read_line(&mut line).await? == 0 {
                    return Err(io::Error::new(ErrorKind::UnexpectedEof, "QEMU ended without answering").into());
                }
                let mut message: Value = serde_json::from_str(&line).map_err(io::Error::from)?;
                if let Some(result) = message.get_mut("return") {
                    return Ok(result.take());
                }
                if let Some(reason) = message["error"]["desc"].as_str() {
                    return Err(Error::Monitor { command: command.to_owned(), reason: reason.to_owned() });
                }
            }
        };
        within(PATIENCE, &format!("QEMU to answer `{command}`"), exchange).await
    }

    /// Whether the list that a command returns has an item whose `key` is `name`.
    pub(crate) async fn lists(&mut self, command: &str, arguments: Value, key: &str, name: &str) -> Result<bool> {
        let items = self.run(command, arguments).await?;
        Ok(items.as_array().is_some_and(|items| items.iter().any(|item| item[key] == name)))
    }

    /// The loopback port that leads to the guest's SSH server.
    pub(crate) async fn forwarded_port(&mut self) -> Result<u16> {
        const COMMAND: &str = "info usernet";
        const PORT_COLUMN: usize = 3;
        let table = self.run("human-monitor-command", json!({"command-line": COMMAND})).await?;
        let row = table.as_str().and_then(|table| table.lines().find(|row| row.contains("HOST_FORWARD")));
        let port = row.and_then(|row| row.split_whitespace().nth(PORT_COLUMN)?.parse().ok());
        port.ok_or_else(|| Error::Monitor { command: COMMAND.to_owned(), reason: format!("no port in {table}") })
    }
}

/// Bounds a wait. `what` completes the words "gave up waiting for".
pub(crate) async fn within<T>(limit: Duration, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work)
        .await
        .map_err(|_| Error::Timeout(format!("{what} after {} s", limit.as_secs())))?
}
