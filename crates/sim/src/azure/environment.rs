//! The variables that point Azure's clients at the simulator.

use super::Azure;
use super::id::SUBSCRIPTION;
use super::login::{CLIENT, SERVICE_CONNECTION, TENANT};
use crate::environment::Environment;

/// Other ways to log in, and other clouds.
const REMOVED: [&str; 21] = [
    "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
    "ARM_AUXILIARY_TENANT_IDS",
    "ARM_CLIENT_CERTIFICATE",
    "ARM_CLIENT_CERTIFICATE_PASSWORD",
    "ARM_CLIENT_CERTIFICATE_PATH",
    "ARM_CLIENT_ID_FILE_PATH",
    "ARM_CLIENT_SECRET_FILE_PATH",
    "ARM_ENVIRONMENT",
    "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
    "ARM_OIDC_REQUEST_TOKEN",
    "ARM_OIDC_REQUEST_URL",
    "ARM_OIDC_TOKEN",
    "ARM_OIDC_TOKEN_FILE_PATH",
    "ARM_USE_AKS_WORKLOAD_IDENTITY",
    "AZURE_CERTIFICATE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_CLIENT_ID",
    "AZURE_CLIENT_SECRET",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_SETTINGS_FILE",
    "AZURE_TENANT_ID",
];

pub(super) fn environment(azure: &Azure) -> Environment {
    let Azure { url, credentials, .. } = azure;
    let mut environment = Environment { removed: &REMOVED, ..Environment::default() };
    for (name, value) in [
        ("ARM_METADATA_HOSTNAME", azure.host()),
        ("ARM_SUBSCRIPTION_ID", SUBSCRIPTION),
        ("ARM_TENANT_ID", TENANT),
        ("ARM_CLIENT_ID", CLIENT),
        ("ARM_CLIENT_SECRET", &credentials.secret),
        ("ARM_USE_CLI", "false"),
        ("ARM_USE_MSI", "false"),
        ("ARM_USE_OIDC", "false"),
        // In case a provider block turns managed identity on.
        ("ARM_MSI_ENDPOINT", &format!("{url}/metadata/identity/oauth2/token")),
        // Microsoft's azapi provider reads these in place of the metadata.
        ("ARM_ACTIVE_DIRECTORY_AUTHORITY_HOST", url),
        ("ARM_RESOURCE_MANAGER_ENDPOINT", url),
        ("ARM_RESOURCE_MANAGER_AUDIENCE", url),
        ("ARM_DISABLE_INSTANCE_DISCOVERY", "true"),
        ("AZURE_MANAGEMENT_URL", url),
        ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION),
        ("AZURE_PUBLISH_SETTINGS", &azure.classic.certificate.publish_settings(url)),
    ] {
        environment.set(name, value);
    }
    environment.unexported = vec![
        ("VMUSTER_SIM_ACCESS_TOKEN", azure.access_token.clone()),
        ("VMUSTER_SIM_MANAGEMENT_CERTIFICATE", azure.classic.certificate.pem.clone()),
        ("VMUSTER_SIM_OIDC_TOKEN", credentials.federated.clone()),
        ("VMUSTER_SIM_GITHUB_URL", format!("{url}/github/idtoken?api-version=2.0")),
        ("VMUSTER_SIM_GITHUB_TOKEN", credentials.job_token.clone()),
        ("VMUSTER_SIM_PIPELINES_URL", format!("{url}/pipelines/oidctoken")),
        ("VMUSTER_SIM_PIPELINES_TOKEN", credentials.job_token.clone()),
        ("VMUSTER_SIM_SERVICE_CONNECTION_ID", SERVICE_CONNECTION.into()),
    ];
    environment
}
