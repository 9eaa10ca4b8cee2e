//! Takes secrets out of text that someone else wrote.

use std::cmp::Reverse;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

/// Shorter text, such as `on`, would mask parts of ordinary words.
const SHORTEST: usize = 4;

/// Each line of some secrets, as it is and as JSON, XML, a URL and base64 spell it.
#[derive(Default)]
pub struct Mask(Vec<String>);

impl Mask {
    pub fn of(secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets {
            let lines = secret.as_ref().lines().map(str::trim);
            forms.extend(lines.filter(|line| line.len() >= SHORTEST).flat_map(spellings));
        }
        // Longest first, so that none is masked only in part.
        forms.sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        forms.dedup();
        Self(forms)
    }

    pub fn hide(&self, text: &str, cover: &str) -> String {
        let present = self.0.iter().filter(|form| text.contains(*form));
        present.fold(text.to_owned(), |text, form| text.replace(form, cover))
    }
}

fn spellings(secret: &str) -> [String; 8] {
    let json = Value::from(secret).to_string();
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let attribute = xml.replace('"', "&quot;");
    let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    [
        secret.into(),
        json[1..json.len() - 1].into(),
        attribute.replace('\'', "&apos;"),
        attribute,
        xml,
        form.replace('+', "%20"),
        form,
        BASE64_STANDARD.encode(secret),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_each_line_is_hidden_whole() {
        let mask = Mask::of(["a \"b\"&c", "first\r\nfirst line", "on"]);
        let text = r#"a "b"&c, a \"b\"&c, a &quot;b&quot;&amp;c, a+%22b%22%26c, YSAiYiImYw==, first line, on"#;
        assert_eq!(mask.hide(text, "*"), "*, *, *, *, *, *, on");
    }
}
