//! A real PostgreSQL server, on loopback, with a password and with TLS.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use fs_err as fs;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::{Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::wait::PATIENCE;
use crate::{Running, Tool, wait_for};

const NOBODY: u32 = 65534;

/// It has one empty database, and ends when dropped. Its certificate names `127.0.0.1` alone.
pub struct Postgres {
    server: Running,
    port: u16,
    installation: Installation,
}

/// The programs, and a folder that belongs to whoever runs them.
struct Installation {
    programs: PathBuf,
    folder: TempDir,
    account: Account,
}

#[derive(Clone, Copy, PartialEq)]
enum Account {
    Own,
    /// PostgreSQL refuses to run as root.
    Nobody,
    /// For programs in a folder that only root may enter, such as its home.
    NobodyWithFileAccess,
}

impl Postgres {
    pub const PASSWORD: &str = "xyzzy-plugh";

    pub fn start(target_dir: &Path) -> Result<Self> {
        let installation = Installation::find(target_dir)?;
        installation.write("password", Self::PASSWORD)?;
        installation.write_certificates()?;
        let mut initdb = installation.command("initdb");
        initdb.args(["--pgdata=data", "--username=ann", "--pwfile=password", "--auth=scram-sha-256"]);
        initdb.args(["--encoding=UTF8", "--no-locale", "--no-sync"]);
        Running::start(initdb, PATIENCE)?.wait()?.success()?;
        loop {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            let mut command = installation.command("postgres");
            command
                .args(["-D", "data", "-h", "127.0.0.1", "-p", &port.to_string(), "-k"])
                .arg(installation.folder.path());
            command.args(["--fsync=off", "--ssl=on", "--ssl-cert-file=../server.pem", "--ssl-key-file=../server.key"]);
            let mut server = Running::start(command, PATIENCE)?;
            wait_for("PostgreSQL to listen", || {
                Ok((server.has_ended()? || server.stderr()?.contains("ready to accept connections")).then_some(()))
            })?;
            if !server.has_ended()? {
                return Ok(Self { server, port, installation });
            }
            // Another test may have taken the port meanwhile.
            if !server.stderr()?.contains("already in use") {
                bail!("{}", server.wait()?);
            }
        }
    }

    /// It ends in a parameter, so that more can follow after `&`.
    pub fn url(&self) -> String {
        format!("postgres://ann:{}@127.0.0.1:{}/postgres?connect_timeout=180", Self::PASSWORD, self.port)
    }

    /// The folder of its Unix socket.
    pub fn socket(&self) -> &Path {
        self.installation.folder.path()
    }

    /// The certificate of the authority that signed the server's.
    pub fn authority(&self) -> PathBuf {
        self.installation.folder.path().join("authority.pem")
    }

    /// Runs SQL through `psql`, and returns a line for each row.
    pub fn sql(&self, sql: &str) -> Result<String> {
        let mut psql = self.installation.command("psql");
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", sql, &self.url()]);
        Ok(Running::start(psql, PATIENCE)?.wait()?.success()?.stdout.trim_end().to_owned())
    }

    pub fn log(&self) -> Result<String> {
        self.server.stderr()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Unlike a kill, this also ends its children and frees its shared memory.
        if matches!(self.server.has_ended(), Ok(false)) && kill_process(self.server.pid(), Signal::QUIT).is_ok() {
            _ = wait_for("PostgreSQL to end", || Ok(self.server.has_ended()?.then_some(())));
        }
    }
}

impl Installation {
    fn find(target_dir: &Path) -> Result<Self> {
        let server = Tool::POSTGRES.find(target_dir);
        let server = server.context("`postgres` is not installed: run `cargo xtask test`, which installs it")?;
        let programs = fs::canonicalize(server)?.with_file_name("");
        let mut installation = Self { programs, folder: TempDir::new()?, account: Account::Own };
        if geteuid().is_root() {
            chown(&installation.folder, Some(NOBODY), Some(NOBODY))?;
            installation.account = Account::Nobody;
            if installation.command("postgres").arg("--version").output().is_err() {
                installation.account = Account::NobodyWithFileAccess;
            }
        }
        Ok(installation)
    }

    fn command(&self, program: &str) -> Command {
        let program = self.programs.join(program);
        let mut command = Command::new(&program);
        match self.account {
            Account::Own => {}
            Account::Nobody => _ = command.uid(NOBODY).gid(NOBODY),
            Account::NobodyWithFileAccess => {
                command = Command::new("setpriv");
                command.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}"), "--clear-groups".into()]);
                command.args([
                    "--securebits=+no_setuid_fixup",
                    "--inh-caps=+dac_override",
                    "--ambient-caps=+dac_override",
                ]);
                command.arg(program);
            }
        }
        command.current_dir(&self.folder).env_clear().env("PATH", "/usr/bin:/bin");
        command
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.path().join(name);
        fs::write(&path, text)?;
        fs::set_permissions(&path, std::fs::Permissions::from_mode(0o600))?;
        if self.account != Account::Own {
            chown(path, Some(NOBODY), Some(NOBODY))?;
        }
        Ok(())
    }

    fn write_certificates(&self) -> Result<()> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let certificate = CertificateParams::new(["127.0.0.1".to_owned()])?.signed_by(&key, &authority)?;
        self.write("authority.pem", &authority.pem())?;
        self.write("server.pem", &certificate.pem())?;
        self.write("server.key", &key.serialize_pem())
    }
}
