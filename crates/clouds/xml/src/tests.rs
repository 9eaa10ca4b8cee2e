use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const OURS: Namespaces = Namespaces { default: "urn:ours", prefixes: &[("xsi", XSI), ("o", "urn:ours")] };

const ANSWER: &str = r#"<?xml version="1.0"?><a:Features xmlns:a="urn:ours" xmlns:e="urn:else"
    xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
    <a:Service i:type="a:Nat" e:x="1"><e:Rule xml:lang="en">r<!-- -->&amp;<![CDATA[<]]></e:Rule></a:Service></a:Features>"#;

fn read(text: &str) -> Result<Element, Error> {
    parse(text).map(|document| OURS.copy(document.root_element()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_as_text(text in "(\\PC|[\r\n\t<>&\"' \u{feff}]|]]>){0,12}") {
        prop_assume!(is_xml_text(&text));
        let element = Element::new("Vm").attribute("name", &text).leaf("Description", &text);
        prop_assert!(read(&OURS.document(&element)) == Ok(element));
    }

    #[test]
    fn a_spoilt_answer_is_refused_or_can_be_sent_back(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[<>/&:;=\"' a\u{1}é]?|<b>|<b/>|&#1;|&#xE9;|xmlns"), 1..3),
    ) {
        let mut text: Vec<_> = ANSWER.chars().collect();
        for (place, length, piece) in edits {
            let start = place.index(text.len() - length);
            text.splice(start..start + length, piece.chars());
        }
        if let Ok(first) = read(&String::from_iter(text)) {
            let second = read(&OURS.document(&first));
            let texts = |element: &Element| element.descendants().map(|it| it.content().to_owned()).collect::<Vec<_>>();
            prop_assert_eq!(second.as_ref().map(texts), Ok(texts(&first)));
        }
    }
}

#[test]
fn a_copy_keeps_its_meaning_under_other_prefixes() {
    let document = OURS.document(&read(ANSWER).unwrap());
    let expected = concat!(
        r#"<Service xsi:type="o:Nat" xmlns:ns1="urn:else" ns1:x="1">"#,
        r#"<ns0:Rule xmlns:ns0="urn:else" xml:lang="en">r&amp;&lt;</ns0:Rule></Service></Features>"#
    );
    assert!(document.ends_with(expected), "{document}");
}

#[test]
fn each_limit_is_exact() {
    let deep = |depth: usize| format!("{}<a/>{}", "<a>".repeat(depth - 1), "</a>".repeat(depth - 1));
    let wide = |count: usize| {
        let mut tag = String::from("<a");
        (0..count).for_each(|number| write!(tag, " a{number}=''").unwrap());
        tag + "/>"
    };
    assert!(read(&deep(100)).is_ok() && read(&wide(1000)).is_ok());
    for (text, error) in [
        (deep(101), Error::TooDeep),
        (format!("\u{feff}<?xml version='1.0'?>{}", deep(100_000)), Error::TooDeep),
        (wide(1001), Error::TooWide),
        ("<!DOCTYPE a [<!ENTITY b 'x'><!ENTITY c '&b;&b;'>]><a>&c;</a>".into(), Error::Dtd),
        ("<a><b>".into(), Error::CutShort),
    ] {
        assert_eq!(read(&text), Err(error));
    }
    assert_eq!(read("<a>\n&hunter2;</a>").unwrap_err().to_string(), "is not XML (at 2:1)");
}
