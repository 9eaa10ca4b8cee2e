//! What an API cannot do is refused by name, before anything is made.

use vmuster_testkit::Outcome;
use vmuster_testkit::azure::SSH_KEY;

use super::*;

const ID: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n";

/// Each case is an argument, its value, and words of its error. It becomes a resource of its own.
fn check(
    kind: &str,
    base: &Value,
    cases: &[(&str, Value, &str)],
    run: fn(&Workspace) -> Result<Outcome>,
) -> Result<()> {
    let (mut scene, address) = (scene()?, |place| format!("{kind}.it{place}"));
    let add = |config: Config, (place, (argument, value, _)): (usize, &(&str, Value, &str))| {
        config.with(&address(place), merged(base.clone(), json!({*argument: value, "name": format!("it{place}")})))
    };
    scene.workspace.configure(&cases.iter().enumerate().fold(Config::default(), add))?;
    let errors = run(&scene.workspace)?.errors()?;
    assert_eq!(errors.len(), cases.len(), "{errors:#?}");
    for (place, (argument, _, words)) in cases.iter().enumerate() {
        let error = errors.iter().find(|error| error.address == Some(address(place))).expect(argument);
        assert_mentions(error, &[words]);
        assert!(!error.detail.contains(PASSWORD));
    }
    assert_eq!(scene.cloud.condition()?, json!({"resources": {}}));
    Ok(())
}

#[test]
fn classic_arguments_on_resource_manager() -> Result<()> {
    let named =
        ["storage_service_name", "ssh_key_thumbprint", "description", "reverse_dns", "security_group", "subnet"];
    let domain = ["domain_name", "domain_username", "domain_password", "domain_ou"];
    let mut cases: Vec<_> = named.iter().chain(&domain).map(|&name| (name, json!("text"), name)).collect();
    cases.extend([
        ("image", json!("Ubuntu Server 14.04 LTS"), "PUBLISHER:OFFER:SKU:VERSION"),
        ("size", json!("Medium"), "Standard_A2_v2"),
        ("endpoint", json!([endpoint("ssh", 2222, 22)]), "cannot translate ports"),
    ]);
    check("azure_instance", &Api::Manager.instance("", json!({})), &cases, Workspace::try_plan)?;

    let cases = ["label", "description", "reverse_dns_fqdn", "default_certificate_thumbprint"];
    let base = Api::Manager.resource("", json!({"ephemeral_contents": false}));
    check("azure_hosted_service", &base, &cases.map(|name| (name, json!("text"), name)), Workspace::try_plan)?;

    let subnet = json!({"name": "a", "address_prefix": "10.0.0.0/24"});
    let base = Api::Manager.resource("", json!({"address_space": ["10.0.0.0/16"], "subnet": [subnet]}));
    let cases = [
        ("dns_servers_names", json!(["lab-dns"]), "list their addresses"),
        ("subnet", json!([merged(subnet, json!({"security_group": "guard"}))]), "separate resources"),
    ];
    check("azure_virtual_network", &base, &cases, Workspace::try_plan)
}

#[test]
fn arguments_of_resource_manager_with_the_flag() -> Result<()> {
    let cases = [
        ("zone", json!("1"), "Only Resource Manager has `zone`"),
        ("tags", json!({"a": "1"}), "Only Resource Manager has `tags`"),
        ("ssh_public_key", json!(SSH_KEY), "Only Resource Manager has `ssh_public_key`"),
        ("image", json!("a:b:c:d"), "separate resources"),
        ("virtual_network", json!(ID), "separate resources"),
        ("security_group", json!(ID), "separate resources"),
        ("hosted_service_name", json!(ID), "separate resources"),
    ];
    check("azure_instance", &Api::Classic.instance("", json!({})), &cases, Workspace::try_plan)
}

#[test]
fn what_does_not_suit_the_image() -> Result<()> {
    let cases = [
        ("image", json!("Ubuntu 99"), "Some that exist: Ubuntu Server 14.04 LTS"),
        ("image", json!("Windows Server 2012 R2 Datacenter"), "needs `time_zone`"),
        ("password", Value::Null, "needs `password`"),
        ("storage_service_name", Value::Null, "needs `storage_service_name`"),
        ("automatic_updates", json!(true), "`automatic_updates` has no meaning"),
        ("domain_name", json!("corp"), "`domain_name` has no meaning"),
    ];
    check("azure_instance", &Api::Classic.instance("", json!({})), &cases, Workspace::try_apply)
}

cases!(a_reference_across_the_apis: from_classic(Api::Classic, Api::Manager), to_classic(Api::Manager, Api::Classic));
fn a_reference_across_the_apis(from: Api, to: Api) -> Result<()> {
    let mut scene = scene()?;
    scene.apply(&to.base())?;
    let before = scene.cloud.condition()?;
    for (argument, target) in [("virtual_network", NETWORK), ("hosted_service_name", SERVICE)] {
        let error = scene.refusal(&to.base().with(WEB, from.instance("web", json!({argument: name_of(target)}))))?;
        assert_mentions(&error, &["neither can refer to the other's", "use_asm_api = true"]);
        assert!(error.source_line().contains(argument));
    }
    assert_eq!(scene.cloud.condition()?, before);
    Ok(())
}
