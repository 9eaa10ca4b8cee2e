//! Finds the instances that a command is about.

use std::net::IpAddr;

use vmuster_document::{Origin, Problem, suggestion};

use crate::Instance;

/// So many candidates are listed, and the rest counted.
const LISTED: usize = 20;

/// `group`, `group/index`, `group/uuid`, `group/` and the start of a UUID, or an address. Empty means all instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target<'a>(pub &'a str);

impl Target<'_> {
    /// The instances meant, in the order given. Only an empty target can mean none.
    pub fn resolve(self, instances: &[Instance]) -> Result<Vec<&Instance>, Problem> {
        let Self(text) = self;
        if text.is_empty() {
            return Ok(instances.iter().collect());
        }
        if let Ok(ip) = text.parse::<IpAddr>() {
            return self.only(instances.iter().filter(|instance| instance.ips().contains(&ip)).collect(), &[]);
        }
        let (group, member) = text.split_once('/').map_or((text, None), |(group, member)| (group, Some(member)));
        let members: Vec<_> = instances.iter().filter(|instance| instance.group == group).collect();
        if members.is_empty() {
            return Err(no_group(group, instances));
        }
        let Some(member) = member else { return Ok(members) };
        self.only(matching(member, &members), &members)
    }

    fn only<'i>(self, found: Vec<&'i Instance>, others: &[&Instance]) -> Result<Vec<&'i Instance>, Problem> {
        match found.len() {
            1 => Ok(found),
            0 if others.is_empty() => Err(problem(format!("no instance has the address {}", self.0))),
            0 => Err(problem(format!("no instance matches `{}`; the group has:{}", self.0, list(others)))),
            count => {
                Err(problem(format!("`{}` is ambiguous, since it matches {count} instances:{}", self.0, list(&found)))
                    .hint("give more of the id of the one that you mean"))
            }
        }
    }
}

/// Digits are read both as an index and as the start of an id, so that neither reading wins in silence.
fn matching<'i>(text: &str, members: &[&'i Instance]) -> Vec<&'i Instance> {
    let prefix = text.to_ascii_lowercase();
    let matches = |instance: &&Instance| {
        !text.is_empty() && (instance.index.to_string() == text || instance.id.to_string().starts_with(&prefix))
    };
    members.iter().copied().filter(matches).collect()
}

fn no_group(name: &str, instances: &[Instance]) -> Problem {
    let missing = problem(format!("no instance belongs to a group `{name}`"));
    let all: Vec<_> = instances.iter().collect();
    match matching(name, &all).as_slice() {
        _ if instances.is_empty() => missing.hint("the deployment has no instances"),
        [instance] => missing.hint(format!("name the group too: `{}/{name}`", instance.group)),
        _ => {
            let groups: std::collections::BTreeSet<_> = all.iter().map(|instance| instance.group.as_str()).collect();
            missing.hint(suggestion(name, groups))
        }
    }
}

fn list(instances: &[&Instance]) -> String {
    let line = |instance: &&Instance| {
        let zone = instance.zone.as_ref().map(|zone| format!(", zone {zone}")).unwrap_or_default();
        format!("\n    {instance} (index {}{zone})", instance.index)
    };
    let rest = (instances.len() > LISTED).then(|| format!("\n    and {} more", instances.len() - LISTED));
    instances.iter().take(LISTED).map(line).chain(rest).collect()
}

fn problem(message: String) -> Problem {
    Problem::new(&Origin::default(), message)
}
