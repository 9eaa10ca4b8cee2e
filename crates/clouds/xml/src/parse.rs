//! The one way in which text becomes a document.

use quick_xml::events::Event;
use roxmltree::{Document, TextPos};

/// Trees are copied, compared and written by recursion.
const MAX_DEPTH: usize = 100;
/// The parser compares each attribute of an element with all before it.
const MAX_ATTRIBUTES: usize = 1000;

/// None quotes the text, which may hold a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is not XML (at {0})")]
    Malformed(TextPos),
    #[error("ends before its XML is complete")]
    CutShort,
    #[error("has a document type declaration, which is not allowed")]
    Dtd,
    #[error("has elements nested over the limit of {MAX_DEPTH} deep")]
    TooDeep,
    #[error("has an element with over the limit of {MAX_ATTRIBUTES} attributes")]
    TooWide,
}

/// Without a document type there are no entities of the text's own, so nothing expands.
pub fn parse(text: &str) -> Result<Document<'_>, Error> {
    check_limits(text)?;
    Document::parse(text).map_err(|cause| match cause {
        roxmltree::Error::DtdDetected => Error::Dtd,
        roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => Error::CutShort,
        _ => Error::Malformed(cause.pos()),
    })
}

/// Builds nothing, and leaves what is malformed to the parser.
fn check_limits(text: &str) -> Result<(), Error> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_usize);
    loop {
        let (tag, opens) = match reader.read_event() {
            Ok(Event::Start(tag)) => (tag, true),
            Ok(Event::Empty(tag)) => (tag, false),
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => continue,
        };
        if depth == MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        if tag.len() > MAX_ATTRIBUTES && tag.attributes().with_checks(false).nth(MAX_ATTRIBUTES).is_some() {
            return Err(Error::TooWide);
        }
        depth += usize::from(opens);
    }
}
