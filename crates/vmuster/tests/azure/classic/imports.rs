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

    // From then on, what the import could not read counts.
    scene.workspace.configure(&config.with(BOX, json!({"custom_data": "#!/bin/sh"})))?;
    assert_eq!(scene.workspace.plan()?.actions(), [format!("delete+create {BOX}")]);
    destroy(&scene)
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
