//! Hosted services. Each holds at most one deployment, in the production slot.

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::roles::{self, Deployment};
use super::tree::{SERVICES, Tree};
use super::{Answer, Classic, Result, conflict, demand, missing};
use crate::azure::Azure;
use crate::azure::http::Call;
use crate::azure::id::SUBSCRIPTION;
use crate::tasks::Work;

pub(super) struct Service {
    /// The request that made it, with later changes.
    pub settings: Tree,
    pub deployment: Option<Deployment>,
}

impl Service {
    pub(super) fn name(&self) -> &str {
        self.settings.text("ServiceName")
    }
}

impl Classic {
    pub(super) fn service(&self, name: &str) -> Result<&Service> {
        self.services.get(&name.to_ascii_lowercase()).ok_or_else(|| missing("The hosted service does not exist."))
    }

    pub(super) fn service_mut(&mut self, name: &str) -> &mut Service {
        self.services.get_mut(&name.to_ascii_lowercase()).expect("a service outlasts the changes to it")
    }
}

pub(super) fn route(azure: &mut Azure, call: &Call, path: &[&str]) -> Option<Result<Answer>> {
    Some(match (call.method, path) {
        ("GET", []) => {
            let all = azure.classic.services.values().map(|service| show(azure, service, false));
            Ok(Answer::Xml(Tree::new("HostedServices").with(all)))
        }
        ("POST", []) => create(&mut azure.classic, call),
        ("GET", [name]) => {
            let in_detail = call.parameter("embed-detail").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
            azure.classic.service(name).map(|service| Answer::Xml(show(azure, service, in_detail)))
        }
        ("PUT", [name]) => update(&mut azure.classic, call, name),
        ("DELETE", [name]) => delete(&mut azure.classic, name, call.parameter("comp").is_some()),
        (_, [name, rest @ ..]) => return roles::route(&mut azure.classic, call, name, rest),
        _ => return None,
    })
}

fn check_texts(settings: &Tree) -> Result {
    demand(BASE64_STANDARD.decode(settings.text("Label")).is_ok(), "The label is not in base64.")?;
    demand(settings.text("Description").chars().count() <= 1024, "The description is over 1024 characters.")
}

fn create(classic: &mut Classic, call: &Call) -> Result<Answer> {
    let settings = Tree::of(call, &["CreateHostedService"], SERVICES)?;
    let name = settings.text("ServiceName").to_ascii_lowercase();
    demand(is_dns_label(&name), "The hosted service name is invalid.")?;
    classic.offers.check_location(settings.text("Location"))?;
    check_texts(&settings)?;
    if classic.services.contains_key(&name) {
        return Err(conflict("The specified DNS name is already taken."));
    }
    classic.services.insert(name, Service { settings, deployment: None });
    Ok(Answer::Done(StatusCode::CREATED))
}

pub(super) fn is_dns_label(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_plain && (1..=63).contains(&name.len()) && name.trim_matches('-') == name
}

fn update(classic: &mut Classic, call: &Call, name: &str) -> Result<Answer> {
    classic.service(name)?;
    let changes = Tree::of(call, &["UpdateHostedService"], SERVICES)?;
    check_texts(&changes)?;
    let settings = &mut classic.service_mut(name).settings.children;
    settings.retain(|old| changes.all(&old.name).is_empty());
    settings.extend(changes.children);
    Ok(Answer::Done(StatusCode::OK))
}

fn delete(classic: &mut Classic, name: &str, with_contents: bool) -> Result<Answer> {
    let (is_empty, key) = (classic.service(name)?.deployment.is_none(), name.to_ascii_lowercase());
    if with_contents {
        return Ok(Answer::later("deleteService", Work::Delete, name, move |it| drop(it.services.remove(&key))));
    }
    demand(is_empty, "The hosted service has a deployment, which must be deleted first.")?;
    classic.services.remove(&key);
    Ok(Answer::Done(StatusCode::OK))
}

fn show(azure: &Azure, service: &Service, in_detail: bool) -> Tree {
    let properties = Tree::new("HostedServiceProperties")
        .taking(&service.settings, &["Description", "Location", "Label"])
        .leaf("Status", "Created")
        .taking(&service.settings, &["ExtendedProperties", "ReverseDnsFqdn"]);
    let deployment = service.deployment.iter().map(|it| it.show(azure.classic.is_busy(service.name())));
    Tree::new("HostedService")
        .leaf("Url", format!("{}/{SUBSCRIPTION}/services/hostedservices/{}", azure.url, service.name()))
        .leaf("ServiceName", service.name())
        .with([properties])
        .with(in_detail.then(|| Tree::new("Deployments").with(deployment)))
}
