//! Takes out of a configuration file all that an engine would act on by itself, outside any provider.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail};

use super::outline::{Block, Syntax, edited};
use super::remote_state::RemoteStates;

/// What was met in the files so far.
#[derive(Default)]
pub(super) struct Findings {
    /// Each kind of block that was taken out, with its place.
    pub(super) left_out: Vec<(String, String)>,
    /// The types of resources and data sources.
    pub(super) types: BTreeSet<String>,
    pub(super) remote_states: RemoteStates,
}

enum Verdict {
    Keep,
    Enter,
    Remove,
    /// It would read a real backend, and reads a file of ours instead.
    Redirect,
    Refuse,
}

/// Only blocks that are known to be harmless stay, so a later engine's new ones are refused.
fn verdict(parent: Option<&str>, block: &Block) -> Verdict {
    match (parent, block.kind.as_str()) {
        (None, "data") if block.labels.first().is_some_and(|name| name == "terraform_remote_state") => {
            Verdict::Redirect
        }
        (None, "terraform" | "resource" | "data" | "ephemeral")
        | (Some("resource" | "data" | "ephemeral"), "lifecycle") => Verdict::Enter,
        (None, "import" | "removed" | "check" | "action")
        | (Some("terraform"), "backend" | "cloud" | "state_store" | "encryption" | "provider_meta")
        | (Some("resource"), "provisioner" | "connection")
        | (Some("lifecycle"), "action_trigger") => Verdict::Remove,
        (None, "provider" | "variable" | "locals" | "output" | "module" | "moved" | "language" | "//")
        | (Some("terraform"), "required_providers" | "required_version" | "experiments" | "language" | "//")
        | (Some("resource" | "data" | "ephemeral" | "lifecycle"), _) => Verdict::Keep,
        _ => Verdict::Refuse,
    }
}

struct File<'a> {
    name: &'a str,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
    syntax: Syntax,
    edits: Vec<(Range<usize>, String)>,
    findings: &'a mut Findings,
}

/// The text without those blocks. Every other line keeps its number, for the engine's messages.
pub(super) fn disarm(name: &str, text: &str, syntax: Syntax, findings: &mut Findings) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}');
    let blocks = syntax.outline(text).map_err(|cause| cause.context(format!("cannot read {name}")))?;
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    findings.remote_states.note_references(text);
    let mut file = File { name, line_ends, syntax, edits: Vec::new(), findings };
    file.visit(None, &blocks)?;
    Ok(edited(text, &file.edits))
}

