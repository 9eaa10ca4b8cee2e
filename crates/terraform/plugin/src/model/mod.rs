//! Typed models, each made from one declaration.

mod attr;
mod data;
mod declaration;
pub mod rules;

pub use attr::Attr;
pub use data::Data;
pub(crate) use declaration::Presence;
pub use declaration::{Declaration, Field, attribute_name};

use crate::value::{Mismatch, Value};

/// The model of a resource, a provider block or a nested block. [`block!`](crate::block)
/// implements it.
pub trait Block: Clone + Default + PartialEq + std::fmt::Debug + Send + Sync + 'static {
    #[doc(hidden)]
    fn declaration() -> &'static Declaration;
    #[doc(hidden)]
    fn from_object(object: &Value) -> Result<Self, Mismatch>;
    #[doc(hidden)]
    fn to_object(&self) -> Value;
}

/// Declares blocks. Each line gives one attribute's schema, decoding, encoding, validation, plan
/// rules and description; see [`rules`] for the vocabulary.
///
/// Every field of the struct is a public [`Attr`] of the type that is written.
///
/// ```
/// vmuster_plugin::block! {
///     /// A virtual machine.
///     pub struct Vm {
///         id: String = id(),
///         /// Unique in its group.
///         name: String = required().replace(),
///         memory: i64 = optional_computed().multiple_of(4),
///         password: String = optional().sensitive(),
///         network: Vec<Nic> = list_block(),
///     }
///
///     pub struct Nic {
///         r#type: String = optional().default("org").one_of(&["org", "none"]),
///     }
/// }
///
/// let vm = Vm { password: "hunter2".into(), ..Vm::default() };
/// assert!(vm.network.items().is_empty());
/// assert!(!format!("{vm:?}").contains("hunter2"));
/// ```
#[macro_export]
macro_rules! block {
    ($(
        $(#[doc = $doc:literal])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $field_doc:literal])* $field:ident: $ty:ty = $rule:expr),+ $(,)?
        }
    )+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Default, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $field_doc])* pub $field: $crate::Attr<$ty>,)+
        }

        const _: () = {
            use $crate::__private as private;

            impl $crate::Block for $name {
                fn declaration() -> &'static private::Declaration {
                    #[allow(unused_imports, clippy::wildcard_imports)]
                    use $crate::rules::*;
                    static DECLARATION: ::std::sync::OnceLock<private::Declaration> =
                        ::std::sync::OnceLock::new();
                    DECLARATION.get_or_init(|| {
                        private::Declaration::new(&[$($doc),*], vec![$(private::Field::new::<$ty>(
                            private::attribute_name(stringify!($field)),
                            &[$($field_doc),*],
                            $rule,
                        )),+])
                    })
                }

                fn from_object(
                    object: &private::Value,
                ) -> ::std::result::Result<Self, private::Mismatch> {
                    Ok(Self {$(
                        $field: $crate::Attr::read(
                            object,
                            private::attribute_name(stringify!($field)),
                        )?,
                    )+})
                }

                fn to_object(&self) -> private::Value {
                    private::Value::Map(::std::collections::BTreeMap::from([$((
                        private::attribute_name(stringify!($field)).to_owned(),
                        self.$field.encode(),
                    )),+]))
                }
            }

            impl ::std::fmt::Debug for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    <Self as $crate::Block>::declaration()
                        .debug(f.debug_struct(stringify!($name)), &[$(&self.$field),+])
                }
            }
        };
    )+};
}
