//! Matches each link that a job consumes to its provider.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use vmuster_document::{Origin, Problem, Problems, suggestion};
use vmuster_manifest::{Consumes, Deployment, Job, Provides};

use super::{BoundJob, properties};
use crate::release::LinkSpec;

/// How many providers a problem lists.
const MAX_LISTED: usize = 5;

pub(crate) struct Link {
    pub(crate) properties: Value,
    pub(crate) members: Members,
}

pub(crate) enum Members {
    /// The instances of the group at this position, with their addresses on a network, or else their usual ones.
    Group {
        group: usize,
        network: Option<String>,
    },
    Listed {
        instances: Vec<Value>,
        address: Option<String>,
    },
}

struct Provider {
    /// Its alias, if it has one.
    name: String,
    group: usize,
    /// `None` for a persistent disk.
    job: Option<String>,
    properties: Value,
}

/// Fills in the links of every job, and returns what they point at.
pub(super) fn bind(deployment: &Deployment, groups: &mut [Vec<BoundJob>], problems: &mut Problems) -> Vec<Link> {
    let (providers, named, made, links) = Default::default();
    let mut linker = Linker { deployment, providers, named, made, links };
    for (position, (group, jobs)) in deployment.groups.iter().zip(&*groups).enumerate() {
        for (job, bound) in group.jobs.iter().zip(jobs) {
            linker.offer(position, job, bound, problems);
        }
        for name in group.disks.iter().filter_map(|disk| disk.name.clone()) {
            let disk = Provider { properties: json!({ "name": name }), name, group: position, job: None };
            linker.add("disk".to_owned(), disk);
        }
    }
    for (job, bound) in deployment.groups.iter().flat_map(|group| &group.jobs).zip(groups.iter_mut().flatten()) {
        let written = job.consumes.iter().map(|(name, consumes)| (name, origin_of(consumes)));
        problems.extend(undeclared(job, "consumes", written, &bound.spec.consumes));
        for wanted in &bound.spec.consumes {
            match linker.consume(job, wanted) {
                Ok(link) => bound.links.extend(link.map(|link| (wanted.name.clone(), link))),
                Err(problem) => problems.push(problem),
            }
        }
    }
    linker.links
}

struct Linker<'a> {
    deployment: &'a Deployment,
    /// By type.
    providers: HashMap<String, Vec<Provider>>,
    /// Positions among the providers of a type, by type and name.
    named: HashMap<(String, String), Vec<usize>>,
    /// Positions in `links`, by type, position among its providers, and network.
    made: HashMap<(String, usize, Option<String>), usize>,
    links: Vec<Link>,
}

