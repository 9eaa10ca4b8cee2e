//! `cargo xtask dist`: an archive of the executable, the manual and the examples, with its checksum.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use fs_err as fs;
use sha2::{Digest, Sha256};
use tar::HeaderMode;

use crate::project::{self, Build, Project, step};

/// Only what Git tracks of these goes in, so never the state of an example that someone tried.
const BESIDE: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "examples"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Pack this vmuster executable, built for this machine, instead of making a release build
    #[arg(long, value_name = "PATH")]
    vmuster: Option<PathBuf>,
    /// Where the archive goes [default: dist in the target directory]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) struct Package {
    /// Of the one folder in the archive.
    pub(crate) name: String,
    pub(crate) archive: PathBuf,
    pub(crate) checksum: PathBuf,
}

pub(crate) fn run(project: &Project, args: &Args) -> Result<()> {
    let vmuster =
        args.vmuster.as_ref().map_or_else(|| project.build(Build::Release), |path| Ok(fs::canonicalize(path)?))?;
    let out = args.out.clone().unwrap_or_else(|| project.target.join("dist"));
    let package = pack(project, &vmuster, &out, Compression::best())?;
    println!("{}\n{}", package.archive.display(), package.checksum.display());
    Ok(())
}

/// The same files give the same bytes: the archive holds no owner and no time.
pub(crate) fn pack(project: &Project, vmuster: &Path, out: &Path, compression: Compression) -> Result<Package> {
    let banner = project::read(Command::new(vmuster).arg("--version"))?;
    let version =
        banner.trim().strip_prefix("vmuster ").with_context(|| format!("{} is not vmuster", vmuster.display()))?;
    let name = format!("vmuster-{version}-{OS}-{ARCH}");
    step(&format!("Packing {name}"));

    let tracked = project::read(project.command("git").args(["ls-files", "-z", "--"]).args(BESIDE))?;
    let beside = tracked.split_terminator('\0').map(|file| (project.root.join(file), file));
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), compression));
    tar.mode(HeaderMode::Deterministic);
    tar.sparse(false);
    for (source, file) in [(vmuster.to_owned(), "vmuster")].into_iter().chain(beside) {
        tar.append_path_with_name(&source, Path::new(&name).join(file))
            .with_context(|| format!("cannot pack {}", source.display()))?;
    }
    let bytes = tar.into_inner().and_then(GzEncoder::finish)?;

    let file = format!("{name}.tar.gz");
    let (archive, checksum) = (out.join(&file), out.join(format!("{file}.sha256")));
    fs::create_dir_all(out)?;
    fs::write(&archive, &bytes)?;
    fs::write(&checksum, format!("{:x}  {file}\n", Sha256::digest(&bytes)))?;
    Ok(Package { name, archive, checksum })
}
