//! Outside a rehearsal, each form of the management certificate logs in, and only the login in use is needed.

use super::*;

/// A workspace that knows the simulator only as a server on this machine.
fn outside_a_rehearsal(api: Api, unset: &str) -> Result<(Scene, Config)> {
    let mut scene = scene()?;
    for name in scene.cloud.env().keys().filter(|name| name.starts_with("VMUSTER_SIM") || name.starts_with(unset)) {
        scene.workspace.unset_env(name);
    }
    Ok((scene, api.base().without(NETWORK)))
}

#[test]
fn every_form_of_the_certificate_serves_with_no_login_to_resource_manager() -> Result<()> {
    let (mut scene, config) = outside_a_rehearsal(Api::Classic, "ARM_")?;
    scene.apply(&config)?;
    scene.workspace.unset_env("AZURE_PUBLISH_SETTINGS");
    let env = scene.cloud.env().clone();
    let (url, id, second) =
        (&env["AZURE_MANAGEMENT_URL"], &env["AZURE_SUBSCRIPTION_ID"], &env["AZURE_PUBLISH_SETTINGS"]);
    let pkcs12 = second.split("ManagementCertificate=\"").nth(1).and_then(|rest| rest.split('"').next()).unwrap();
    let first = format!(
        "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?>\r\n<PublishData>\r\n<PublishProfile Url=\"{url}/\"\r\n\
         ManagementCertificate=\"{}\r\n{}\">\r\n<Subscription Id=\"other\"/>\r\n<Subscription Id=\"{id}\"/>\r\n\
         </PublishProfile>\r\n</PublishData>\r\n",
        &pkcs12[..50],
        &pkcs12[50..]
    );
    fs_err::write(scene.workspace.path().join("first.publishsettings"), first)?;
    let pem = format!("\u{feff}{}", env["VMUSTER_SIM_MANAGEMENT_CERTIFICATE"].replace('\n', "\r\n"));
    for login in [
        json!({"publish_settings": "${file(\"first.publishsettings\")}"}),
        json!({"settings_file": "first.publishsettings"}),
        json!({"settings_file": second}),
        json!({"certificate": pem, "subscription_id": id}),
    ] {
        scene.workspace.configure(&config.clone().with_provider("azure", login))?;
        scene.workspace.check_plan_is_empty()?;
    }

    let elsewhere = scene_under(Tool::OPENTOFU, &instant())?.cloud.env()["VMUSTER_SIM_MANAGEMENT_CERTIFICATE"].clone();
    assert_mentions(
        &scene.refusal(&config.clone().with_provider("azure", json!({"certificate": elsewhere})))?,
        &["403"],
    );
    assert_mentions(&scene.refusal(&config)?, &["needs `publish_settings`"]);
    assert_eq!(scene.workspace.state()?.addresses(), [SERVICE]);
    Ok(())
}

#[test]
fn resource_manager_needs_no_certificate() -> Result<()> {
    let (mut scene, config) = outside_a_rehearsal(Api::Manager, "AZURE_")?;
    scene.apply(&config)?;
    assert_eq!(scene.cloud.azure_resources()?[0]["name"], "lab");
    Ok(())
}
