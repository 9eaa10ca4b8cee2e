//! The official provider must get in by each of the simulator's logins.

use anyhow::Result;
use vmuster_testkit::simulator::Options;
use vmuster_testkit::{Provider, azure};

use crate::rig::Rig;
use crate::verdict::{Verdict, none_of};

const PASSWORD: &str = "simulated";

pub(super) fn check(rig: &Rig, official: &Provider, subject: &str) -> Result<Vec<Verdict>> {
    let (simulator, mut workspace) = rig.cloud(&Options::new("azure"), official)?;
    workspace.configure(&azure::group())?;
    // From now on a plan has something to read, so it needs a token that works.
    workspace.apply()?;
    fs_err::write(workspace.path().join("lab.pfx"), simulator.new_certificate(PASSWORD)?)?;
    let given = |name: &str| simulator.env()[&format!("VMUSTER_SIM_{name}")].clone();
    let by_oidc = || ("ARM_USE_OIDC", "true".to_owned());
    let logins = [
        (
            "certificate",
            vec![
                ("ARM_CLIENT_CERTIFICATE_PATH", "lab.pfx".to_owned()),
                ("ARM_CLIENT_CERTIFICATE_PASSWORD", PASSWORD.to_owned()),
            ],
        ),
        ("federated token", vec![by_oidc(), ("ARM_OIDC_TOKEN", given("OIDC_TOKEN"))]),
        (
            "GitHub",
            vec![
                by_oidc(),
                ("ACTIONS_ID_TOKEN_REQUEST_URL", given("GITHUB_URL")),
                ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", given("GITHUB_TOKEN")),
            ],
        ),
        (
            "Pipelines",
            vec![
                by_oidc(),
                ("SYSTEM_OIDCREQUESTURI", given("PIPELINES_URL")),
                ("SYSTEM_ACCESSTOKEN", given("PIPELINES_TOKEN")),
                ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", given("SERVICE_CONNECTION_ID")),
            ],
        ),
        // The simulator's environment has the loopback endpoint.
        ("managed identity", vec![("ARM_USE_MSI", "true".to_owned())]),
    ];

    let mut findings = Vec::new();
    for (login, variables) in logins {
        workspace.connect(&simulator);
        workspace.unset_env("ARM_CLIENT_SECRET");
        for (name, value) in &variables {
            workspace.set_env(name, value);
        }
        findings.extend(workspace.check_plan_is_empty().err().map(|error| format!("{login}: {error:#}")));
        for (name, _) in variables {
            workspace.unset_env(name);
        }
    }
    Ok(vec![none_of(&findings, subject.to_owned(), "each of five logins works")])
}
