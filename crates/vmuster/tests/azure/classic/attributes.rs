//! Each argument reaches the cloud, and those that can change do so in place.

use vmuster_testkit::azure::SSH_KEY;

use super::*;

const THUMBPRINT: &str = "0123456789ABCDEF0123456789ABCDEF01234567";

fn changes_in_place(scene: &mut Scene, config: &Config) -> Result<()> {
    scene.workspace.configure(config)?;
    let actions = scene.workspace.plan()?.actions();
    assert!(actions.iter().all(|action| action.starts_with("update ")), "{actions:?}");
    scene.workspace.apply()?;
    scene.workspace.check_plan_is_empty()
}

#[test]
fn on_service_management() -> Result<()> {
    let (api, mut scene) = (Api::Classic, scene()?);
    let subnet = |name, prefix, group| json!({"name": name, "address_prefix": prefix, "security_group": group});
    let windows = json!({
        "image": "Windows Server 2012 R2 Datacenter", "time_zone": "UTC", "automatic_updates": true,
        "domain_name": "corp.example", "domain_username": "joiner", "domain_password": PASSWORD, "domain_ou": "OU=a&b",
    });
    let linux = json!({
        "password": null, "ssh_key_thumbprint": THUMBPRINT, "custom_data": "#!/bin/sh", "description": "front <end>",
        "endpoint": [endpoint("ssh", 2222, 22)], "security_group": "guard",
    });
    let appliance = json!({"image": "Lab Appliance", "description": "boxed", "reverse_dns": "box.example."});
    let odd = json!({"address_space": ["10.9.0.0/16"], "subnet": [subnet("a b?#", "10.9.0.0/24", "guard")]});
    let config = (api.pair().with(DB, windows).with(WEB, linux))
        .with("azure_instance.box", api.instance("box", appliance))
        .with("azure_virtual_network.odd", api.resource("\"a\" & <b>", odd))
        .with(SERVICE, json!({"label": "Läb", "description": "two\nlines", "reverse_dns_fqdn": "a.example."}))
        .with(NETWORK, json!({"dns_servers_names": ["lab-dns"], "subnet": [subnet("apps", "10.1.1.0/24", "guard")]}));
    scene.apply(&config)?;
    scene.workspace.check_plan_is_empty()?;
    assert_eq!(scene.requests()?.count(&[" 409"]), 0);
    let held = classic(&scene)?;
    for (pointer, expected) in [
        ("/services/lab/Label", "TMOkYg=="),
        ("/services/lab/Description", "two\nlines"),
        ("/services/box/Description", "boxed"),
        ("/services/box/ReverseDnsFqdn", "box.example."),
        ("/roles/lab~1web/disk/DiskLabel", "front <end>"),
        ("/roles/lab~1web/disk/SourceImageName", "sim__Ubuntu-14_04-LTS-20170101"),
        ("/roles/lab~1web/guest/CustomData", "IyEvYmluL3No"),
        ("/roles/lab~1web/guest/SSH/PublicKeys/0/Fingerprint", THUMBPRINT),
        ("/roles/lab~1web/network/InputEndpoints/0/Port", "2222"),
        ("/roles/lab~1web/network/NetworkSecurityGroup", "guard"),
        ("/roles/lab~1db/guest/TimeZone", "UTC"),
        ("/roles/lab~1db/guest/EnableAutomaticUpdates", "true"),
        ("/roles/lab~1db/guest/DomainJoin/MachineObjectOU", "OU=a&b"),
        ("/roles/lab~1db/guest/DomainJoin/Credentials/Username", "joiner"),
        ("/networks/Dns/DnsServers/0/name", "lab-dns"),
        ("/security_groups/net~1apps", "guard"),
    ] {
        assert_eq!(held.pointer(pointer), Some(&json!(expected)), "{pointer} in {held:#}");
    }
    assert_eq!(scene.workspace.state()?[WEB]["custom_data"].as_str().map(str::len), Some(40));

    let endpoints = [endpoint("ssh", 22, 22), merged(endpoint("dns", 53, 53), json!({"protocol": "udp"}))];
    let subnets = [subnet("apps", "10.1.1.0/24", "other"), subnet("more", "10.2.1.0/24", "")];
    let config = (config.with(WEB, json!({"size": "Medium", "endpoint": endpoints, "security_group": "other"})))
        .with(SERVICE, json!({"reverse_dns_fqdn": null, "ephemeral_contents": true}))
        .with(
            NETWORK,
            json!({"address_space": ["10.1.0.0/16", "10.2.0.0/16"], "dns_servers_names": null, "subnet": subnets}),
        );
    changes_in_place(&mut scene, &config)?;
    let held = classic(&scene)?;
    assert_eq!([&held["roles"]["lab/web"]["size"], &held["security_groups"]["net/apps"]], ["Medium", "other"]);
    assert_eq!(held["roles"]["lab/web"]["network"]["InputEndpoints"][0]["Protocol"], "udp");
    destroy(&scene)
}

