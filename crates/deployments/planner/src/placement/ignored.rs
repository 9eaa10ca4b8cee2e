//! What may not be asked while an instance is ignored.

use std::collections::BTreeSet;

use vmuster_document::{Origin, Problem};
use vmuster_manifest::Group;

use super::roster::Member;
use crate::{Instance, Request};

pub(super) fn refusal(origin: &Origin, instance: &Instance, what: &str) -> Problem {
    Problem::new(origin, format!("{instance} is ignored, so {what}"))
        .hint(format!("run `vmuster unignore {instance}` first"))
}

/// A request about ignored instances alone would do nothing.
pub(super) fn refuse_request(request: &Request, existing: &[Instance]) -> Option<Problem> {
    request.targets.as_ref()?;
    let mut targets = existing.iter().filter(|instance| request.is_about(instance.id));
    let first = targets.next().filter(|first| first.ignore && targets.all(|instance| instance.ignore))?;
    Some(refusal(&Origin::default(), first, "its state cannot be changed"))
}

pub(crate) fn refuse_deletion(instance: &Instance) -> Option<Problem> {
    instance.ignore.then(|| refusal(&Origin::default(), instance, "it cannot be deleted with its group"))
}

/// The edits of a group that would have to change one of its ignored members.
pub(super) fn refuse_edits(group: &Group, members: &[Member]) -> Vec<Problem> {
    let ignored: Vec<_> = members.iter().filter(|member| member.record.ignore).collect();
    let refuse = |member: &Member, what: &str| refusal(&group.origin, member.record, what);
    if ignored.len() > group.instances as usize {
        return vec![refuse(ignored[0], &format!("its group cannot have fewer instances than {}", ignored.len()))];
    }
    let edit = |member: &Member| {
        let record = member.record;
        let in_zone = member.zone.map_or(group.zones.is_empty(), |zone| group.zones.iter().any(|it| it == zone));
        let wanted: BTreeSet<_> = group.networks.iter().map(|network| &network.name).collect();
        let same_networks = match &record.vm {
            Some(vm) => wanted == vm.spec.nics.iter().map(|nic| &nic.network).collect(),
            None => record.addresses.iter().all(|address| wanted.contains(&address.network)),
        };
        match () {
            () if record.group != group.name || record.zone.as_deref() != member.zone => Some("it cannot be migrated"),
            () if !in_zone => Some("its zone cannot be removed from its group"),
            () if !same_networks => Some("the networks of its group cannot be changed"),
            () => None,
        }
    };
    ignored.into_iter().filter_map(|member| Some(refuse(member, edit(member)?))).collect()
}
