//! `vmuster init`: writes one of the examples, which the executable carries with it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValue, PossibleValuesParser};
use fs_err as fs;

use crate::failure::Hinted;

const FILE: &str = "main.tf";

/// What an engine reads from a folder. Our file would become a part of that configuration.
const ENGINE_FILES: [&str; 5] = [".tf", ".tf.json", ".tofu", ".tofu.json", ".tfstate"];

struct Example {
    name: &'static str,
    summary: &'static str,
    text: &'static str,
}

macro_rules! example {
    ($name:literal, $summary:literal) => {
        Example { name: $name, summary: $summary, text: include_str!(concat!("../../../examples/", $name, "/main.tf")) }
    };
}

const EXAMPLES: &[Example] = &[
    example!("eight-vms", "Eight VMs in one vApp, on Cloud Director"),
    example!("lab", "A vApp for each student, on Cloud Director"),
    example!("azure-fleet", "Linux VMs in three zones, on Azure"),
    example!("vra-catalog", "A catalog item, on vRA 8"),
    example!("vra7-three-tier", "Three components, on vRA 7"),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write in, which is made if need be
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The example to write
    #[arg(long, value_name = "NAME", default_value = EXAMPLES[0].name, value_parser = names())]
    example: String,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(EXAMPLES.iter().map(|example| PossibleValue::new(example.name).help(example.summary)))
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let example = EXAMPLES.iter().find(|example| example.name == args.example).expect("clap checked the name");
    fs::create_dir_all(&args.dir)?;
    if let Some(file) = engine_file_in(&args.dir)? {
        return Err(Hinted::new(anyhow!("{} exists, so nothing was written", file.display()))
            .hint("name a new folder for the example: `vmuster init DIR`")
            .hint("a configuration of your own needs no example: put `vmuster run --` before your usual command")
            .into());
    }
    let file = args.dir.join(FILE);
    fs::File::create_new(&file)?.write_all(example.text.as_bytes())?;

    eprintln!("Wrote {}. To try it on the simulator, run these in its folder:\n", file.display());
    for command in example.commands() {
        println!("{command}");
    }
    Ok(())
}

fn engine_file_in(folder: &Path) -> Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if ENGINE_FILES.iter().any(|ending| name.ends_with(ending)) {
            return Ok(Some(entry.path()));
        }
    }
    Ok(None)
}

impl Example {
    /// The indented lines of its opening comment.
    fn commands(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().take_while(|line| line.starts_with('#')).filter_map(|line| line.strip_prefix("#   "))
    }
}
