//! A subscription must be registered with a resource provider, such as `Microsoft.Compute`, before it can use it.

use reqwest::Method;
use vmuster_runtime::{Memo, Polling};

use super::{Api, Purpose};
use crate::{Error, Fields, Kind, ResourceId, Settings};

pub(super) struct Registrations {
    on_demand: bool,
    wanted: Vec<String>,
    done: Memo<(String, String), (), Error>,
}

impl Registrations {
    pub(super) fn new(settings: &Settings) -> Result<Self, Error> {
        let is_off = settings.text("resource_provider_registrations") == Some("none")
            || settings.flag("skip_provider_registration", false)?;
        Ok(Self { on_demand: !is_off, wanted: settings.list("resource_providers_to_register"), done: Memo::default() })
    }

    pub(super) fn would_cure(&self, error: &Error) -> bool {
        self.on_demand && error.has_code(&["MissingSubscriptionRegistration"])
    }
}

impl Api {
    /// Registers the resource providers that the settings name, before the first change.
    pub(super) async fn register_wanted(&self, about: &ResourceId) -> Result<(), Error> {
        for namespace in &self.registrations.wanted {
            self.register(about, namespace).await?;
        }
        Ok(())
    }

    pub(super) async fn register(&self, about: &ResourceId, namespace: &str) -> Result<(), Error> {
        let request = |method| {
            let path = ["subscriptions", about.subscription(), "providers", namespace];
            self.blank(method, about, Kind::Group, Purpose::Resource).below(path)
        };
        let is_registered = async || {
            let state = self.persist(&request(Method::GET)).await?.body;
            Ok::<_, Error>(state.text("/registrationState").eq_ignore_ascii_case("Registered"))
        };
        let register = async {
            if !is_registered().await? {
                self.persist(&request(Method::POST).below(["register"])).await?;
                let mut polling = Polling::new(self.pace());
                while !is_registered().await? {
                    polling.pause().await;
                }
            }
            Ok(())
        };
        self.registrations.done.get(&(about.subscription().into(), namespace.into()), Box::pin(register)).await
    }
}
