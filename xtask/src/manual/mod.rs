//! Runs every command that the manual shows, as it stands there, and looks at what it did.

mod deployments;
mod packages;
mod pages;
#[cfg(test)]
mod picture;
mod providers;
mod reader;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};
use vmuster_testkit::Tool;

pub(crate) use self::packages::SCENES as SLOW_SCENES;
use self::pages::Manual;
use self::reader::Reader;
use crate::project::{self, Project, step};
use crate::setup;

const MAKE: Tool = Tool::new("make", "make");

/// Scenes mostly wait for a simulator.
const AT_ONCE: usize = 4;

/// The circumstances in which some of the manual's blocks make sense.
pub(crate) struct Scene {
    pub(crate) name: &'static str,
    /// Each block's page, and words that only it has there.
    blocks: &'static [(&'static str, &'static str)],
    /// Is given the blocks' scripts, in that order.
    play: fn(&mut Reader, &[&str]) -> Result<()>,
}

/// What all readers share.
pub(crate) struct Shelf<'a> {
    project: &'a Project,
    vmuster: &'a Path,
    manual: Manual,
    path: OsString,
}

impl<'a> Shelf<'a> {
    pub(crate) fn new(project: &'a Project, vmuster: &'a Path) -> Result<Self> {
        let path = setup::deploy_path(project, &setup::tools(project, [Tool::OPENTOFU, MAKE])?)?;
        Ok(Self { project, vmuster, manual: Manual::read(&project.root)?, path })
    }

    pub(crate) fn play(&self, scene: &Scene) -> Result<()> {
        let scripts = scene.blocks.iter().map(|(page, words)| self.manual.script(page, words));
        (scene.play)(&mut Reader::new(self)?, &scripts.collect::<Result<Vec<_>>>()?)
    }
}

fn quick_scenes() -> impl Iterator<Item = &'static Scene> {
    providers::SCENES.iter().chain(deployments::SCENES)
}

/// Plays the quick scenes whose names contain `filter`. `cargo xtask verify` plays the slow ones.
pub(crate) fn run(project: &Project, vmuster: &Path, filter: Option<&str>) -> Result<()> {
    let scenes: Vec<_> = quick_scenes().filter(|scene| scene.name.contains(filter.unwrap_or_default())).collect();
    if scenes.is_empty() {
        return Ok(());
    }
    step("Running the manual's commands");
    let shelf = Shelf::new(project, vmuster)?;
    check_flags(&shelf.manual, "vmuster", vmuster)?;
    check_flags(&shelf.manual, "cargo xtask", &std::env::current_exe()?)?;

    let (waiting, failed) = (Mutex::new(scenes.into_iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no holder panics").next();
    thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some(scene) = next() {
                    if let Err(error) = shelf.play(scene) {
                        eprintln!("{} ... FAILED\n{error:#}", scene.name);
                        failed.lock().expect("no holder panics").push(scene.name);
                    } else {
                        eprintln!("{} ... ok", scene.name);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().expect("no holder panics");
    ensure!(failed.is_empty(), "these failed: {failed:?}");
    Ok(())
}

/// Holds each command and flag that the manual names, if only in passing, to the program's own help.
fn check_flags(manual: &Manual, program: &str, executable: &Path) -> Result<()> {
    let help = |command: &[&str]| project::read(std::process::Command::new(executable).args(command).arg("--help"));
    for (page, words) in manual.uses_of(program) {
        let place = || format!("{page}: `{program} {}`", words.join(" "));
        let (mut command, mut text) = (Vec::new(), help(&[])?);
        for word in words.iter().take_while(|word| word.starts_with(|first: char| first.is_ascii_lowercase())) {
            if text.contains("\nCommands:\n") {
                command.push(*word);
                text = help(&command).with_context(place)?;
            }
        }
        for flag in words.iter().map(|word| word.trim_matches(['[', ']'])).filter(|word| word.starts_with("--")) {
            let mut known = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            ensure!(known.any(|word| word == flag), "{}: there is no {flag}", place());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Benchmarks and the other long tasks are checks themselves, and only their flags are checked.
    #[test]
    fn every_block_has_a_scene() {
        let manual = Manual::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
        let claims = quick_scenes().chain(SLOW_SCENES).flat_map(|scene| scene.blocks);
        let played: Vec<_> = claims.map(|(page, words)| (*page, manual.script(page, words).unwrap())).collect();
        let is_check = |line: &str| {
            ["bench", "soak", "verify"].iter().any(|task| line.starts_with(&format!("cargo xtask {task}")))
        };
        let unplayed: Vec<_> = (manual.blocks().map(|block| (block.page, block.script)))
            .filter(|block| !played.contains(block) && !block.1.lines().all(is_check))
            .collect();
        assert!(unplayed.is_empty(), "no scene runs these: {unplayed:#?}");
    }
}
