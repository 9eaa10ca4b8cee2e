//! The types of `Microsoft.Network`.

mod associations;
#[cfg(test)]
mod conformance;
mod interface;
mod interface_lookup;
mod pools;
mod public_ip;
mod security_group;
mod security_rule;
mod subnet;
mod subnet_settings;
mod virtual_network;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use vmuster_azure::Fields;
use vmuster_plugin::{Attr, Diagnostic, Diagnostics, Path, Registry};

use crate::common::{Placed, must, text, write_edge_zone};
use crate::lifecycle::{Found, Inside, Whole};
use crate::provider::AzureRm;

type Set = BTreeSet<String>;

pub(crate) fn register(registry: &mut Registry<AzureRm>) {
    registry
        .resource::<Whole<virtual_network::Network>>()
        .resource::<Whole<subnet::Subnet>>()
        .resource::<Whole<security_group::SecurityGroup>>()
        .resource::<Whole<security_rule::SecurityRule>>()
        .resource::<Whole<public_ip::PublicIp>>()
        .resource::<Whole<interface::Nic>>()
        .resource::<Inside<associations::SubnetAssociation>>()
        .resource::<Inside<associations::NicAssociation>>()
        .data_source::<Found<virtual_network::NetworkLookup>>()
        .data_source::<Found<subnet::SubnetLookup>>()
        .data_source::<Found<security_group::SecurityGroupLookup>>()
        .data_source::<Found<public_ip::PublicIpLookup>>()
        .data_source::<Found<interface_lookup::NicLookup>>();
}

/// A nested block that can be written as Azure's JSON.
trait Wish {
    fn wish(&self) -> Value;
}

fn wishes<W: Wish>(blocks: &Attr<Vec<W>>) -> Vec<Value> {
    blocks.items().iter().map(W::wish).collect()
}

/// A whole resource with these properties.
fn envelope(placed: &Placed, edge_zone: &Attr<String>, properties: Value) -> Value {
    let mut object = placed.wish();
    object.set("/properties", properties);
    write_edge_zone(edge_zone, &mut object);
    object
}

fn reference(id: &Attr<String>) -> Option<Value> {
    id.non_empty().map(|id| json!({ "id": id }))
}

fn references(ids: &Attr<Set>) -> Vec<Value> {
    ids.get().into_iter().flatten().map(|id| json!({ "id": id })).collect()
}

/// A set that has anything in it.
fn members(set: &Attr<Set>) -> Option<&Set> {
    set.get().filter(|set| !set.is_empty())
}

fn same_ids(a: &Set, b: &Set) -> bool {
    let folded = |ids: &Set| ids.iter().map(|id| id.to_lowercase()).collect::<Set>();
    folded(a) == folded(b)
}

/// As `respell`, for a set of ids.
fn respell_all(attribute: &mut Attr<Set>, found: Set) {
    if !attribute.get().is_some_and(|held| same_ids(held, &found)) {
        *attribute = found.into();
    }
}

/// A block for each of Azure's elements. Each starts from the held block that has its name, to keep its spelling.
fn show_named<B: Clone + Default>(
    blocks: &mut Attr<Vec<B>>,
    elements: &[Value],
    name: fn(&mut B) -> &mut Attr<String>,
    show: impl Fn(&mut B, &Value),
) {
    let key = |block: &mut B| text(name(block)).to_lowercase();
    let held: std::collections::HashMap<_, _> = blocks.items_mut().iter_mut().map(|it| (key(it), it.clone())).collect();
    let shown = elements.iter().map(|element| {
        let mut block = held.get(&element.text("/name").to_lowercase()).cloned().unwrap_or_default();
        crate::common::respell(name(&mut block), element.text("/name"));
        show(&mut block, element);
        block
    });
    *blocks = Attr::Known(shown.collect());
}

/// As the common check, for an argument that may be empty.
fn is_id_in(collection: &'static str) -> impl Fn(&str) -> Result<(), String> + Send + Sync + 'static {
    move |id| if id.is_empty() { Ok(()) } else { crate::common::is_id_in(collection)(id) }
}

fn are_ids_in(collection: &'static str) -> impl Fn(&Set) -> Result<(), String> + Send + Sync + 'static {
    move |ids| ids.iter().try_for_each(|id| is_id_in(collection)(id))
}

fn has_no_blank<C: ?Sized>(items: &C) -> Result<(), String>
where
    for<'a> &'a C: IntoIterator<Item = &'a String>,
{
    must(items.into_iter().all(|item| !item.trim().is_empty()), "not hold an empty string")
}

fn refuse(diagnostics: &mut Diagnostics, argument: &str, detail: impl Into<String>) {
    diagnostics.push(Diagnostic::error("Invalid combination of arguments", detail).at(Path::attribute(argument)));
}

/// Azure tells the elements of a list apart by their names, in any case.
fn refuse_twins<'a>(diagnostics: &mut Diagnostics, argument: &str, names: impl Iterator<Item = &'a Attr<String>>) {
    let mut seen = Set::new();
    if let Some(twin) = names.filter_map(Attr::get).find(|name| !seen.insert(name.to_lowercase())) {
        refuse(diagnostics, argument, format!("Two `{argument}` blocks are named {twin:?}."));
    }
}
