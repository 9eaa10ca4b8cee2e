//! After any edits and any drift, one apply makes Azure what the configuration says, and the next plan is empty.

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};
use vmuster_testkit::{Config, merged};

use crate::scene::{
    NIC_GUARD, SUBNET_GUARD, Scene, guarded, instant, ip_configuration, network, network_id, nic, rule, subnet,
};

const ROUNDS: usize = 4;

/// What one round asks for.
#[derive(Debug)]
struct Wish {
    /// Whether each subnet exists, and whether it has a service endpoint.
    subnets: [Option<bool>; 3],
    /// The ports of each rule that exists.
    rules: [Option<Vec<String>>; 3],
    guards: [bool; 2],
    address: Option<String>,
    tags: Value,
}

impl Wish {
    fn random(rng: &mut Rng) -> Self {
        let ports = |rng: &mut Rng| (0..rng.usize(1..3)).map(|n| (10 * (n + 1) + rng.usize(..2)).to_string()).collect();
        Self {
            subnets: [(); 3].map(|()| rng.bool().then(|| rng.bool())),
            rules: [(); 3].map(|()| rng.bool().then(|| ports(rng))),
            guards: [rng.bool(), rng.bool()],
            address: rng.bool().then(|| format!("10.0.0.{}", rng.u8(10..13))),
            tags: ["a", "b c", "ü"].into_iter().filter(|_| rng.bool()).map(|key| (key, "1")).collect(),
        }
    }

    fn config(&self) -> Config {
        let fixed = self
            .address
            .as_ref()
            .map(|it| json!({"private_ip_address_allocation": "Static", "private_ip_address": it}));
        let configuration = ip_configuration("main", fixed.unwrap_or(json!({})));
        let mut config = network()
            .with("azurerm_virtual_network.net", json!({"tags": self.tags}))
            .with("azurerm_network_interface.web", merged(nic("web"), json!({"ip_configuration": [configuration]})));
        for (n, has_endpoint) in present(&self.subnets) {
            let endpoints = json!({"service_endpoints": has_endpoint.then_some(["Microsoft.Sql"])});
            config = config.with(&format!("azurerm_subnet.s{n}"), merged(subnet(&format!("s{n}"), n + 1), endpoints));
        }
        for (n, ports) in present(&self.rules) {
            let ports = match &ports[..] {
                [one] => json!({"destination_port_range": one}),
                several => json!({"destination_port_range": null, "destination_port_ranges": several}),
            };
            config = config
                .with(&format!("azurerm_network_security_rule.r{n}"), merged(rule(&format!("r{n}"), 100 + n), ports));
        }
        let guards = [
            (SUBNET_GUARD, "subnet_id", "azurerm_subnet.front"),
            (NIC_GUARD, "network_interface_id", "azurerm_network_interface.web"),
        ];
        let wanted = guards.into_iter().zip(self.guards).filter(|(_, is_wanted)| *is_wanted);
        wanted.fold(config, |config, ((address, argument, owner), _)| config.with(address, guarded(argument, owner)))
    }

    fn check(&self, scene: &Scene) -> Result<()> {
        let [net, guard, nic] =
            ["virtualNetworks/net", "networkSecurityGroups/guard", "networkInterfaces/web"].map(|it| scene.held(it));
        let (net, guard, nic) = (net?, guard?, nic?);
        let child = |list: &Value, name: String| {
            list.as_array()?.iter().find(|it| it["name"] == name).map(|it| it["properties"].clone())
        };
        let subnet = |name| child(&net["properties"]["subnets"], name);
        let subnets = [0, 1, 2].map(|n| subnet(format!("s{n}")).map(|it| it["serviceEndpoints"][0].is_object()));
        let rules = [0, 1, 2].map(|n| {
            let rule = child(&guard["properties"]["securityRules"], format!("r{n}"))?;
            let ports =
                rule["destinationPortRanges"].as_array().into_iter().flatten().chain([&rule["destinationPortRange"]]);
            Some(ports.filter_map(Value::as_str).filter(|port| !port.is_empty()).map(String::from).collect::<Vec<_>>())
        });
        let guards =
            [&subnet("front".into()).unwrap(), &nic["properties"]].map(|it| it["networkSecurityGroup"].is_object());
        let main = &nic["properties"]["ipConfigurations"][0]["properties"];
        let address = main["privateIPAddress"].as_str().filter(|_| main["privateIPAllocationMethod"] == "Static");
        let tags = merged(json!({}), net.get("tags").cloned().unwrap_or(json!({})));
        let found = Self { subnets, rules, guards, address: address.map(Into::into), tags };
        assert_eq!(format!("{found:?}"), format!("{self:?}"));
        Ok(())
    }

    fn drift(&self, scene: &Scene, rng: &mut Rng) -> Result<()> {
        for (n, _) in present(&self.subnets).filter(|_| rng.u8(..3) == 0) {
            scene.cloud.arm_delete(&network_id(&format!("virtualNetworks/net/subnets/s{n}")))?;
        }
        for (n, _) in present(&self.rules).filter(|_| rng.bool()) {
            scene.tamper(&format!("networkSecurityGroups/guard/securityRules/r{n}"), |it| {
                it["properties"]["destinationPortRange"] = "9".into();
                it["properties"]["destinationPortRanges"] = json!([]);
            })?;
        }
        match rng.u8(..3) {
            0 => scene.tamper("virtualNetworks/net", |it| it["tags"] = json!({"theirs": "1"})),
            1 => scene.tamper("networkInterfaces/web", |it| it["properties"]["networkSecurityGroup"] = Value::Null),
            _ => scene.cloud.arm_delete(&network_id("networkInterfaces/web")),
        }
    }
}

fn present<T>(slots: &[Option<T>]) -> impl Iterator<Item = (usize, &T)> {
    slots.iter().enumerate().filter_map(|(n, slot)| Some((n, slot.as_ref()?)))
}

cases!(converges: seed_2(2));
fn converges(seed: u64) -> Result<()> {
    let (mut scene, mut rng) = (Scene::on(&instant().speed(500).unreliable().seed(seed))?, Rng::with_seed(seed));
    for _ in 0..ROUNDS {
        let wish = Wish::random(&mut rng);
        scene.apply(&wish.config())?;
        wish.check(&scene)?;
        scene.workspace.check_plan_is_empty()?;
        wish.drift(&scene, &mut rng)?;
    }
    scene.destroy()
}
