//! Finds the blocks of a lock file or a CLI configuration. The latter is HCL 1, whose quoted keys HCL 2 parsers refuse.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Comments, strings, words and the punctuation that matters. All else is skipped.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(?:#|//)[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|[\w.-]+|[{}\[\]=]"#).expect("the pattern is valid")
});

#[derive(Debug, Default)]
pub(super) struct Block {
    /// Its type, then its labels.
    pub(super) labels: Vec<String>,
    /// The arguments that have a single value.
    pub(super) values: Vec<(String, String)>,
    pub(super) blocks: Vec<Self>,
    /// The offsets just after its opening and closing braces.
    pub(super) opened: usize,
    pub(super) closed: usize,
}

impl Block {
    pub(super) fn is(&self, kind: &str) -> bool {
        self.labels.first().is_some_and(|label| label == kind)
    }

    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

/// The top-level blocks. A malformed file gives what can be made out, and the engine reports the mistake.
pub(super) fn blocks(text: &str) -> Vec<Block> {
    const MAX_DEPTH: usize = 32;
    let (mut open, mut words, mut is_value) = (vec![Block::default()], Vec::<String>::new(), false);
    for token in TOKEN.find_iter(text).filter(|token| !token.as_str().starts_with(['#', '/'])) {
        match token.as_str() {
            "=" => is_value = true,
            "{" if open.len() > MAX_DEPTH => break,
            "{" => open.push(Block { labels: std::mem::take(&mut words), opened: token.end(), ..Block::default() }),
            "}" if open.len() > 1 => {
                let block = Block { closed: token.end(), ..open.remove(open.len() - 1) };
                open.last_mut().expect("the file itself stays").blocks.push(block);
                words.clear();
            }
            "}" | "[" | "]" => words.clear(),
            word => {
                let word = serde_json::from_str(word).unwrap_or_else(|_| word.trim_matches('"').to_owned());
                match words.pop_if(|_| is_value) {
                    Some(name) => open.last_mut().expect("the file itself stays").values.push((name, word)),
                    None => words.push(word),
                }
            }
        }
        is_value &= token.as_str() == "=";
    }
    open.swap_remove(0).blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_comments_and_strings_are_text() {
        let text = "# a {\nx = [\"}\"] /* b { */ \"c\" \"l\" { \"k/1\" = \"a \\\"{\" // }\n d { } }";
        let [block] = &blocks(text)[..] else { panic!("expected one block") };
        assert_eq!(block.labels, ["c", "l"]);
        assert_eq!(block.value("k/1"), Some("a \"{"));
        assert!(block.blocks[0].is("d"));
        assert_eq!((&text[block.opened - 1..block.opened], block.closed), ("{", text.len()));
    }

    #[test]
    fn no_text_makes_it_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["{", "}", "[", "]", "=", "\"", "a", " ", "\n", "#", "/*", "*/", "\\", "é"];
        for _ in 0..2000 {
            let text: String = (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(blocks(&text).iter().all(|block| text[..block.closed].ends_with('}')));
        }
    }
}
