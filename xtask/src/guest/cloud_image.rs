//! An ordinary cloud image, made from Debian's packages: GRUB, systemd, cloud-init, netplan and OpenSSH.

use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::debian::Apt;
use crate::project::{self, Project, step};

const SUITE: &str = "bookworm";
const PACKAGES: &str = "linux-image-cloud-amd64 grub-pc-bin systemd-sysv udev dbus cloud-init cloud-guest-utils \
    netplan.io openssh-server sudo e2fsprogs fdisk wget";

/// The image's path. It is built unless it is there.
pub(crate) fn ensure(project: &Project) -> Result<PathBuf> {
    let image = project.scratch("guest")?.join("cloud-init.raw");
    if image.exists() {
        return Ok(image);
    }
    step(&format!("Building {}", image.display()));
    let work = tempfile::tempdir_in(&project.target)?;
    Apt::new(project)?.unpack_alone("mmdebstrap", work.path())?;
    fs::write(work.path().join("pack.sh"), include_str!("cloud_image.sh"))?;
    let mut mmdebstrap = project.command(work.path().join("usr/bin/mmdebstrap"));
    mmdebstrap.current_dir(&work).args([
        "--quiet",
        "--variant=apt",
        "--format=null",
        "--dpkgopt=force-unsafe-io",
        &format!("--include={PACKAGES}"),
        "--customize-hook=upload pack.sh /tmp/pack.sh",
        "--chrooted-customize-hook=sh /tmp/pack.sh",
        "--customize-hook=download /disk.raw disk.raw",
        SUITE,
    ]);
    project::run(&mut mmdebstrap).context("it needs root or user namespaces; else name an image with --cloud-image")?;
    fs::rename(work.path().join("disk.raw"), &image)?;
    Ok(image)
}
