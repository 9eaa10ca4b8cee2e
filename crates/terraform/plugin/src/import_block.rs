//! The way out when something exists that a create may not adopt.

use std::fmt::Write;

/// Advice that ends in an `import` block. The protocol does not tell a provider the resource's own name.
pub fn import_advice(type_name: &str, id: &str) -> String {
    // The engine does not wrap indented lines.
    let block = format!("  import {{\n    to = {type_name}.NAME\n    id = {}\n  }}", quoted(id));
    format!("To manage it here, add this block with the resource's address:\n\n{block}")
}

/// As a string of HCL.
fn quoted(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(escaped, "\\{character}"),
            _ if character.is_control() => write!(escaped, "\\u{:04x}", u32::from(character)),
            _ => escaped.write_char(character),
        };
    }
    format!("\"{}\"", escaped.replace("${", "$${").replace("%{", "%%{"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_stays_text() {
        assert_eq!(super::quoted("\"${a}\" \\ %{b}\n e\u{301}"), "\"\\\"$${a}\\\" \\\\ %%{b}\\u000a e\u{301}\"");
    }
}
