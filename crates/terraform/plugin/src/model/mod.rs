//! Typed models, each made from one declaration.

mod attr;
mod data;
mod declaration;
mod mirror;
pub mod rules;

pub use attr::Attr;
pub use data::Data;
pub use declaration::{Declaration, Field, attribute_name};
pub(crate) use declaration::{Nested, Presence};
pub use mirror::Mirror;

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
/// Every field of the struct is a public [`Attr`] of the type that is written. `struct A(base: B)` also gives `A` all the
/// attributes of the block `B`, which its model holds in the field `base`. There may be several.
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
        $visibility:vis struct $name:ident $(($($base:ident: $base_ty:ty),+))? {
            $($(#[doc = $field_doc:literal])* $field:ident: $ty:ty = $rule:expr),+ $(,)?
        }
    )+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Default, PartialEq)]
        #[allow(clippy::struct_field_names, reason = "the schema chooses the names")]
        $visibility struct $name {
            $($(#[doc = $field_doc])* pub $field: $crate::Attr<$ty>,)+
            $($(pub $base: $base_ty,)+)?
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
                        let own = vec![$(private::Field::new::<$ty>(
                            private::attribute_name(stringify!($field)),
                            &[$($field_doc),*],
                            $rule,
                        )),+];
                        let bases = [$($(<$base_ty as $crate::Block>::declaration()),+)?];
                        private::Declaration::new(&[$($doc),*], own, &bases)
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
                    )+ $($($base: $crate::Block::from_object(object)?,)+)?})
                }

                fn to_object(&self) -> private::Value {
                    private::Value::Map(::std::collections::BTreeMap::from([$((
                        private::attribute_name(stringify!($field)).to_owned(),
                        self.$field.encode(),
                    )),+]))$($(.joined($crate::Block::to_object(&self.$base)))+)?
                }
            }

            impl ::std::fmt::Debug for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    let mut out = f.debug_struct(stringify!($name));
                    <Self as $crate::Block>::declaration().debug(&mut out, &[$(&self.$field),+]);
                    out$($(.field(stringify!($base), &self.$base))+)?.finish()
                }
            }
        };
    )+};
}
