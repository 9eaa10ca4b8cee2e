//! The attributes that all types have, and the refusal of those that an API lacks.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vmuster_azure::{Error, Fields, ResourceId, normal_location};
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, block};

pub(crate) const FLAG: &str = "`use_asm_api = true`";
pub(crate) const APART: &str = "Service Management and Resource Manager keep separate resources, and neither can refer \
                                to the other's";

block! {
    pub(crate) struct Common {
        /// Its name.
        id: String = id(),
        /// Its name.
        name: String = required().replace().check(is_not_blank),
        /// Its region, such as `West Europe`. Resource Manager also takes `westeurope`.
        location: String = required().replace().same_when(same_location).check(is_not_blank),
        /// True makes it on Service Management, the classic API. False makes its equivalent on Resource Manager.
        use_asm_api: bool = optional().default(false).replace(),
        /// Resource Manager only: its tags.
        tags: BTreeMap<String, String> = optional(),
        /// The ids of all that it consists of on Resource Manager. They are deleted with it.
        arm_resources: Vec<String> = computed(),
    }
}

fn same_location(a: &str, b: &str) -> bool {
    normal_location(a) == normal_location(b)
}

fn is_not_blank(text: &str) -> Result<(), String> {
    if text.trim().is_empty() { Err("must not be empty".into()) } else { Ok(()) }
}

/// The text of an attribute, which is empty if it is not set.
pub(crate) fn text(attribute: &Attr<String>) -> &str {
    attribute.non_empty().unwrap_or_default()
}

/// Whether it has a value, or will have.
pub(crate) fn is_set(attribute: &Attr<String>) -> bool {
    attribute.is_unknown() || attribute.non_empty().is_some()
}

/// Refuses an instance that refers to something in another region.
pub(crate) fn check_region(common: &Common, argument: &'static str, found: &str) -> Result<(), Error> {
    let problem = || format!("`{argument}` is in {found}, and the instance must be there too");
    let fits = found.is_empty() || same_location(found, text(&common.location));
    if fits { Ok(()) } else { Err(Error::invalid_argument("location", problem())) }
}

impl Common {
    /// `None` for what cannot be a name.
    pub(crate) fn imported(name: &str) -> Option<Self> {
        let is_name = is_not_blank(name).is_ok() && !name.contains('/');
        is_name.then(|| Self { id: name.into(), name: name.into(), ..Self::default() })
    }

    pub(crate) fn name(&self) -> &str {
        text(&self.name)
    }

    pub(crate) fn is_classic(&self) -> bool {
        self.use_asm_api == Attr::Known(true)
    }

    /// The JSON of a resource that has nothing but the region.
    pub(crate) fn region(&self) -> Value {
        json!({"location": normal_location(text(&self.location))})
    }

    /// A resource's JSON with the region and the tags.
    pub(crate) fn placed(&self, mut body: Value) -> Value {
        body.set("/location", normal_location(text(&self.location)));
        body.set("/tags", self.tags_json());
        body
    }

    pub(crate) fn tags_json(&self) -> Value {
        json!(self.tags.cloned().unwrap_or_default())
    }

    /// Keeps the configuration's spelling of the region. One in an affinity group names none.
    pub(crate) fn show_location(&mut self, found: &str) {
        if !found.is_empty() && !same_location(found, text(&self.location)) {
            self.location = found.into();
        }
    }

    pub(crate) fn show(&mut self, object: &Value) {
        self.show_location(object.text("/location"));
        self.tags = Attr::Known(object.pairs("/tags"));
    }
}

/// Collects what a configuration asks of an API that cannot do it.
pub(crate) struct Refusals<'a>(pub(crate) &'a mut Diagnostics);

impl Refusals<'_> {
    pub(crate) fn refuse(&mut self, applies: bool, argument: &str, detail: impl Into<String>) {
        if applies {
            self.0
                .push(Diagnostic::error(format!("Cannot use `{argument}` here"), detail).at(Path::attribute(argument)));
        }
    }

    pub(crate) fn manager_only(&mut self, is_set: bool, argument: &str) {
        let detail =
            format!("Only Resource Manager has `{argument}`, and {FLAG} selects Service Management. Remove one.");
        self.refuse(is_set, argument, detail);
    }

    pub(crate) fn classic_only(&mut self, is_set: bool, argument: &str, instead: &str) {
        self.refuse(is_set, argument, format!("{instead} For a classic resource, add {FLAG}."));
    }

    /// On the classic side, a reference is a name and never an id.
    pub(crate) fn classic_reference(&mut self, argument: &str, value: &Attr<String>) {
        let detail = format!("`{argument}` is an id on Resource Manager, and this resource has {FLAG}. {APART}.");
        self.refuse(text(value).starts_with('/'), argument, detail);
    }

    /// On Resource Manager, a security group is an id and never a name.
    pub(crate) fn security_group(&mut self, argument: &str, value: &Attr<String>) {
        let kind = vmuster_azure::Kind::SecurityGroup;
        let is_name = value.non_empty().is_some_and(|id| ResourceId::parse(kind, id).is_err());
        let instead = format!("`security_group` must be an id of the form {}. {APART}.", kind.id_form());
        self.classic_only(is_name, argument, &instead);
    }
}
