//! Providers, laid out in a mirror from which engines install them.

use std::fs::Permissions;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, PKCS_ECDSA_P521_SHA512};

use crate::Running;
use crate::wait::PATIENCE;

/// Tells a provider that an engine started it.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// An installed provider. Any number of workspaces can share it: `init` only links to it.
#[derive(Clone, Debug)]
pub struct Provider {
    name: String,
    source: String,
    /// What configurations pin it to, if they do.
    pub(crate) version: Option<String>,
    mirror: PathBuf,
    executable: PathBuf,
}

/// The line with which a provider tells an engine where it listens.
pub struct Handshake {
    pub line: String,
    /// From starting the process to reading the line.
    pub elapsed: Duration,
}

impl Provider {
    /// Our provider `name`, as `vmuster install` lays it out in `mirror`.
    pub fn vmuster(name: &str, vmuster: &Path, mirror: &Path) -> Result<Self> {
        let mut install = Command::new(vmuster);
        install.args(["install", "--dir"]).arg(mirror);
        Running::start(install, PATIENCE)?.wait()?.success()?;
        let source = format!("localhost/vmuster/{name}");
        let version = only_entry(&mirror.join(&source))?;
        Ok(Self {
            name: name.to_owned(),
            executable: only_entry(&only_entry(&version)?)?,
            mirror: mirror.to_owned(),
            source,
            version: None,
        })
    }

    /// The official provider that this one replaces, linked into the same mirror from `executable`.
    ///
    /// Its address and version are our own labels, so no engine ever looks for it in a registry.
    pub fn official_counterpart(&self, executable: &Path) -> Result<Self> {
        self.peer(&self.name, executable)
    }

    /// Likewise for an official provider of any name.
    pub fn peer(&self, name: &str, executable: &Path) -> Result<Self> {
        self.linked(&format!("official/{name}"), None, executable)
    }

    /// Likewise under its own name and version, such as `vmware/vcd` and `3.14.1`, by which `vmuster run` knows it.
    pub fn released(&self, name: &str, version: &str, executable: &Path) -> Result<Self> {
        self.linked(name, Some(version), executable)
    }

    fn linked(&self, address: &str, version: Option<&str>, executable: &Path) -> Result<Self> {
        let name = address.rsplit('/').next().unwrap_or(address);
        let package = self.executable.parent().and_then(Path::file_name);
        let platform = package.context("a provider lies in its platform's directory")?;
        let source = format!("localhost/{address}");
        let package = self.mirror.join(&source).join(version.unwrap_or("1.0.0")).join(platform);
        let link = package.join(format!("terraform-provider-{name}"));
        fs::create_dir_all(package)?;
        fs::os::unix::fs::symlink(fs::canonicalize(executable)?, &link)?;
        Ok(Self {
            name: name.to_owned(),
            source,
            version: version.map(Into::into),
            executable: link,
            mirror: self.mirror.clone(),
        })
    }

    /// The same provider as a script that starts it, in a mirror inside its own. An engine hashes its providers for
    /// every command, which is a third of the cost of one.
    pub fn behind_launcher(self) -> Result<Self> {
        let mirror = self.mirror.join("launchers");
        let launcher = mirror.join(self.executable.strip_prefix(&self.mirror)?);
        fs::create_dir_all(launcher.parent().context("a provider lies in its platform's directory")?)?;
        let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempfile_in(&mirror)?;
        writeln!(draft, "#!/bin/sh\nexec '{}' \"$@\"", self.executable.display().to_string().replace('\'', r"'\''"))?;
        draft.into_temp_path().persist(&launcher)?;
        Ok(Self { mirror, executable: launcher, ..self })
    }

    /// The same provider under another local name.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    pub(crate) fn mirror(&self) -> &Path {
        &self.mirror
    }

    /// Starts the provider as an engine would, with a client certificate, and reads its first line.
    pub fn handshake(&self) -> Result<Handshake> {
        let sockets = tempfile::tempdir()?;
        let mut command = Command::new(&self.executable);
        command
            .env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_CLIENT_CERT", engine_certificate()?)
            .env("TMPDIR", sockets.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        let started = Instant::now();
        let mut child = command.spawn()?;
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let line = stdout.by_ref().lines().next();
        let elapsed = started.elapsed();

        child.kill()?;
        let stderr = String::from_utf8(child.wait_with_output()?.stderr)?;
        let line = line.with_context(|| format!("{} ended at once: {stderr}", self.source))??;
        Ok(Handshake { line, elapsed })
    }
}

/// Like the engines' own: P-521, self-signed, and marked as an authority.
fn engine_certificate() -> Result<String> {
    let mut params = CertificateParams::new(["localhost".to_owned()])?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let key = KeyPair::generate_for(&PKCS_ECDSA_P521_SHA512)?;
    Ok(params.self_signed(&key)?.pem())
}

fn only_entry(directory: &Path) -> Result<PathBuf> {
    let entries = fs::read_dir(directory)?.collect::<Result<Vec<_>, _>>()?;
    ensure!(entries.len() == 1, "expected one entry in {}, but found {}", directory.display(), entries.len());
    Ok(entries[0].path())
}
