//! Finds the instances that a command is about.

use std::collections::BTreeSet;
use std::net::IpAddr;

use vmuster_document::{Origin, Problem, suggestion};

use crate::Instance;

/// So many candidates are listed, and the rest counted.
const LISTED: usize = 20;

/// `group`, `group/INDEX`, `group/index=INDEX`, `group/ID`, `ID` or an address, where an ID is a UUID or the start of
/// one. Empty means all instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target<'a>(pub &'a str);

impl Target<'_> {
    /// The instances meant, in the order given. Only an empty target can mean none.
    pub fn resolve(self, instances: &[Instance]) -> Result<Vec<&Instance>, Problem> {
        let Self(text) = self;
        let (group, member) = text.split_once('/').map_or((text, None), |(group, member)| (group, Some(member)));
        let members: Vec<_> = instances.iter().filter(|instance| text.is_empty() || instance.group == group).collect();
        match (member, text.parse::<IpAddr>()) {
            (None, _) if text.is_empty() || !members.is_empty() => Ok(members),
            (None, Ok(ip)) => self.only(instances.iter().filter(|instance| instance.ips().contains(&ip)), || {
                problem(format!("no instance has the address {ip}"))
            }),
            (None, Err(_)) => self.only_by_id(instances),
            (Some(_), _) if members.is_empty() => Err(no_group(group, instances)),
            // Digits are read both as an index and as the start of an id, so that neither reading wins in silence.
            (Some(member), _) => {
                let index = member.strip_prefix("index=").unwrap_or(member);
                let meant = |instance: &&Instance| has_index(instance, index) || has_prefix(instance, member);
                self.only(members.iter().copied().filter(meant), || {
                    problem(format!("no instance matches `{text}`; the group has:{}", list(&members)))
                })
            }
        }
    }

    fn only_by_id(self, instances: &[Instance]) -> Result<Vec<&Instance>, Problem> {
        let Self(text) = self;
        if instances.iter().any(|instance| has_index(instance, text)) {
            let meant = |instance: &&Instance| has_index(instance, text) || has_prefix(instance, text);
            let candidates: Vec<_> = instances.iter().filter(meant).collect();
            let message = format!("`{text}` may be an index, which needs its group:{}", list(&candidates));
            return Err(problem(message).hint(format!("write `{}/{text}`", candidates[0].group)));
        }
        self.only(instances.iter().filter(|instance| has_prefix(instance, text)), || no_group(text, instances))
    }

    fn only<'i>(
        self,
        found: impl Iterator<Item = &'i Instance>,
        missing: impl FnOnce() -> Problem,
    ) -> Result<Vec<&'i Instance>, Problem> {
        let (Self(text), found) = (self, found.collect::<Vec<_>>());
        match found.len() {
            0 => Err(missing()),
            1 => Ok(found),
            count => {
                let indexed = found.iter().find(|instance| text == format!("{}/{}", instance.group, instance.index));
                let or_index = indexed.map(|it| format!(", or write `{}/index={}`", it.group, it.index));
                Err(problem(format!("`{text}` is ambiguous, since it matches {count} instances:{}", list(&found)))
                    .hint(format!("give more of the id{}", or_index.unwrap_or_default())))
            }
        }
    }
}

fn has_index(instance: &Instance, text: &str) -> bool {
    instance.index.to_string() == text
}

fn has_prefix(instance: &Instance, text: &str) -> bool {
    !text.is_empty() && instance.id.to_string().starts_with(&text.to_ascii_lowercase())
}

fn no_group(name: &str, instances: &[Instance]) -> Problem {
    let groups: BTreeSet<_> = instances.iter().map(|instance| instance.group.as_str()).collect();
    let hint = if groups.is_empty() { "the deployment has no instances".into() } else { suggestion(name, groups) };
    problem(format!("no group or instance matches `{name}`")).hint(hint)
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
