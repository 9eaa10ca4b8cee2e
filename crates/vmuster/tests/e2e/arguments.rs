//! What a configuration may say: each argument works, or is refused by name.

use anyhow::Result;
use serde_json::json;
use vmuster_testkit::Tool;
use vmuster_testkit::simulator::Power;
use vmuster_testkit::vcd::{self, Session, vapp_with};

use crate::support::{Scene, assert_mentions, instant};

const WEB: &str = "vcd_vapp_vm.web";

#[test]
fn the_common_arguments_take_effect() -> Result<()> {
    let mut scene = Scene::under(Tool::TERRAFORM, &instant())?;

    scene.apply(&vcd::common_arguments(&scene.cloud)?)?;

    let vapp = &scene.cloud.groups()?[0];
    assert_eq!((&*vapp.vdc, &*vapp.description), ("lab-vdc-2", "Everything at once"));
    assert_eq!(scene.vms_that_are(Power::Off)?, ["stopped"]);

    let full = scene.cloud.vm("full")?;
    assert_eq!((full.power, full.cores), (Power::On, 2));
    assert_eq!(full.description, "A VM with many settings");
    assert_eq!(full.computer_name, "full-01");
    assert_eq!(full.customization["admin_password"], "correct horse");
    assert_eq!(full.customization["admin_auto_logon_count"], 2);
    assert_eq!(full.customization["customization_script"], "#!/bin/sh\necho '<ready & waiting>'\n");
    let nics: Vec<_> = (full.nics.iter()).map(|nic| (&*nic.network, &*nic.mode, nic.connected, nic.primary)).collect();
    assert_eq!(
        nics,
        [
            ("lab-net", "POOL", true, false),
            ("lab-net-2", "MANUAL", true, true),
            ("lab-net", "DHCP", false, false),
            ("none", "NONE", false, false),
        ]
    );
    assert_eq!(full.nics[1].ip.as_deref(), Some("10.1.0.77"));
    assert_eq!(full.nics[1].adapter, "E1000E");

    scene.check_settled()?;
    scene.destroy().map(drop)
}

#[test]
fn unset_sizes_come_from_the_named_vm_of_the_template() -> Result<()> {
    let world = r#"
        [[catalog]]
        name = "shared-catalog"
        [[catalog.template]]
        name = "linux"
        vm = [{ name = "small", cpus = 1 }, { name = "large", cpus = 6, memory = 6144 }]
    "#;
    let mut scene = Scene::on(&instant().world(world))?;
    let arguments = json!({"vm_name_in_template": "large", "cpus": null, "memory": null});

    scene.apply(&vapp_with(&["web"]).with(WEB, arguments))?;

    let (web, state) = (scene.cloud.vm("web")?, scene.workspace.state()?);
    assert_eq!((web.cpus, web.memory), (6, 6144));
    assert_eq!(state[WEB]["cpus"], 6);
    assert_eq!(state[WEB]["memory"], 6144);
    scene.check_settled()
}

#[test]
fn a_eula_is_never_accepted_for_a_vm_that_declines_it() -> Result<()> {
    let world = r#"
        [[catalog]]
        name = "shared-catalog"
        template = [{ name = "linux", eula = "Be good." }]
    "#;
    let mut scene = Scene::on(&instant().world(world))?;
    let config = vapp_with(&["db", "web"]).with(WEB, json!({"accept_all_eulas": false}));
    scene.workspace.configure(&config)?;

    let error = scene.workspace.try_apply()?.only_error()?;

    assert_eq!(error.address.as_deref(), Some(WEB));
    assert_mentions(&error, &["EULA"]);
    assert_eq!(scene.vms_that_are(Power::On)?, ["db"]);
    scene.check_all_recorded()
}

#[test]
fn a_name_full_of_special_characters_round_trips() -> Result<()> {
    const NAME: &str = "R&D <é>, (1);*";
    let named = json!({"name": NAME, "description": NAME});
    let config = vapp_with(&["web"])
        .with("vcd_vapp.lab", named.clone())
        .with(WEB, named)
        .with_each(&json!({"org": "lab", "vdc": "lab-vdc"}));
    // A query would take the `*` as a wildcard, and find this one too.
    let lookalike = json!({"name": "R&D <é>, (1);2"});
    let mut scene = Scene::applied(&vapp_with(&[]).with("vcd_vapp.lookalike", lookalike.clone()))?;

    scene.apply(&config.with("vcd_vapp.lookalike", lookalike))?;

    let vm = scene.cloud.vm(NAME)?;
    assert_eq!((&*vm.group, &*vm.description, vm.power), (NAME, NAME, Power::On));
    scene.check_settled()?;

    scene.workspace.run(&["state", "rm", WEB])?.success()?;
    scene.workspace.import(WEB, &format!("lab.lab-vdc.{NAME}.{NAME}"))?;
    scene.check_settled()?;
    scene.destroy().map(drop)
}

#[test]
fn a_size_that_the_sizing_policy_contradicts_is_refused() -> Result<()> {
    let mut scene = Scene::new()?;
    let small = Session::log_in(&scene.cloud)?.policy_id("small")?;
    let config = vapp_with(&["web"]).with(WEB, json!({"sizing_policy_id": small, "cpus": null}));

    assert_mentions(&scene.refusal(&config)?, &["policy"]);

    scene.apply(&config.with(WEB, json!({"memory": null})))?;
    let web = scene.cloud.vm("web")?;
    assert_eq!((web.cpus, web.memory), (1, 512));
    scene.check_settled()
}

#[test]
fn shares_need_a_custom_priority() -> Result<()> {
    let config = vapp_with(&["web"]).with(WEB, json!({"cpu_priority": "HIGH", "cpu_shares": 1500}));
    assert_mentions(&Scene::new()?.refusal(&config)?, &["cpu_shares", "CUSTOM"]);
    Ok(())
}

#[test]
fn customization_cannot_be_forced_on_a_vm_that_stays_off() -> Result<()> {
    let config = vapp_with(&["web"]).with(WEB, json!({"power_on": false, "customization": [{"force": true}]}));
    assert_mentions(&Scene::new()?.refusal(&config)?, &["force", "power_on"]);
    Ok(())
}

#[test]
fn an_unknown_argument_that_turns_out_null_is_not_refused() -> Result<()> {
    let null_later = "${vcd_vapp.lab.id == \"\" ? \"1\" : null}";
    let arguments = json!({"cpu_priority": "HIGH", "cpu_shares": null_later});
    let scene = Scene::applied(&vapp_with(&["web"]).with(WEB, arguments))?;
    assert_eq!(scene.workspace.state()?[WEB]["cpu_priority"], "HIGH");
    scene.check_settled()
}

under_both_engines!(an_error_points_at_its_argument);
fn an_error_points_at_its_argument(engine: Tool) -> Result<()> {
    let mut scene = Scene::under(engine, &instant())?;
    scene.workspace.configure(&vapp_with(&["web"]).with(WEB, json!({"memory": 1023})))?;

    let error = scene.workspace.try_apply()?.only_error()?;

    assert_mentions(&error, &["multiple of 4"]);
    assert_mentions(&error.source_line(), &["memory"]);
    assert!(scene.cloud.is_empty()?);
    Ok(())
}
