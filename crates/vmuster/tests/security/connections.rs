//! Each client against a server that is untrusted, behind a proxy, or hostile.

use anyhow::Result;

use super::gateway::{Gateway, Manner, QUOTE};
use super::sweep::Sweep;
use super::{doctor, user_behind};
use crate::support::assert_mentions;

// The last two are text in the login, and in the requests after it.
cases!(a_client_keeps_its_credentials_for_its_own_verified_server:
    vcd("vcd", "vcd", "post /", "bearer "),
    vra7("vra7", "vra7", "post /", "bearer "),
    vra8("vra8", "vra", "post /", "bearer "),
    arm("azure", "azure", "post /", "bearer "),
    classic("azure", "azure-classic", "get /", "get /"),
);
fn a_client_keeps_its_credentials_for_its_own_verified_server(
    cloud: &'static str,
    name: &str,
    login: &'static str,
    later: &'static str,
) -> Result<()> {
    let gateway = Gateway::to(cloud, |options| options)?;
    let mut user = user_behind(&gateway)?;
    let sweep = Sweep::of(&user.path(""), &gateway);
    let failure = |manner| sweep.failure(gateway.behaving(manner, || doctor(&user, name))?);

    sweep.success(doctor(&user, name)?)?;
    failure(Manner::Redirecting(login))?;
    failure(Manner::Redirecting(later))?;
    failure(Manner::Quoting(login))?;
    assert_mentions(&failure(Manner::Quoting(later))?, &[QUOTE]);
    assert_mentions(&failure(Manner::Heading(later, "content-length: 134217729"))?, &["limit of 128 MiB"]);
    assert_mentions(&failure(Manner::Heading(later, "content-encoding: gzip"))?, &["compressed"]);
    // Only Resource Manager's links are followed at all.
    let relinked = gateway.behaving(Manner::Relinking, || doctor(&user, name))?;
    assert_eq!(relinked.stdout.contains("where credentials are not sent"), name == "azure", "{relinked}");
    assert_eq!(relinked.status.success(), name != "azure", "{relinked}");

    // The simulator's own certificate is not the gateway's.
    let requests = gateway.state().requests;
    user.variables.insert("NO_PROXY".into(), "127.0.0.1".into());
    assert_mentions(&sweep.failure(doctor(&user, name)?)?, &["certificate"]);
    user.variables.insert("SSL_CERT_FILE".into(), gateway.cloud.env()["SSL_CERT_FILE"].clone());
    sweep.success(doctor(&user, name)?)?;
    user.variables.remove("NO_PROXY");
    assert_mentions(&sweep.failure(doctor(&user, name)?)?, &["certificate"]);
    assert_eq!(gateway.state().requests, requests);

    sweep.assert_clean();
    Ok(())
}

#[test]
fn the_other_azure_logins_go_through_the_proxy_and_follow_no_redirect() -> Result<()> {
    let gateway = Gateway::to("azure", |options| options)?;
    let known = |name: &str| gateway.cloud.env()[&format!("VMUSTER_SIM_{name}")].clone();
    let request = |service: &str| {
        let (url, token) = (known(&format!("{service}_URL")), known(&format!("{service}_TOKEN")));
        vec![("ARM_USE_OIDC", "true".into()), ("ARM_OIDC_REQUEST_URL", url), ("ARM_OIDC_REQUEST_TOKEN", token)]
    };
    let connection = ("ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", known("SERVICE_CONNECTION_ID"));
    for (variables, first) in [
        (vec![("ARM_USE_OIDC", "true".into()), ("ARM_OIDC_TOKEN", known("OIDC_TOKEN"))], "client_assertion"),
        (request("GITHUB"), "audience="),
        ([request("PIPELINES"), vec![connection]].concat(), "serviceconnectionid="),
        (vec![("ARM_USE_MSI", "true".into())], "/metadata/identity"),
    ] {
        let mut user = user_behind(&gateway)?;
        user.variables.remove("ARM_CLIENT_SECRET");
        user.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value)));
        let sweep = Sweep::of(&user.path(""), &gateway);

        sweep.success(doctor(&user, "azure")?)?;
        for manner in [Manner::Redirecting(first), Manner::Quoting(first)] {
            sweep.failure(gateway.behaving(manner, || doctor(&user, "azure"))?)?;
        }
        sweep.assert_clean();
    }
    Ok(())
}
