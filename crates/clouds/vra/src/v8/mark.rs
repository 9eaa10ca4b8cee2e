//! The nonce that a new deployment carries at the end of its description, until the journal has its id.
//!
//! No other free text of a request is stored with the deployment, and an input that the blueprint lacks is refused.

use uuid::Uuid;

const OPENING: &str = "[vmuster ";

pub(super) fn marked(text: &str, nonce: Uuid) -> String {
    format!("{text}{}{OPENING}{nonce}]", if text.is_empty() { "" } else { " " })
}

/// The text and the nonce, if there is a mark.
pub(super) fn unmarked(description: &str) -> Option<(&str, Uuid)> {
    let (text, nonce) = description.strip_suffix(']')?.rsplit_once(OPENING)?;
    Some((text.strip_suffix(' ').unwrap_or(text), nonce.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::arbitrary::seeded())]

        #[test]
        fn a_mark_comes_off_any_text_whole(text in r"(\[vmuster |\]| |é|a){0,6}", nonce: u128) {
            let nonce = Uuid::from_u128(nonce);
            let description = marked(&text, nonce);
            prop_assert_eq!(unmarked(&description), Some((text.as_str(), nonce)));
            prop_assert_eq!(unmarked(&text), None);
        }
    }
}