impl Linker<'_> {
    fn add(&mut self, kind: String, provider: Provider) {
        let providers = self.providers.entry(kind.clone()).or_default();
        self.named.entry((kind, provider.name.clone())).or_default().push(providers.len());
        providers.push(provider);
    }

    fn offer(&mut self, group: usize, job: &Job, bound: &BoundJob, problems: &mut Problems) {
        let mut offered = bound.spec.provides.clone();
        for custom in job.custom_providers.iter().cloned() {
            if offered.iter().any(|link| link.name == custom.name) {
                let message = format!("the job `{}` already provides a link `{}`", job.name, custom.name);
                problems.push(Problem::new(&custom.origin, message).hint("give this one another name"));
            }
            let (name, kind, properties, origin) = (custom.name, custom.kind, custom.properties, custom.origin);
            offered.push(LinkSpec { name, kind, is_optional: false, properties, origin });
        }
        let written =
            job.provides.iter().map(|(name, Provides::Off { origin } | Provides::On { origin, .. })| (name, origin));
        problems.extend(undeclared(job, "provides", written, &offered));

        let declared: BTreeSet<&str> = bound.spec.properties.iter().map(|(name, _)| name.as_str()).collect();
        for link in offered {
            let name = match job.provides.get(&link.name) {
                Some(Provides::Off { .. }) => continue,
                Some(Provides::On { alias: Some(alias), .. }) => alias.clone(),
                Some(Provides::On { alias: None, .. }) | None => link.name.clone(),
            };
            let mut shared = json!({});
            for property in &link.properties {
                if declared.contains(property.as_str()) {
                    properties::set(&mut shared, property, properties::get(&bound.properties, property).clone());
                } else {
                    let message =
                        format!("the link `{}` shares `{property}`, which `{}` does not declare", link.name, job.name);
                    problems
                        .push(Problem::new(&link.origin, message).hint(suggestion(property, declared.iter().copied())));
                }
            }
            let provider = Provider { name, group, job: Some(job.name.clone()), properties: shared };
            self.add(link.kind, provider);
        }
    }

    /// The link's position, or `None` for an optional one that is left out.
    fn consume(&mut self, job: &Job, wanted: &LinkSpec) -> Result<Option<usize>, Problem> {
        match job.consumes.get(&wanted.name) {
            Some(Consumes::Off { .. }) if wanted.is_optional => Ok(None),
            Some(Consumes::Off { origin }) => {
                let message =
                    format!("the link `{}` of `{}` is not optional, so it cannot be `nil`", wanted.name, job.name);
                Err(Problem::new(origin, message).hint("name its provider with `from`, or write it out by hand"))
            }
            Some(Consumes::Manual { address, instances, properties, .. }) => {
                let members = Members::Listed { instances: instances.clone(), address: address.clone() };
                self.links.push(Link { properties: (*properties.values).clone().into(), members });
                Ok(Some(self.links.len() - 1))
            }
            Some(Consumes::Provider { from, network, origin }) => {
                let position = self.choose(job, wanted, from.as_deref(), origin)?;
                self.link(&wanted.kind, position, network.as_ref(), origin).map(Some)
            }
            None if wanted.is_optional && !self.providers.contains_key(&wanted.kind) => Ok(None),
            None => {
                let position = self.choose(job, wanted, None, &job.origin)?;
                self.link(&wanted.kind, position, None, &job.origin).map(Some)
            }
        }
    }

    /// The position of the one provider among those of the link's type.
    fn choose(&self, job: &Job, wanted: &LinkSpec, from: Option<&str>, origin: &Origin) -> Result<usize, Problem> {
        let LinkSpec { name, kind, .. } = wanted;
        let providers = self.providers.get(kind).map_or(&[][..], Vec::as_slice);
        // As in BOSH, an entry without `from` means the link's own name.
        let sought = from.or_else(|| job.consumes.contains_key(name).then_some(name));
        let named = sought.and_then(|sought| self.named.get(&(kind.clone(), sought.to_owned())));
        let (count, matches): (_, Vec<_>) = match (named, from) {
            (Some(named), _) => (named.len(), named.iter().copied().take(MAX_LISTED).collect()),
            (None, Some(_)) => (0, Vec::new()),
            (None, None) => (providers.len(), (0..providers.len()).take(MAX_LISTED).collect()),
        };
        let problem = |what: String| Problem::new(origin, format!("the link `{name}` of `{}` {what}", job.name));
        match (&matches[..], from) {
            (&[only], _) => Ok(only),
            ([], Some(from)) if !providers.is_empty() => {
                Err(problem(format!("has no provider of type `{kind}` named `{from}`"))
                    .hint(suggestion(from, providers.iter().map(|provider| provider.name.as_str()))))
            }
            ([], _) => Err(problem(format!("has no provider of type `{kind}`"))
                .hint("add a job that provides it, or write the link out by hand under `consumes`")),
            (several, _) => {
                let listed: Vec<_> = several.iter().map(|&at| self.describe(&providers[at])).collect();
                Err(problem(format!("has {count} providers, such as {}", listed.join(", "))).hint(format!(
                    "give one a name of its own with `as`, and write `consumes: {{{name}: {{from: THAT_NAME}}}}`"
                )))
            }
        }
    }

    fn describe(&self, provider: &Provider) -> String {
        let group = &self.deployment.groups[provider.group].name;
        format!("`{}` of {group}/{}", provider.name, provider.job.as_deref().unwrap_or("disks"))
    }

    fn link(
        &mut self,
        kind: &str,
        position: usize,
        network: Option<&String>,
        origin: &Origin,
    ) -> Result<usize, Problem> {
        let provider = &self.providers[kind][position];
        let networks = || self.deployment.groups[provider.group].networks.iter().map(|network| network.name.as_str());
        if let Some(network) = network.filter(|network| networks().all(|name| name != *network)) {
            let message = format!("the provider {} is not on the network `{network}`", self.describe(provider));
            return Err(Problem::new(origin, message).hint(suggestion(network, networks())));
        }
        let add = || {
            let members = match provider.job {
                Some(_) => Members::Group { group: provider.group, network: network.cloned() },
                None => Members::Listed { instances: Vec::new(), address: None },
            };
            self.links.push(Link { properties: provider.properties.clone(), members });
            self.links.len() - 1
        };
        Ok(*self.made.entry((kind.to_owned(), position, network.cloned())).or_insert_with(add))
    }
}

fn origin_of(consumes: &Consumes) -> &Origin {
    let (Consumes::Off { origin } | Consumes::Provider { origin, .. } | Consumes::Manual { origin, .. }) = consumes;
    origin
}

/// A problem for each link that the manifest names and the job does not have.
fn undeclared<'a>(
    job: &Job,
    verb: &str,
    written: impl Iterator<Item = (&'a String, &'a Origin)>,
    declared: &[LinkSpec],
) -> Problems {
    let names = || declared.iter().map(|link| link.name.as_str());
    let problem = |(name, origin): (&String, _)| {
        Problem::new(origin, format!("the job `{}` {verb} no link `{name}`", job.name)).hint(suggestion(name, names()))
    };
    written.filter(|(name, _)| names().all(|known| known != *name)).map(problem).collect()
}
