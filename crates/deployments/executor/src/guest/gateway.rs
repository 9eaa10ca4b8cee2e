//! A host through which guests are reached. It only carries the connection, so it sees neither keys nor commands.

use std::path::{Path, PathBuf};

use super::login::{option_path, quote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gateway {
    /// A name in the user's SSH configuration, or an address. With a port it is `HOST:PORT` or `[IPV6]:PORT`.
    pub host: String,
    pub user: Option<String>,
    /// Absolute, as is the next.
    pub private_key: Option<PathBuf>,
    /// In place of the user's own.
    pub known_hosts: Option<PathBuf>,
    /// Whether it was named for this command, and not by the environment for all.
    pub is_explicit: bool,
}

impl Gateway {
    /// The option of the guest's `ssh` that starts another to the gateway, which writes its errors to `log`.
    ///
    /// That one reads the user's configuration and agent, but never takes a host key that is not known.
    pub(super) fn proxy_option(&self, log: Option<&Path>) -> String {
        let mut options =
            ["BatchMode=yes", "StrictHostKeyChecking=yes", "ConnectTimeout=60"].map(String::from).to_vec();
        options.extend(self.user.iter().map(|user| format!("User={user}")));
        if let Some(key) = &self.private_key {
            options.extend([format!("IdentityFile={}", option_path(key)), "IdentitiesOnly=yes".into()]);
        }
        options.extend(self.known_hosts.iter().map(|file| format!("UserKnownHostsFile={}", option_path(file))));
        let mut words: Vec<String> = options.into_iter().flat_map(|option| ["-o".into(), option]).collect();
        words.extend(log.into_iter().flat_map(|log| ["-E".into(), log.display().to_string()]));
        let has_port = self.host.starts_with('[') || self.host.matches(':').count() == 1;
        words.extend(["--".into(), format!("{}{}", if has_port { "ssh://" } else { "" }, self.host)]);
        let words: Vec<String> = words.iter().map(|word| quote(word).replace('%', "%%")).collect();
        format!("ProxyCommand=ssh -W '[%h]:%p' {}", words.join(" "))
    }
}
