use std::io;
use std::path::PathBuf;

use crate::network::DYNAMIC_RANGE;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot run `{program}`: {cause}")]
    Program { program: String, cause: String },
    #[error("the local cloud needs `{program}` on PATH: install QEMU 7.2 or later (on Debian, the package {package})")]
    NotInstalled { program: &'static str, package: &'static str },
    #[error("the local cloud needs QEMU 7.2 or later, and found `{0}`")]
    OldQemu(String),
    #[error("cannot read {}: {cause}", path.display())]
    Record { path: PathBuf, cause: String },
    #[error("cannot boot {}: {cause}", path.display())]
    Image { path: PathBuf, cause: String },
    #[error("`{0}` is not an id of the local cloud")]
    Id(String),
    #[error("{0} does not exist")]
    Missing(String),
    #[error("{0} is powered off")]
    Off(String),
    #[error("{vm} {fault}{last_words}")]
    Boot { vm: String, fault: String, last_words: String },
    #[error("QEMU refused `{command}`: {reason}")]
    Monitor { command: String, reason: String },
    #[error("gave up waiting for {0}")]
    Timeout(String),
    #[error("{disk} {reason}")]
    Disk { disk: String, reason: String },
    #[error("no dynamic address is left in {DYNAMIC_RANGE}")]
    NoAddress,
    #[error("this host cannot use KVM: {0}")]
    NoKvm(String),
}

impl Error {
    pub(crate) fn program(program: impl Into<String>, cause: &impl ToString) -> Self {
        Self::Program { program: program.into(), cause: cause.to_string() }
    }
}
