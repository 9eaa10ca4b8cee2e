//! `cargo xtask guest`: the tiny guest that tests and examples boot.
//!
//! It is Debian's cloud kernel and a RAM disk with busybox, dropbear and the ext4 tools.

pub(crate) mod cloud_image;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::debian::Apt;
use crate::project::{self, Project, step};

/// Names a guest that was built elsewhere, for machines that are not Debian.
pub(crate) const VARIABLE: &str = "VMUSTER_GUEST";

const KERNEL: &str = "linux-image-cloud-amd64";
const PROGRAMS: [&str; 3] = ["busybox-static", "dropbear-bin", "e2fsprogs"];
const ASSEMBLE: &str = include_str!("assemble.sh");
const INIT: &str = include_str!("init.sh");

/// The guest's folder. It is built unless the present recipe has been followed already.
pub(crate) fn ensure(project: &Project) -> Result<PathBuf> {
    if let Some(given) = env::var_os(VARIABLE) {
        return Ok(fs::canonicalize(given)?);
    }
    let folder = project.target.join("guest");
    let is_current = fs::read_to_string(folder.join("recipe")).is_ok_and(|followed| followed == recipe());
    if is_current { Ok(folder) } else { build(project) }
}

/// Builds it from today's packages.
pub(crate) fn build(project: &Project) -> Result<PathBuf> {
    let folder = project.scratch("guest")?;
    step(&format!("Building the tiny guest in {}", folder.display()));
    let work = tempfile::tempdir_in(&project.target)?;
    let [packages, init, out] = ["packages", "init", "out"].map(|name| work.path().join(name));
    let fetch = || {
        let apt = Apt::new(project)?;
        apt.unpack_with_dependencies(&PROGRAMS, &packages)?;
        apt.unpack_alone(&apt.dependency_of(KERNEL, "linux-image-")?, &packages)
    };
    fetch().with_context(|| format!("it is built on Debian for amd64; elsewhere, set {VARIABLE} to a copy"))?;
    fs::write(&init, INIT)?;
    project::run(project.command("sh").args(["-c", ASSEMBLE, "assemble.sh"]).args([&packages, &init, &out]))?;
    fs::write(out.join("recipe"), recipe())?;
    for name in ["vmlinuz", "initrd", "recipe"] {
        fs::rename(out.join(name), folder.join(name))?;
    }
    Ok(folder)
}

fn recipe() -> String {
    format!("# {KERNEL} {}\n{ASSEMBLE}\n{INIT}", PROGRAMS.join(" "))
}
