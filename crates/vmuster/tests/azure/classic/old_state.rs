//! The old provider's state opens, and is never replaced for want of the flag.

use super::*;

under_both_engines!(the_flat_state_of_the_old_provider_opens);
fn the_flat_state_of_the_old_provider_opens(engine: Tool) -> Result<()> {
    let mut scene = scene_under(engine, &instant())?;
    let own = json!({"custom_data": "abc", "endpoint": [endpoint("ssh", 2222, 22)]});
    let config = Api::Classic.pair().without(DB).with(WEB, own);
    scene.apply(&config)?;

    let flat = |address: &str, attributes: Value| {
        let (kind, name) = address.split_once('.').unwrap();
        let attributes = merged(attributes, json!({"id": name, "name": name, "location": "West Europe"}));
        json!({
            "mode": "managed", "type": kind, "name": name, "provider": "provider[\"localhost/vmuster/azure\"]",
            "instances": [{"schema_version": 0, "attributes_flat": attributes}],
        })
    };
    let service = json!({"ephemeral_contents": "false", "label": "Made by Terraform.", "description": ""});
    let network = json!({
        "address_space.#": "1", "address_space.0": "10.1.0.0/16", "subnet.#": "1", "subnet.1787288781.name": "apps",
        "subnet.1787288781.address_prefix": "10.1.1.0/24", "subnet.1787288781.security_group": "",
    });
    let instance = json!({
        "automatic_updates": "false", "custom_data": "a9993e364706816aba3e25717850c26c9cd0d89d", "endpoint.#": "1",
        "endpoint.2462817782.name": "ssh", "endpoint.2462817782.private_port": "22",
        "endpoint.2462817782.protocol": "tcp", "endpoint.2462817782.public_port": "2222", "hosted_service_name": "lab",
        "image": "Ubuntu Server 14.04 LTS", "ip_address": "10.1.1.4", "password": PASSWORD, "reverse_dns": "",
        "security_group": "", "size": "Small", "storage_service_name": "disks", "subnet": "apps", "username": "ops",
        "virtual_network": "net",
    });
    let resources = [flat(SERVICE, service), flat(NETWORK, network), flat(WEB, instance)];
    let state =
        json!({"version": 4, "terraform_version": "0.12.0", "serial": 9, "lineage": "old", "resources": resources});
    fs_err::write(scene.workspace.state_file(), state.to_string())?;

    for address in [SERVICE, NETWORK, WEB] {
        let error = scene.refusal(&config.clone().with(address, json!({"use_asm_api": null})))?;
        assert_mentions(&error, &["add this line", "\n  use_asm_api = true\n"]);
    }
    scene.workspace.configure(&config.clone().without(WEB).with(SERVICE, json!({"use_asm_api": false})))?;
    assert!(scene.workspace.plan()?.actions().contains(&format!("delete+create {SERVICE}")));
    scene.workspace.configure(&config)?;
    scene.workspace.check_plan_is_empty()?;
    destroy(&scene)
}
