//! Prompts and progress bars, which only a terminal gets.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use rustix::fs::OFlags;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use vmuster_test_cpi::Effect;
use vmuster_testkit::wait_for;

use crate::site::{DEPLOY, Site, assert_has};

/// A command on a terminal of its own. Dropping it ends the command.
struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn start(site: &Site, line: &str) -> Result<Self> {
        let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?);
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard))?;
        let name = ptsname(&keyboard, Vec::new())?;
        let mut options = File::options();
        options.read(true).write(true).custom_flags(OFlags::NOCTTY.bits().cast_signed());
        let device = || options.open(OsStr::from_bytes(name.as_bytes()));
        let child =
            site.command(line).env("TERM", "xterm").stdin(device()?).stdout(device()?).stderr(device()?).spawn()?;

        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let (mut output, shown) = (keyboard.try_clone()?, screen.clone());
        thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shown.lock().expect("no holder panics").extend(&chunk[..length]);
            }
        });
        Ok(Self { child, keyboard, screen })
    }

    /// All that it has printed, once that holds `text`.
    fn showing(&self, text: &str) -> Result<String> {
        wait_for(&format!("`{text}`"), || {
            let screen = String::from_utf8_lossy(&self.screen.lock().expect("no holder panics")).into_owned();
            Ok(screen.contains(text).then_some(screen))
        })
    }

    fn answer(&mut self, question: &str, keys: &str) -> Result<()> {
        self.showing(question)?;
        Ok(self.keyboard.write_all(keys.as_bytes())?)
    }

    fn status(&mut self) -> Result<Option<i32>> {
        Ok(wait_for("the command to end", || Ok(self.child.try_wait()?))?.code())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

const PROMPT: &str = "Continue? [yN]";

fn asking_deploy(site: &Site) -> Result<Terminal> {
    Terminal::start(site, DEPLOY.trim_end_matches("-n"))
}

#[test]
fn anything_but_yes_changes_nothing() -> Result<()> {
    let site = Site::new()?;
    for keys in ["n\n", "\n", "\x04", "maybe\nno\n"] {
        let mut deploy = asking_deploy(&site)?;
        deploy.answer(PROMPT, keys)?;
        deploy.showing("nothing was changed")?;
        assert_eq!(deploy.status()?, Some(1));
    }
    assert!(site.cpi.calls().is_empty() && !site.path("state").exists());
    Ok(())
}

#[test]
fn yes_goes_ahead_under_a_progress_bar() -> Result<()> {
    let site = Site::new()?;
    site.cpi.on("create_vm", Effect::HoldBefore);
    let mut deploy = asking_deploy(&site)?;
    deploy.answer(PROMPT, "Y\n")?;
    deploy.showing("] 2/3")?;
    wait_for("the held call", || Ok((site.cpi.held() > 0).then_some(())))?;
    site.cpi.release();
    assert_has(&deploy.showing("is up to date")?, &["\x1b[32m+ name: shop", "Creating VMs: 3 of 3 done"]);
    assert_eq!(deploy.status()?, Some(0));
    assert!(!Terminal::start(&site, "vms --no-color")?.showing("3 vms")?.contains('\x1b'));
    site.assert_in_step()
}

#[test]
fn a_lost_disk_is_named_before_the_prompt_and_a_plan_can_go_stale_there() -> Result<()> {
    let site = Site::deployed()?;
    site.edit(&[("instances: 3", "instances: 2")])?;
    let mut deploy = asking_deploy(&site)?;
    assert_has(&deploy.showing(PROMPT)?, &["this orphans 1 persistent disk"]);
    site.run("-d shop ignore web/index=2")?;
    deploy.answer(PROMPT, "y\n")?;
    deploy.showing("was changed by another command")?;
    assert_eq!((deploy.status()?, site.cpi.vms().len()), (Some(1), 3));
    Ok(())
}

#[test]
fn cloud_check_asks_for_each_repair() -> Result<()> {
    let site = Site::deployed()?;
    site.cpi.lose("vm-2");
    let mut check = Terminal::start(&site, "-d shop cloud-check")?;
    check.answer("Which? [1]", "7\n")?;
    check.answer("a number from 1 to 3", "2\n")?;
    check.answer(PROMPT, "y\n")?;
    assert_eq!((check.status()?, site.count("create_vm")), (Some(0), 3));
    site.assert_in_step()
}
