//! When an apply waits for an address, and what it does with it.

use anyhow::Result;
use serde_json::{Value, json};
use vmuster_testkit::{Config, Tool, wait_for};

use crate::scene::{Kind, MANUAL_COLLECTION, on_both_versions, with_each_provider};
use crate::support::{Scene, assert_mentions};

/// Returns once a provider that is waiting has polled a few more times.
pub(crate) fn wait_for_more_looks(scene: &Scene) -> Result<()> {
    let enough = scene.cloud.stats()?.requests + 12;
    wait_for("more polls", || Ok((scene.cloud.stats()?.requests >= enough).then_some(())))
}

fn with_dependant(kind: Kind, config: Config) -> Config {
    config.with("terraform_data.dependant", json!({"input": format!("${{{}.ip_address}}", kind.address())}))
}

fn world(server: &str, components: &[(&str, &str)]) -> String {
    let component = |(name, settings): &(&str, &str)| format!("[[item.component]]\nname = \"{name}\"\n{settings}\n");
    format!("{server}[[item]]\nname = \"Odd\"\n{}", components.iter().map(component).collect::<String>())
}

fn column(deployment: &Value, field: &str) -> Value {
    deployment["machines"].as_array().into_iter().flatten().map(|machine| machine[field].clone()).collect()
}

with_each_provider!(every_machine_of_every_component_is_waited_for_beyond_the_requests_own_limit);
fn every_machine_of_every_component_is_waited_for_beyond_the_requests_own_limit(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(MANUAL_COLLECTION)?;
    let limit = if kind == Kind::V8 { json!({"timeouts": {"create": "1m"}}) } else { json!({"wait_timeout": 1}) };
    let config = kind.three_tier(2, 1).with_each(&limit).with_each(&json!({"address_timeout": 100_000_000}));
    scene.workspace.configure(&with_dependant(kind, config))?;

    let apply = scene.workspace.start_apply()?;
    wait_for("machines", || Ok((!scene.cloud.vra_machines()?.is_empty()).then_some(())))?;
    wait_for_more_looks(&scene)?;
    scene.cloud.collect()?;
    apply.wait()?.success()?;

    let state = scene.workspace.state()?;
    let deployment = &state[kind.address()];
    assert_eq!(column(deployment, "component"), json!(["app", "db", "web", "web"]));
    assert_eq!(column(deployment, "power"), json!(["on", "on", "on", "on"]));
    assert_eq!(column(deployment, "ip_address"), deployment["ip_addresses"]);
    assert_eq!(state["terraform_data.dependant"]["output"]["value"], deployment["ip_addresses"][0]);
    scene.check_in_step()
}

on_both_versions!(what_cannot_gain_from_a_wait_needs_no_data_collection);
fn what_cannot_gain_from_a_wait_needs_no_data_collection(kind: Kind) -> Result<()> {
    let components =
        [("a-off", "power = \"off\""), ("b-no-nic", "nics = []"), ("c-two", "nics = [\"static\", \"static\"]")];
    let mut scene =
        kind.scene(&world(&format!("{MANUAL_COLLECTION}[vra8]\nstatic_address_late = true\n"), &components))?;
    scene.apply(&kind.config("Odd", json!({})))?;

    let deployment = scene.deployment()?;
    let two = scene.cloud.vra_machines()?.into_iter().find(|it| it.component == "c-two").expect("a machine").ips;
    assert_eq!(column(&deployment, "power"), json!(["off", "on", "on"]));
    assert_eq!((&deployment["ip_addresses"], &deployment["power_state"]), (&json!([two[0]]), &json!("mixed")));
    assert_eq!(deployment["machines"][2]["addresses"].as_array().expect("addresses")[..2], two[..]);
    scene.workspace.check_plan_is_empty()
}

on_both_versions!(a_link_local_address_does_not_end_the_wait);
fn a_link_local_address_does_not_end_the_wait(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(&world(MANUAL_COLLECTION, &[("slow", "nics = [\"link-local-first\"]")]))?;
    scene.apply(&kind.config("Odd", json!({"address_timeout": 0})))?;
    scene.cloud.collect()?;
    let error = scene.refusal(&kind.config("Odd", json!({})))?;
    assert_mentions(&error, &["no routable address"]);
    assert!(!error.detail.contains("untaint"));
    assert_mentions(&scene.deployment()?["ip_address"], &["169.254."]);

    scene.cloud.collect()?;
    assert!(!scene.workspace.refresh()?[kind.address()]["ip_address"].to_string().contains("169.254."));
    scene.workspace.check_plan_is_empty()
}

cases!(running_out_of_time_starves_no_dependant_and_untaint_keeps_the_deployment:
    vra7_legacy(Kind::Map, Tool::OPENTOFU),
    vra8(Kind::V8, Tool::TERRAFORM),
);
fn running_out_of_time_starves_no_dependant_and_untaint_keeps_the_deployment(kind: Kind, tool: Tool) -> Result<()> {
    let mut scene = kind.scene_on(tool, &kind.options(MANUAL_COLLECTION))?;
    let config = with_dependant(kind, kind.config("CentOS-dhcp", json!({})));
    let error = scene.refusal(&config)?;
    assert_mentions(
        &error,
        &[&scene.cloud.vra_machines()?[0].name, "address_timeout", "tofu untaint", "terraform untaint"],
    );
    assert_eq!(scene.workspace.state()?.tainted, [kind.address()]);

    scene.workspace.run(&["untaint", kind.address()])?.success()?;
    assert_mentions(&scene.refusal(&config)?, &["no routable address"]);
    assert_eq!(scene.workspace.state()?.addresses(), [kind.address()]);

    scene.cloud.collect()?;
    assert!(scene.change(&config)?.is_empty());
    assert_eq!(
        scene.workspace.state()?["terraform_data.dependant"]["output"]["value"],
        scene.cloud.vra_machines()?[0].ips[0]
    );
    Ok(())
}

with_each_provider!(with_the_wait_off_a_refresh_fills_in_and_follows_the_address);
fn with_the_wait_off_a_refresh_fills_in_and_follows_the_address(kind: Kind) -> Result<()> {
    let mut scene = kind.scene(MANUAL_COLLECTION)?;
    scene.apply(&kind.config("CentOS-dhcp", json!({"address_timeout": 0})))?;
    assert_eq!(scene.deployment()?["ip_address"], "");

    let machine = scene.cloud.vra_machines()?.remove(0);
    if kind == Kind::Map {
        scene.workspace.check_plan_is_empty()?;
    }
    for address in [machine.ips[0].as_str(), "10.0.150.7"] {
        if address != machine.ips[0] {
            scene.cloud.patch_vm(&machine.name, &json!({"ip": address}))?;
        }
        scene.cloud.collect()?;
        let found = &scene.workspace.refresh()?[kind.address()];
        let in_its_form = match kind {
            Kind::Blocks => &found["resource_configuration"][0]["instances"][0]["ip_address"],
            Kind::Map => &found["resource_configuration"]["CentosOS.ip_address"],
            Kind::V8 => &found["ip_addresses"][0],
        };
        assert_eq!([&found["ip_address"], in_its_form], [address, address]);
    }
    scene.check_in_step()
}

#[test]
fn the_default_limit_outlasts_a_data_collection() -> Result<()> {
    let mut scene = Kind::Map.scene_on(Tool::OPENTOFU, &Kind::Map.options("").speed(500))?;
    scene.change(&Kind::Map.config("CentOS-dhcp", json!({}))).map(drop)
}