#[test]
fn on_resource_manager() -> Result<()> {
    let (api, mut scene) = (Api::Manager, scene()?);
    let group = format!("/subscriptions/{}/resourceGroups/lab", vmuster_testkit::azure::SUBSCRIPTION);
    let windows = json!({"image": "MicrosoftWindowsServer:WindowsServer:2022-datacenter:latest", "time_zone": "UTC"});
    let linux = json!({
        "password": null, "ssh_public_key": SSH_KEY, "custom_data": "#!/bin/sh", "zone": "2",
        "endpoint": [endpoint("ssh", 22, 22)],
    });
    let config = (api.pair().with(DB, windows).with(WEB, linux))
        .with(DB, json!({"endpoint": [endpoint("rdp", 3389, 3389)], "subnet": null}))
        .with("azure_instance.box", api.instance("box", json!({})))
        .with(NETWORK, json!({"dns_servers_names": ["192.0.2.53"]}))
        .with_each(&json!({"tags": {"a": "1"}}));
    scene.apply(&config)?;
    scene.workspace.check_plan_is_empty()?;
    let held = |scene: &Scene, path: &str| scene.cloud.arm_get(&format!("{group}/providers/Microsoft.{path}"));
    let guest =
        |name| held(&scene, &format!("Compute/virtualMachines/{name}")).map(|vm| vm["properties"]["osProfile"].clone());
    assert_eq!(guest("db")?["windowsConfiguration"]["timeZone"], "UTC");
    assert_eq!(guest("db")?["windowsConfiguration"]["enableAutomaticUpdates"], false);
    assert_eq!(guest("web")?["linuxConfiguration"]["ssh"]["publicKeys"][0]["keyData"], SSH_KEY);

    let shared = format!("{group}/providers/Microsoft.Network/networkSecurityGroups/shared");
    scene.cloud.arm_put(&shared, &json!({"location": "westeurope"}))?;
    let subnets = json!([
        {"name": "apps", "address_prefix": "10.1.1.0/24", "security_group": shared},
        {"name": "more", "address_prefix": "10.1.2.0/24"},
    ]);
    let endpoints = [endpoint("ssh", 22, 22), merged(endpoint("dns", 53, 53), json!({"protocol": "udp"}))];
    let changed = (config.clone().with_each(&json!({"tags": {"a": null, "b": "2"}})))
        .with(WEB, json!({"size": "Standard_B2s", "endpoint": endpoints}))
        .with(DB, json!({"endpoint": null, "security_group": shared}))
        .with(NETWORK, json!({"dns_servers_names": null, "subnet": subnets}));
    changes_in_place(&mut scene, &changed)?;
    let rules = |name| {
        held(&scene, &format!("Network/networkSecurityGroups/{name}"))
            .map(|it| it["properties"]["securityRules"].clone())
    };
    assert_eq!(rules("db-endpoints")?, json!([]));
    assert_eq!(rules("web-endpoints")?.as_array().map(Vec::len), Some(2));
    assert_eq!(held(&scene, "Network/networkInterfaces/db-nic")?["properties"]["networkSecurityGroup"]["id"], shared);
    let web = scene.cloud.azure_vms()?.pop().unwrap();
    assert_eq!(json!([web.size, web.zone, web.tags]), json!(["Standard_B2s", "2", {"b": "2"}]));

    // With the first rule deleted elsewhere, the other's priority is no longer its place in the list.
    scene.cloud.arm_delete(&format!(
        "{group}/providers/Microsoft.Network/networkSecurityGroups/web-endpoints/securityRules/dns"
    ))?;
    let endpoints = [endpoint("ssh", 22, 22), endpoint("web", 80, 80)];
    changes_in_place(&mut scene, &config.with(WEB, json!({"endpoint": endpoints})))?;
    assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["still holds", &shared]);
    scene.cloud.arm_delete(&shared)?;
    destroy(&scene)
}

cases!(a_service_takes_the_instances_of_others_with_it_only_if_told_to: classic(Api::Classic), manager(Api::Manager));
fn a_service_takes_the_instances_of_others_with_it_only_if_told_to(api: Api) -> Result<()> {
    let (mut scene, config) = (scene()?, api.base().without(NETWORK));
    scene.apply(&config)?;
    let mut stranger = workspace(Tool::OPENTOFU, &scene.cloud)?;
    stranger.configure(&api.lone().with(WEB, json!({"hosted_service_name": "lab"})))?;
    stranger.apply()?;
    assert_mentions(&scene.workspace.try_destroy()?.only_error()?, &["still holds", "web"]);
    scene.apply(&config.with(SERVICE, json!({"ephemeral_contents": true})))?;
    destroy(&scene)
}
