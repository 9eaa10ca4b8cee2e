//! Answers that are only read, each declared as a table of fields and their paths.

use crate::Result;
use crate::xml::{Node, Read};

/// Declares structs that are read from XML. `in "Name"` is the element's name when it is a whole answer.
macro_rules! answers {
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident in $root:literal {
            $($(#[$field_meta:meta])* $field:ident: $ty:ty = $path:literal,)+
        }
    )+) => {$(
        #[derive(Clone, Debug, Default)]
        $(#[$meta])*
        $visibility struct $name {
            $($(#[$field_meta])* $visibility $field: $ty,)+
        }

        impl $crate::xml::Read for $name {
            const ROOT: &str = $root;

            fn read(node: $crate::xml::Node<'_, '_>) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::directory::answers::Field::at(node, $path)?,)+ })
            }
        }
    )+};
}

/// What can lie at a path. Where it is absent, a type that is not an `Option` has its zero value.
pub(super) trait Field: Sized {
    fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self>;
}

macro_rules! scalars {
    ($($ty:ty),+) => {$(
        impl Field for Option<$ty> {
            fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self> {
                node.value(path)
            }
        }

        impl Field for $ty {
            fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self> {
                node.value(path).map(Option::unwrap_or_default)
            }
        }
    )+};
}

scalars!(bool, i64, f64);

impl Field for String {
    fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self> {
        Ok(node.text(path))
    }
}

impl<T: Read> Field for Option<T> {
    fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self> {
        node.child(path).map(T::read).transpose()
    }
}

impl<T: Read> Field for Vec<T> {
    fn at(node: Node<'_, '_>, path: &'static str) -> Result<Self> {
        node.read_all(path)
    }
}

answers! {
    pub struct Link in "Link" {
        relation: String = "@rel",
        href: String = "@href",
    }
}

pub(super) fn linked<'a>(links: impl IntoIterator<Item = &'a Link>, relation: &str) -> Result<&'a str> {
    let link = links.into_iter().find(|link| link.relation == relation);
    link.map(|link| link.href.as_str()).ok_or_else(|| crate::Error::Unreadable(format!("it has no {relation} link")))
}

/// A JSON member that the server may send as null, read as its zero value.
pub(super) fn or_zero<'de, T: serde::Deserialize<'de> + Default, D: serde::Deserializer<'de>>(
    member: D,
) -> Result<T, D::Error> {
    serde::Deserialize::deserialize(member).map(Option::unwrap_or_default)
}
