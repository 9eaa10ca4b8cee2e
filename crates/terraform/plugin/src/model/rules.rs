//! The vocabulary of [`block!`](crate::block), which brings all of it into scope.
//!
//! A field starts with who sets it, such as [`required`], and goes on with the methods of [`Rule`].

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::Arc;

use super::data::decode_or_zero;
use super::declaration::{Field, Nested, Presence};
use super::{Attr, Block, Data};
use crate::value::Type;

/// The rules of one field of type `T`.
#[must_use]
pub struct Rule<T> {
    pub(super) field: Field,
    of: PhantomData<T>,
}

/// The configuration must set it.
pub fn required<T: Data>() -> Rule<T> {
    Rule::new(Presence::Required)
}

/// The configuration may set it. Left unset, it is its default or else null.
pub fn optional<T: Data>() -> Rule<T> {
    Rule::new(Presence::Optional)
}

/// The configuration may set it. Left unset, or set to `""`, the provider decides it on create,
/// and it keeps its value afterwards.
pub fn optional_computed<T: Data>() -> Rule<T> {
    Rule::new(Presence::OptionalComputed)
}

/// Only the provider sets it.
pub fn computed<T: Data>() -> Rule<T> {
    Rule::new(Presence::Computed)
}

/// A set of objects that only the provider sets. For a list of them, [`computed`] will do.
pub fn computed_set<B: Block>() -> Rule<Vec<B>> {
    computed().with(|field| field.ty = Type::Set(Box::new(B::ty())))
}

/// The resource's `id`. The wire calls it optional, as the old SDK does, but setting it is refused.
pub fn id() -> Rule<String> {
    Rule::new(Presence::Id)
}

/// Nested blocks whose order matters. Each is planned against the prior block at its index.
pub fn list_block<B: Block>() -> Rule<Vec<B>> {
    optional().with(|field| {
        field.nested = Some(Nested { declaration: B::declaration(), min_items: 0, max_items: None, key: None });
    })
}

/// Nested blocks in no order. Each is planned against a prior block that it leaves unchanged, or
/// else as a new one.
pub fn set_block<B: Block>() -> Rule<Vec<B>> {
    list_block().with(|field| field.ty = Type::Set(Box::new(B::ty())))
}

/// One block that may be left out, such as `timeouts`. Its attributes are checked, and planned as they are written.
pub fn single_block<B: Block>() -> Rule<B> {
    optional().with(|field| field.nested = list_block::<B>().field.nested)
}

impl<T: Data> Rule<T> {
    fn new(presence: Presence) -> Self {
        let field = Field {
            name: "",
            description: String::new(),
            ty: T::ty(),
            presence,
            nested: None,
            shape: T::shape(),
            default: None,
            env: None,
            deprecated: None,
            conflicts_with: &[],
            exactly_one_of: &[],
            one_of: &[],
            fits: |value| Attr::<T>::decode(value).map(drop),
            checks: Vec::new(),
            limits: Vec::new(),
            same_when: Vec::new(),
            stored_as: None,
            deprecated_as_input: false,
            ignore_case: false,
            replace: false,
            replace_on_removal: false,
            replace_once_set: false,
            as_attribute: false,
            sensitive: false,
            unsupported: false,
            endpoint: false,
        };
        Self { field, of: PhantomData }
    }

    fn with(mut self, change: impl FnOnce(&mut Field)) -> Self {
        change(&mut self.field);
        self
    }

    /// A change replaces the resource. On a nested block, so does any change inside it.
    pub fn replace(self) -> Self {
        self.with(|field| field.replace = true)
    }

    /// It can be set and changed in place, but taking it away replaces the resource.
    pub fn replace_on_removal(self) -> Self {
        self.with(|field| field.replace_on_removal = true)
    }

    /// It can be set in place, but changing it after that, or taking it away, replaces the resource.
    pub fn replace_once_set(self) -> Self {
        self.with(|field| field.replace_once_set = true)
    }

    /// The value that is planned and stored when the configuration sets none.
    pub fn default(self, value: impl Into<T>) -> Self {
        self.with(|field| field.default = Some(value.into().encode()))
    }

    /// In a provider block, the variable that is used, before any default, when it is unset.
    pub fn env(self, variable: &'static str) -> Self {
        self.with(|field| field.env = Some(variable))
    }

    /// Setting it gives a warning with this advice.
    pub fn deprecated(self, advice: &'static str) -> Self {
        self.with(|field| field.deprecated = Some(advice))
    }

    /// As [`deprecated`](Self::deprecated), but a [`Mirror`](crate::Mirror) of it is not deprecated.
    pub fn deprecated_input(self, advice: &'static str) -> Self {
        self.deprecated(advice).with(|field| field.deprecated_as_input = true)
    }

    /// Hidden in the engine's output and in the model's `Debug`.
    pub fn sensitive(self) -> Self {
        self.with(|field| field.sensitive = true)
    }

    /// Declared only so that state keeps it. A configuration that asks for anything but its
    /// default is refused, and no plan changes a value that the state holds.
    pub fn unsupported(self) -> Self {
        self.with(|field| field.unsupported = true)
    }

