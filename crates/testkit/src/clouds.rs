//! The simulated clouds that `vmuster deploy` has drivers for.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Simulator;
use crate::deployments::Operator;
use crate::simulator::{Options, Power};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Vcd,
    Azure,
}

/// What every simulator says of a VM.
#[derive(Clone, Debug, Deserialize)]
pub struct Machine {
    pub id: String,
    pub name: String,
    pub group: String,
    pub zone: Option<String>,
    pub power: Power,
    pub cpus: u32,
    pub ips: Vec<String>,
}

impl Simulator {
    pub fn machines(&self) -> Result<Vec<Machine>> {
        self.get("/vms")
    }
}

impl Cloud {
    /// A world that has what its example needs.
    pub fn options(self) -> Options {
        match self {
            Self::Vcd => Options::new("vcd"),
            Self::Azure => Options::new("azure").world(include_str!("../../../examples/zones-azure/world.toml")),
        }
    }

    pub fn example(self) -> &'static str {
        match self {
            Self::Vcd => include_str!("../../../examples/zones-vcd/manifest.yml"),
            Self::Azure => include_str!("../../../examples/zones-azure/manifest.yml"),
        }
    }

    pub fn image(self) -> &'static str {
        match self {
            Self::Vcd => "shared-catalog/linux",
            Self::Azure => "Canonical:ubuntu-24_04-lts:server:latest",
        }
    }

    pub fn cloud_options(self) -> BTreeMap<String, String> {
        (self == Self::Azure).then(|| ("resource_group".into(), "lab".into())).into_iter().collect()
    }

    /// The command line that deploys `manifest.yml`.
    pub fn deploy(self) -> String {
        let options = self.cloud_options().into_iter().map(|(key, value)| format!("--cloud-option {key}={value}"));
        let options = options.collect::<Vec<_>>().join(" ");
        format!("-n deploy manifest.yml --cloud {self} {options} --image {} --vms-only", self.image())
    }

    /// A simulator, and someone whose commands go to it, with the example as `manifest.yml`.
    pub fn start(self, vmuster: &Path, options: &Options) -> Result<(Simulator, Operator)> {
        let (simulator, mut operator) = (Simulator::start(vmuster, options)?, Operator::new(vmuster)?);
        operator.variables.clone_from(simulator.env());
        operator.write("manifest.yml", self.example())?;
        Ok((simulator, operator))
    }

    /// A manifest of one group without disks, on one network that spans its zones. The VMs are resized.
    pub fn fleet(self, instances: u32, zones: u32) -> Value {
        let (size, range, gateway, subnet) = match self {
            Self::Vcd => (json!({"cpu": 4, "ram": 4096}), "10.0.0.0/16", "10.0.0.1", json!({"name": "lab-net"})),
            Self::Azure => {
                let subnet = json!({"virtual_network_name": "lab", "subnet_name": "wide"});
                (json!({"instance_type": "Standard_D2s_v5"}), "10.2.0.0/20", "10.2.0.1", subnet)
            }
        };
        let place = |zone: u32| match self {
            Self::Vcd => json!({"vdc": if zone == 2 { "lab-vdc-2" } else { "lab-vdc" }}),
            Self::Azure => json!({"availability_zone": zone}),
        };
        let names: Vec<_> = (1..=zones).map(|zone| format!("z{zone}")).collect();
        let azs: Vec<_> =
            names.iter().zip(1..).map(|(name, zone)| json!({"name": name, "cloud_properties": place(zone)})).collect();
        let subnet = json!({"azs": names, "range": range, "gateway": gateway, "cloud_properties": subnet});
        json!({
            "name": "fleet",
            "azs": azs,
            "networks": [{"name": "private", "type": "manual", "subnets": [subnet]}],
            "vm_types": [{"name": "usual", "cloud_properties": size}],
            "stemcells": [{"alias": "default", "os": "linux", "version": "latest"}],
            "update": {"canaries": 1, "max_in_flight": 10, "canary_watch_time": 1, "update_watch_time": 1},
            "instance_groups": [{
                "name": "web", "instances": instances, "azs": names, "vm_type": "usual", "stemcell": "default",
                "networks": [{"name": "private"}], "jobs": [],
            }],
        })
    }
}

/// The word after `--cloud`.
impl fmt::Display for Cloud {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vcd => "vcd",
            Self::Azure => "azure",
        })
    }
}
