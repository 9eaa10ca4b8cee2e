//! What only has the same name is left alone, and the error's `import` block takes it over as it is.

use std::collections::BTreeMap;

use super::*;

const BOX: &str = "azure_instance.box";

cases!(a_runner_with_no_journal_is_told_what_to_import: classic(Api::Classic), manager(Api::Manager));
fn a_runner_with_no_journal_is_told_what_to_import(api: Api) -> Result<()> {
    let mut scene = scene()?;
    let own = json!({"custom_data": "#!/bin/sh", "endpoint": [endpoint("ssh", 22, 22)]});
    let config = (api.pair().without(DB).with(WEB, own)).with(BOX, api.instance("box", json!({})));
    scene.apply(&config)?;
    let (made, before) = (scene.workspace.state()?, scene.cloud.condition()?);

    // With no references between them, each resource is tried.
    let unlinked = config.clone().with(WEB, json!({"hosted_service_name": "lab", "virtual_network": "net"}));
    scene.workspace = workspace(Tool::OPENTOFU, &scene.cloud)?;
    scene.workspace.configure(&unlinked)?;
    let mut imports = BTreeMap::new();
    for error in scene.workspace.try_apply()?.errors()? {
        assert_mentions(&error, &["exists already", "left alone", "  import {\n    to = azure_"]);
        imports.insert(error.address.clone().unwrap(), error.detail.split('"').nth(1).unwrap().to_owned());
    }
    let api_of = if api == Api::Classic { "classic:" } else { "" };
    assert!(imports.values().eq(&["lab", "box", "lab/web", "net"].map(|id| format!("{api_of}{id}"))), "{imports:?}");

    let requests = scene.apply(&config.clone().with_imports(imports))?;
    assert_eq!(requests.count(&["PUT "]) + requests.count(&["PATCH "]) + requests.count(&["DELETE "]), 0);
    assert_eq!(scene.cloud.condition()?, before);
    let state = scene.workspace.state()?;
    for (address, name) in [WEB, BOX]
        .into_iter()
        .flat_map(|it| ["image", "ip_address", "has_dedicated_service", "arm_resources"].map(|name| (it, name)))
    {
        assert_eq!(state[address][name], made[address][name], "{name} of {address}");
    }

    assert_eq!([&state[WEB]["password"], &state[WEB]["custom_data"]], ["ignored-as-imported"; 2]);
    assert_eq!(state[WEB]["username"], if api == Api::Classic { "ignored-as-imported" } else { "ops" });
    scene.workspace.check_plan_is_empty()?;

    // From then on, what the import could not read counts.
    let changed = config.with(BOX, json!({"custom_data": "#!/bin/sh"})).with(WEB, json!({"password": "Another-one-2"}));
    scene.workspace.configure(&changed)?;
    assert_eq!(scene.workspace.plan()?.actions(), [BOX, WEB].map(|it| format!("delete+create {it}")));
    scene.workspace.apply()?;
    assert_eq!(scene.workspace.state()?[WEB]["password"], "Another-one-2");
    destroy(&scene)
}

cases!(what_an_imported_vm_contradicts_is_refused_by_name: classic(Api::Classic), manager(Api::Manager));
fn what_an_imported_vm_contradicts_is_refused_by_name(api: Api) -> Result<()> {
    let (id, right, wrong) = match api {
        Api::Classic => (
            "classic:web",
            json!({"image": "Windows Server 2012 R2 Datacenter", "time_zone": "UTC", "automatic_updates": true}),
            json!({
                "image": "Ubuntu Server 14.04 LTS", "storage_service_name": "other", "description": "other",
                "size": "Large",
            }),
        ),
        Api::Manager => (
            "web",
            json!({"password": null, "ssh_public_key": vmuster_testkit::azure::SSH_KEY}),
            json!({
                "image": "Acme:box:1:latest", "username": "them", "password": PASSWORD, "virtual_network": "net",
                "ssh_public_key": "ssh-rsa AAAA", "time_zone": "UTC", "automatic_updates": true, "size": "Standard_B2s",
            }),
        ),
    };
    let (mut scene, config) = (scene()?, api.lone().with(WEB, right));
    scene.apply(&config)?;
    let (before, config) = (scene.cloud.condition()?, config.with_imports([(WEB.into(), id.into())]));
    scene.workspace = workspace(Tool::OPENTOFU, &scene.cloud)?;

    let error = scene.refusal(&config.clone().with(WEB, wrong.clone()))?;
    for name in wrong.as_object().unwrap().keys() {
        assert_eq!(error.detail.contains(&format!("`{name}`")), name != "size", "{name}: {error}");
    }
    scene.apply(&config)?;
    assert_eq!(scene.cloud.condition()?, before);
    assert_ne!(scene.workspace.state()?[WEB]["automatic_updates"], true);
    scene.workspace.check_plan_is_empty()
}

#[test]
fn an_image_that_azure_does_not_name_is_not_claimed() -> Result<()> {
    let (mut scene, config) = (scene()?, Api::Classic.lone().with(WEB, json!({"image": "Lab Appliance"})));
    scene.apply(&config)?;
    scene.workspace = workspace(Tool::OPENTOFU, &scene.cloud)?;
    scene.workspace.configure(&config.with_imports([(WEB.into(), "classic:web".into())]))?;
    assert!(!scene.workspace.try_apply()?.success()?.warnings_about("`image`").is_empty());
    assert_eq!(scene.workspace.state()?[WEB]["image"], "ignored-as-imported");
    scene.workspace.check_plan_is_empty()
}

#[test]
fn a_bad_import_names_its_cause() -> Result<()> {
    let world = "[[groups]]\nname = 'lab'\n[[groups.networks]]\nname = 'net'\naddress_space = ['10.0.0.0/16']\n\
                 subnets = [{name = 'a', prefixes = ['10.0.0.0/24'], vms = 1}]";
    let mut scene = scene_under(Tool::OPENTOFU, &instant().world(world))?;
    let cases =
        [("a/b/c", "[classic:][HOSTED_SERVICE/]NAME"), ("classic:lab/a-1", "No object has"), ("lab/a-1", "a-1-nic")];
    let address = |place| format!("azure_instance.it{place}");
    let config = (0..cases.len())
        .fold(Config::default(), |all, place| all.with(&address(place), Api::Manager.instance("a-1", json!({}))));
    scene.workspace.configure(
        &config.with_imports(cases.iter().enumerate().map(|(place, case)| (address(place), case.0.into()))),
    )?;
    let errors = scene.workspace.try_plan()?.errors()?;
    for (id, words) in cases {
        assert!(errors.iter().any(|error| error.detail.contains(words)), "{id}: {errors:#?}");
    }
    Ok(())
}