impl File<'_> {
    fn visit(&mut self, parent: Option<&str>, blocks: &[Block]) -> Result<()> {
        for block in blocks {
            let place =
                || format!("{}:{}", self.name, self.line_ends.partition_point(|&end| end < block.span.start) + 1);
            match verdict(parent, block) {
                Verdict::Keep => {}
                Verdict::Enter => {
                    self.findings.types.extend(block.labels.first().cloned());
                    self.visit(Some(&block.kind), &block.blocks)?;
                }
                Verdict::Remove => {
                    let place = place();
                    self.findings.left_out.push((block.kind.clone(), place));
                    self.edits.push((block.span.clone(), self.syntax.nothing().into()));
                }
                Verdict::Redirect => {
                    let file = self.findings.remote_states.declare(block.labels.get(1).map_or("", String::as_str));
                    for (name, span) in &block.arguments {
                        // These are valid in either syntax.
                        let value = match name.as_str() {
                            "backend" => "\"local\"".into(),
                            "config" => format!("{{\"path\": \"{file}\"}}"),
                            "workspace" => "null".into(),
                            _ => continue,
                        };
                        self.edits.push((span.clone(), value));
                    }
                }
                Verdict::Refuse => {
                    bail!(
                        "cannot rehearse the `{}` block at {}: vmuster does not know what it would reach",
                        block.kind,
                        place()
                    )
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HCL: &str = r#"terraform {
  backend "http" { address = "DANGER" }
  required_providers {
    a = { source = "b/a", configuration_aliases = [a.b] }
  }
}
resource a_b "é" { # provisioner "kept" {
  text = <<-END
    provisioner "kept" {
    ${join("}", [for x in var.y : "${x}}" if x != null])} %{ if true }a%{ endif }
  END
  provisioner "local-exec" {
    command = <<END
}
DANGER
END
  }
  lifecycle {
    action_trigger { actions = [DANGER] }
  }
  last = provider::a::f(a.b[*].c, a.b.0.c, -1e3)
}
check "c" {
  data "terraform_remote_state" "DANGER" {}
}
data "terraform_remote_state" "r" {
  backend = "DANGER"
  config = {
    address = "DANGER"
  }
  workspace = DANGER
}
"#;

    const JSON: &str = r#"[{"terraform": [{"backend": {"http": {}}}, {"cloud": {}, "required_version": "1"}]},
{"resource": {"a_b": [{"c": {"provisioner": [], "tags": {"provisioner": "kept"}, "\u0070rovisioner": {}}}]},
 "resource": {"a_b": {"d": [{"connection": {}, "lifecycle": {"action_trigger": {}}}]}}, "import": []},
{"data": {"terraform_remote_state": {"r": [{"backend": "DANGER", "\u0063onfig": {"address":
 "DANGER"}}]}}}]"#;

    fn disarmed(text: &str, syntax: Syntax) -> (String, Vec<String>) {
        let mut findings = Findings::default();
        let safe = disarm("f", text, syntax, &mut findings).unwrap();
        assert_eq!(safe.lines().count(), text.lines().count());
        let mut again = Findings::default();
        disarm("f", &safe, syntax, &mut again).unwrap();
        assert_eq!((again.left_out.len(), again.types), (0, findings.types));
        (safe, findings.left_out.into_iter().map(|(kind, place)| format!("{kind} {place}")).collect())
    }

    #[test]
    fn hcl_loses_only_its_dangerous_blocks_however_it_was_saved() {
        for text in [HCL.to_owned(), format!("\u{feff}{}", HCL.replace('\n', "\r\n"))] {
            let (safe, left_out) = disarmed(&text, Syntax::Hcl);
            assert_eq!(left_out, ["backend f:2", "provisioner f:12", "action_trigger f:19", "check f:23"]);
            assert!(!safe.contains("DANGER") && safe.matches("\"kept\"").count() == 2 && safe.contains("last = "));
        }
    }

    #[test]
    fn json_does_too_in_lists_and_under_repeated_or_escaped_keys() {
        let (safe, left_out) = disarmed(JSON, Syntax::Json);
        let expected =
            "backend f:1, cloud f:1, provisioner f:2, provisioner f:2, connection f:3, action_trigger f:3, import f:3";
        assert_eq!(left_out.join(", "), expected);
        assert!(safe.contains(r#"{"provisioner": "kept"}"#) && !safe.contains("DANGER"));
    }

    #[test]
    fn what_cannot_be_made_safe_is_refused_with_its_place() {
        for (text, syntax, words) in [
            ("terraform {\n  novelty {}\n}", Syntax::Hcl, "`novelty` block at f:2"),
            ("locals {\n  a = \"hunter2\n}", Syntax::Hcl, "cannot read f"),
            ("{\"locals\": ", Syntax::Json, "line 1"),
        ] {
            let message = format!("{:#}", disarm("f", text, syntax, &mut Findings::default()).unwrap_err());
            assert!(message.contains(words) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_ends_up_with_nothing_to_remove() {
        let mut random = fastrand::Rng::with_seed(7);
        for (text, syntax) in [(HCL, Syntax::Hcl), (JSON, Syntax::Json)].repeat(200) {
            let mut letters: Vec<_> = text.chars().collect();
            letters.remove(random.usize(..letters.len()));
            let text = String::from_iter(letters);
            if disarm("f", &text, syntax, &mut Findings::default()).is_ok() {
                disarmed(&(text + "\n"), syntax);
            }
        }
    }
}
