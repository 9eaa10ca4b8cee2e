//! The command line of OpenSSH's `ssh` for one VM, with nothing taken from the user's own set-up.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ssh_key::rand_core::OsRng;
use ssh_key::{Algorithm, LineEnding, PrivateKey};
use tempfile::{NamedTempFile, TempDir};
use vmuster_drivers::SshEndpoint;
use vmuster_store::KeyPair;

use super::Gateway;

/// The name under which the host key is pinned, whatever the VM's address.
const ALIAS: &str = "vmuster-guest";

const GATEWAY_LOG: &str = "gateway.log";

const OPTIONS: &[&str] = &[
    "BatchMode=yes",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "StrictHostKeyChecking=yes",
    "GlobalKnownHostsFile=none",
    "UpdateHostKeys=no",
    "HostKeyAlgorithms=ssh-ed25519",
    // The default's post-quantum part is slow in an emulated guest.
    "KexAlgorithms=^curve25519-sha256",
    "ConnectTimeout=60",
    "ServerAliveInterval=30",
    "ServerAliveCountMax=6",
    "LogLevel=ERROR",
];

pub(crate) fn generate_key() -> KeyPair {
    let generate = || {
        let key = PrivateKey::random(&mut OsRng, Algorithm::Ed25519)?;
        let private = key.to_openssh(LineEnding::LF)?.to_string();
        Ok::<_, ssh_key::Error>(KeyPair { private, public: key.public_key().to_openssh()? })
    };
    generate().expect("Ed25519 keys can always be made and written")
}

/// The way into one VM. Its key files last as long as it does.
#[derive(Debug)]
pub struct Login {
    pub(crate) endpoint: SshEndpoint,
    pub(super) gateway: Option<Gateway>,
    /// Until then, a guest that does not let us in may only be booting.
    pub(super) booted_by: Instant,
    identity: NamedTempFile,
    known_hosts: NamedTempFile,
    folder: TempDir,
}

impl Login {
    pub(crate) fn new(endpoint: SshEndpoint, client_key: &KeyPair, host_key: &str) -> io::Result<Self> {
        vmuster_platform::Feature::Ssh.require()?;
        let folder = vmuster_platform::private_temp_folder(&std::env::temp_dir(), "vmuster-ssh-")?;
        let write = |text: &str| {
            let mut file = NamedTempFile::new_in(&folder)?;
            file.write_all(text.as_bytes()).map(|()| file)
        };
        let (identity, known_hosts) = (write(&client_key.private)?, write(&format!("{ALIAS} {host_key}\n"))?);
        Ok(Self { endpoint, gateway: None, booted_by: Instant::now(), identity, known_hosts, folder })
    }

    /// `ssh` with more `options`, to run `remote` or else a shell. The options cannot loosen the host key's check.
    pub fn command(&self, options: &[String], remote: Option<&str>) -> Command {
        self.logging_command(options, remote, None)
    }

    fn logging_command(&self, options: &[String], remote: Option<&str>, gateway_log: Option<&Path>) -> Command {
        let mut ssh = Command::new("ssh");
        for variable in vmuster_store::SECRET_VARIABLES {
            ssh.env_remove(variable);
        }
        ssh.args(["-F", "none", "-l", &self.endpoint.user, "-p", &self.endpoint.port.to_string()]);
        let own = [
            format!("HostKeyAlias={ALIAS}"),
            format!("IdentityFile={}", option_path(self.identity.path())),
            format!("UserKnownHostsFile={}", option_path(self.known_hosts.path())),
        ];
        let proxy = self.gateway.as_ref().map(|gateway| gateway.proxy_option(gateway_log));
        for option in OPTIONS.iter().copied().chain(own.iter().chain(&proxy).map(String::as_str)) {
            ssh.args(["-o", option]);
        }
        ssh.args(options).arg("--").arg(&self.endpoint.host).args(remote);
        ssh
    }

    /// Like [`Login::command`], but over one connection that stays open in between, until it has long been idle.
    pub(crate) fn shared(&self, options: &[&str], remote: Option<&str>) -> Command {
        // The socket's path is relative because a whole one may be longer than sockets allow.
        let sharing = ["-o", "ControlMaster=auto", "-o", "ControlPath=./control", "-o", "ControlPersist=20"];
        let options: Vec<String> = sharing.iter().chain(options).map(ToString::to_string).collect();
        let mut ssh = self.logging_command(&options, remote, Some(Path::new(GATEWAY_LOG)));
        ssh.current_dir(&self.folder);
        ssh
    }

    /// What the way through the gateway has reported since the last call. A shared connection drops its stderr.
    pub(crate) fn take_gateway_errors(&self) -> Option<String> {
        let log = self.folder.path().join(GATEWAY_LOG);
        let errors = std::fs::read_to_string(&log).ok().filter(|errors| !errors.trim().is_empty())?;
        _ = std::fs::remove_file(log);
        Some(format!("the gateway {}: {}", self.gateway.as_ref()?.host, errors.trim()))
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.folder.path().join("control").exists()
    }

    /// The remote command that runs a script as root.
    pub(crate) fn as_root(&self, script: &str) -> String {
        let sudo = if self.endpoint.user == "root" { "" } else { "sudo -n " };
        format!("{sudo}sh -c {}", quote(script))
    }
}

/// A path as the value of an option, where spaces separate and `%` expands.
pub(super) fn option_path(path: &Path) -> String {
    format!("\"{}\"", path.display().to_string().replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

/// One word of `sh`.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
