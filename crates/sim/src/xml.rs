//! A small XML writer, for API answers and the timeline.

use std::fmt::{self, Display, Write};

pub(crate) struct Xml {
    out: String,
    depth: usize,
    /// Declared on the root element.
    namespaces: &'static [(&'static str, &'static str)],
}

impl Xml {
    /// A document with the one element that `root` writes.
    pub(crate) fn document(
        namespaces: &'static [(&'static str, &'static str)],
        root: impl FnOnce(&mut Self),
    ) -> String {
        let out = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n".to_owned();
        let mut xml = Self { out, depth: 0, namespaces };
        root(&mut xml);
        xml.out
    }

    pub(crate) fn tag<'a>(&'a mut self, name: &'a str) -> Tag<'a> {
        self.indent();
        self.out.push('<');
        self.out.push_str(name);
        let namespaces = std::mem::take(&mut self.namespaces);
        namespaces.iter().fold(Tag { xml: self, name }, |tag, (prefix, uri)| tag.attr(prefix, uri))
    }

    /// An element that holds only text.
    pub(crate) fn leaf(&mut self, name: &str, text: impl Display) {
        self.tag(name).text(text);
    }

    pub(crate) fn leaf_if(&mut self, name: &str, text: Option<impl Display>) {
        if let Some(text) = text {
            self.leaf(name, text);
        }
    }

    fn indent(&mut self) {
        for _ in 0..self.depth {
            self.out.push_str("    ");
        }
    }

    fn escaped(&mut self, value: impl Display) {
        write!(Escaper(&mut self.out), "{value}").expect("writing to a string cannot fail");
    }
}

/// An element whose start tag is still open.
#[must_use]
pub(crate) struct Tag<'a> {
    xml: &'a mut Xml,
    name: &'a str,
}

impl Tag<'_> {
    pub(crate) fn attr(self, name: &str, value: impl Display) -> Self {
        self.xml.out.extend([" ", name, "=\""]);
        self.xml.escaped(value);
        self.xml.out.push('"');
        self
    }

    pub(crate) fn attr_if(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.attr(name, value),
            None => self,
        }
    }

    pub(crate) fn empty(self) {
        self.xml.out.push_str("/>\n");
    }

    pub(crate) fn text(self, text: impl Display) {
        self.xml.out.push('>');
        self.xml.escaped(text);
        self.close();
    }

    pub(crate) fn children(self, write: impl FnOnce(&mut Xml)) {
        self.xml.out.push_str(">\n");
        self.xml.depth += 1;
        write(self.xml);
        self.xml.depth -= 1;
        self.xml.indent();
        self.close();
    }

    fn close(self) {
        self.xml.out.extend(["</", self.name, ">\n"]);
    }
}

/// Escapes markup, and the white space that a parser would normalise.
struct Escaper<'a>(&'a mut String);

impl Write for Escaper<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut written = 0;
        for (at, byte) in text.bytes().enumerate() {
            let escape = match byte {
                b'&' => "&amp;",
                b'<' => "&lt;",
                b'>' => "&gt;",
                b'"' => "&quot;",
                b'\t' => "&#9;",
                b'\n' => "&#10;",
                b'\r' => "&#13;",
                // XML cannot hold the other control characters at all.
                ..b' ' => "\u{fffd}",
                _ => continue,
            };
            self.0.extend([&text[written..at], escape]);
            written = at + 1;
        }
        self.0.push_str(&text[written..]);
        Ok(())
    }
}