    /// It cannot be set together with any of these fields of the same block.
    pub fn conflicts_with(self, names: &'static [&'static str]) -> Self {
        self.with(|field| field.conflicts_with = names)
    }

    /// Exactly one of these fields of the same block must be set. Name this one too, and declare the rule once.
    pub fn exactly_one_of(self, names: &'static [&'static str]) -> Self {
        self.with(|field| field.exactly_one_of = names)
    }

    /// Checks a configured value once it is known. The message follows the attribute's name, as in
    /// "must be an IP address", and must not quote a value that could be a secret.
    pub fn check<U: ?Sized>(self, check: impl Fn(&U) -> Result<(), String> + Send + Sync + 'static) -> Self
    where
        T: Borrow<U>,
    {
        self.with(|field| {
            field.checks.push(Arc::new(move |value| match Attr::<T>::decode(value) {
                Ok(Attr::Known(value)) => check(value.borrow()),
                _ => Ok(()),
            }));
        })
    }

    /// Keeps the prior value, and so plans no change, when `same(prior, configured)` holds. A side
    /// that is not set is passed as the zero value.
    pub fn same_when<U: ?Sized>(self, same: impl Fn(&U, &U) -> bool + Send + Sync + 'static) -> Self
    where
        T: Borrow<U>,
    {
        self.with(|field| {
            field.same_when.push(Arc::new(move |prior, configured| {
                match (decode_or_zero::<T>(prior), decode_or_zero::<T>(configured)) {
                    (Ok(prior), Ok(configured)) => same(prior.borrow(), configured.borrow()),
                    _ => false,
                }
            }));
        })
    }
}

impl Rule<String> {
    /// It must be one of these.
    pub fn one_of(self, allowed: &'static [&'static str]) -> Self {
        self.with(|field| field.one_of = allowed)
    }

    /// Case makes no difference, to a plan or to [`one_of`](Self::one_of).
    pub fn ignore_case(self) -> Self {
        self.with(|field| field.ignore_case = true)
    }

    /// It is planned in the form in which a read returns it. Whatever refers to it would otherwise change during the
    /// apply, which the engine does not allow.
    pub fn stored_as(self, normalise: fn(&str) -> String) -> Self {
        self.with(|field| field.stored_as = Some(normalise))
            .same_when(move |prior: &str, configured: &str| normalise(prior) == normalise(configured))
    }

    /// A top-level attribute that holds the resource's URL. A rehearsal refuses state in which it
    /// names any host but this machine.
    pub fn endpoint(self) -> Self {
        self.with(|field| field.endpoint = true)
    }
}

impl Rule<i64> {
    pub fn multiple_of(self, step: i64) -> Self {
        self.must(move |n| n % step == 0, format!("must be a multiple of {step}"))
    }

    pub fn at_least(self, min: i64) -> Self {
        self.must(move |n| n >= min, format!("must be at least {min}"))
    }

    /// Both ends are allowed.
    pub fn between(self, min: i64, max: i64) -> Self {
        self.must(move |n| (min..=max).contains(&n), format!("must be from {min} to {max}"))
    }

    fn must(self, holds: impl Fn(i64) -> bool + Send + Sync + 'static, message: String) -> Self {
        self.with(|field| field.limits.push(message.clone()))
            .check(move |n: &i64| if holds(*n) { Ok(()) } else { Err(message.clone()) })
    }
}

impl<B: Block> Rule<Vec<B>> {
    /// When the configuration has no such block, the provider fills them in.
    pub fn computed(self) -> Self {
        self.with(|field| field.presence = Presence::OptionalComputed)
    }

    /// The fewest blocks that a configuration may have. The engine enforces it.
    pub fn min_items(self, min: u32) -> Self {
        self.with_nested(|nested| nested.min_items = min)
    }

    /// The most blocks that a configuration may have. The engine enforces it.
    pub fn max_items(self, max: u32) -> Self {
        self.with_nested(|nested| nested.max_items = Some(max))
    }

    /// Declares the blocks as one attribute. They can still be written as blocks, and `= []` then says "none" where
    /// leaving them out says nothing. Name it after `max_items`, which the engine no longer enforces.
    pub fn as_attribute(self) -> Self {
        let max = self.field.nested.as_ref().and_then(|nested| nested.max_items).unwrap_or(u32::MAX);
        let fits = move |blocks: &[B]| u32::try_from(blocks.len()).is_ok_and(|count| count <= max);
        self.with(|field| field.as_attribute = true).check(move |blocks: &[B]| {
            if fits(blocks) { Ok(()) } else { Err(format!("may have at most {max} blocks")) }
        })
    }

    /// Identifies each block by this attribute instead of its position, so that reordering them changes nothing.
    ///
    /// Such a block is a thing of its own: a `replace` rule inside it does not replace the resource. The resource
    /// learns of one from [`replacing_changes`](crate::replacing_changes).
    pub fn keyed_by(self, attribute: &'static str) -> Self {
        self.with_nested(|nested| nested.key = Some(attribute))
    }

    fn with_nested(self, change: impl FnOnce(&mut Nested)) -> Self {
        self.with(|field| change(field.nested.as_mut().expect("only blocks have item limits")))
    }
}
