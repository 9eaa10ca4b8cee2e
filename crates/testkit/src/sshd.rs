//! A real SSH server, to stand for a machine that the simulator made.

use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use fs_err as fs;

use crate::wait::PATIENCE;
use crate::{Running, Tool, wait_for};

/// An sshd that lets the present user in, with one key. It ends when dropped.
pub struct Sshd {
    _process: Running,
}

impl Sshd {
    /// As root, sshd insists on an account named `sshd`. `nss_wrapper` shows it one without changing the machine's.
    pub fn needs_nss_wrapper() -> bool {
        rustix::process::geteuid().is_root()
    }

    /// `key` is a private key with its `.pub` beside it. It serves as the host's key too.
    pub fn start(address: SocketAddr, key: &Path, target_dir: &Path) -> Result<Self> {
        let find = |tool: Tool| {
            let missing = || format!("`{}` is not installed: run `cargo xtask test`, which installs it", tool.program);
            tool.find(target_dir).with_context(missing)
        };
        let mut command = Command::new(find(Tool::SSHD)?);
        command.args(["-D", "-e", "-f", "/dev/null", "-h"]).arg(key);
        let (listen, keys) = (format!("ListenAddress={address}"), format!("AuthorizedKeysFile={}.pub", key.display()));
        for option in [&listen, &keys, "StrictModes=no", "PidFile=none", "PasswordAuthentication=no"] {
            command.args(["-o", option]);
        }
        if Self::needs_nss_wrapper() {
            // The empty folder that it confines itself to, in OpenSSH's own builds and in Debian's.
            ["/var/empty", "/run/sshd"].into_iter().try_for_each(fs::create_dir_all)?;
            let accounts = key.with_file_name(format!("passwd-{}", address.ip()));
            fs::write(&accounts, "root:*:0:0::/:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n")?;
            command
                .env("LD_LIBRARY_PATH", find(Tool::NSS_WRAPPER)?.with_file_name("../lib"))
                .env("LD_PRELOAD", "libnss_wrapper.so")
                .env("NSS_WRAPPER_PASSWD", accounts)
                .env("NSS_WRAPPER_GROUP", "/etc/group");
        }

        let mut process = Running::start(command, PATIENCE)?;
        wait_for("sshd to listen", || Ok((process.has_ended()? || TcpStream::connect(address).is_ok()).then_some(())))?;
        if process.has_ended()? {
            bail!("{}", process.wait()?);
        }
        Ok(Self { _process: process })
    }
}
