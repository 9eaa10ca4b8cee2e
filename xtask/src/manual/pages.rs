//! The commands that the manual shows.

use std::path::Path;

use anyhow::{Result, bail};
use fs_err as fs;

/// The README and the pages under `docs/`, but for the generated reference.
pub(crate) struct Manual {
    pages: Vec<(String, String)>,
}

/// The contents of an `sh` code block.
pub(crate) struct Block<'a> {
    pub(crate) page: &'a str,
    pub(crate) script: &'a str,
}

impl Manual {
    pub(crate) fn read(root: &Path) -> Result<Self> {
        let mut names = vec!["README.md".to_owned()];
        for folder in ["docs", "docs/simulator"] {
            for entry in fs::read_dir(root.join(folder))? {
                names.push(format!("{folder}/{}", entry?.file_name().display()));
            }
        }
        names.retain(|name| Path::new(name).extension() == Some("md".as_ref()));
        let pages = names.into_iter().map(|name| Ok((name.clone(), fs::read_to_string(root.join(name))?)));
        Ok(Self { pages: pages.collect::<Result<_>>()? })
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.pages.iter().flat_map(|(page, text)| {
            let fenced = text.split("```").skip(1).step_by(2);
            fenced.filter_map(|block| Some(Block { page, script: block.strip_prefix("sh\n")? }))
        })
    }

    /// The one block of `page` that holds `words`.
    pub(crate) fn script(&self, page: &str, words: &str) -> Result<&str> {
        let mut found = self.blocks().filter(|block| block.page == page && block.script.contains(words));
        match (found.next(), found.next()) {
            (Some(block), None) => Ok(block.script),
            _ => bail!("{page} must have exactly one `sh` block with `{words}`"),
        }
    }

    /// The page and the arguments of each use of `program`, at the start of a line in a block or of code in a sentence.
    pub(crate) fn uses_of(&self, program: &str) -> Vec<(&str, Vec<&str>)> {
        let lines = self.blocks().flat_map(|block| block.script.lines().map(move |line| (block.page, line)));
        let spans = self.pages.iter().flat_map(|(page, text)| {
            let prose = text.split("```").step_by(2);
            prose.flat_map(|prose| prose.split('`').skip(1).step_by(2)).map(move |span| (page.as_str(), span))
        });
        let uses = lines.chain(spans).filter_map(|(page, text)| {
            let words = text.strip_prefix(program)?.strip_prefix(' ')?.split_whitespace();
            Some((page, words.take_while(|word| !["#", "&&", "--"].contains(word)).collect()))
        });
        uses.collect()
    }
}
