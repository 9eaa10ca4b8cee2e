//! The CPI's methods. Like the least forgiving real ones, they refuse to do a thing twice.

use std::fs;
use std::net::{IpAddr, Ipv4Addr};

use serde_json::Value::{Array, Null, Number, Object, String as Text};
use serde_json::{Value, json};
use vmuster_test_cpi::folder::{Folder, addresses};

/// A result, or an error as the protocol has it.
pub(crate) type Outcome = Result<Value, Value>;

const FIRST_DYNAMIC: Ipv4Addr = Ipv4Addr::new(100, 64, 0, 0);

pub(crate) fn error(kind: &str, message: &str) -> Value {
    json!({ "type": format!("Bosh::Clouds::{kind}"), "message": message, "ok_to_retry": false })
}

fn require(holds: bool, kind: &str, otherwise: &str) -> Result<(), Value> {
    if holds { Ok(()) } else { Err(error(kind, otherwise)) }
}

pub(crate) struct Cloud<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) newest: u64,
    /// The one that the caller asked for.
    pub(crate) version: u64,
}

impl Cloud<'_> {
    pub(crate) fn call(&self, method: &str, arguments: &[Value]) -> Outcome {
        let folder = self.folder;
        match (method, arguments) {
            ("info", []) if self.newest == 1 => return Ok(json!({ "stemcell_formats": ["test-raw"] })),
            ("info", []) => return Ok(json!({ "stemcell_formats": ["test-raw"], "api_version": self.newest })),
            ("create_stemcell", [Text(image), properties @ Object(_)]) => {
                let image = fs::metadata(image).map_err(|_| error("CloudError", "the image is not there"))?;
                return Ok(self
                    .add("stemcell", &json!({ "size": image.len(), "cloud_properties": properties }))
                    .into());
            }
            ("calculate_vm_cloud_properties", [size @ Object(_)]) => {
                let [cpu, ram, disk] = ["cpu", "ram", "ephemeral_disk_size"].map(|key| &size[key]);
                require([cpu, ram, disk].iter().all(|number| number.is_u64()), "CpiError", "a size is missing")?;
                return Ok(json!({ "instance_type": format!("c{cpu}-m{ram}"), "ephemeral_disk": { "size": disk } }));
            }
            ("create_vm", [Text(_), Text(_), Object(_), Object(_), Array(_), Object(_)]) => {
                return self.create_vm(arguments);
            }
            ("has_vm", [Text(vm)]) => return Ok(self.vm(vm).is_ok().into()),
            ("has_disk", [Text(disk)]) => return Ok(self.disk(disk).is_ok().into()),
            ("get_disks", [Text(vm)]) => return Ok(self.vm(vm)?["disks"].take()),
            ("reboot_vm", [Text(vm)]) => drop(self.vm(vm)?),
            ("delete_vm", [Text(vm)]) => self.vm(vm).map(|_| folder.remove_vm(vm))?,
            ("set_vm_metadata", [Text(vm), metadata @ Object(_)]) => {
                self.vm(vm).and_then(|_| self.label("vms", vm, metadata))?;
            }
            ("set_disk_metadata", [Text(disk), metadata @ Object(_)]) => {
                self.disk(disk).and_then(|_| self.label("disks", disk, metadata))?;
            }
            ("create_disk", [Number(size), properties @ Object(_), Text(vm)]) if size.as_u64() > Some(0) => {
                self.vm(vm)?;
                return Ok(self
                    .add("disk", &json!({ "size": size, "cloud_properties": properties, "vm": null }))
                    .into());
            }
            ("attach_disk", [Text(vm), Text(disk)]) => return self.attach(vm, disk),
            ("detach_disk", [Text(vm), Text(disk)]) => {
                self.vm(vm)?;
                require(self.disk(disk)?["vm"] == *vm, "DiskNotAttached", disk)?;
                folder.detach(disk);
            }
            ("resize_disk", [Text(disk), Number(size)]) => {
                require(self.free_disk(disk)?["size"].as_u64() <= size.as_u64(), "NotSupported", "disks only grow")?;
                folder.update("disks", disk, |disk| disk["size"] = json!(size));
            }
            ("delete_disk", [Text(disk)]) => self.free_disk(disk).map(|_| folder.remove("disks", disk))?,
            _ => return Err(error("CpiError", &format!("no method {method} takes these arguments"))),
        }
        Ok(Null)
    }

    fn create_vm(&self, arguments: &[Value]) -> Outcome {
        let [agent, stemcell, properties, networks, disks, env] = arguments else { unreachable!("they were matched") };
        require(agent != "" && stemcell != "", "CpiError", "the agent id or the stemcell is empty")?;
        for disk in disks.as_array().into_iter().flatten() {
            self.disk(disk.as_str().unwrap_or_default())?;
        }
        let mut networks = networks.clone();
        for network in networks.as_object_mut().into_iter().flat_map(|networks| networks.values_mut()) {
            let has = |key: &str| network[key].as_str().is_some_and(|address| address.parse::<IpAddr>().is_ok());
            let is_right = match network["type"].as_str() {
                Some("manual") => has("ip") && has("netmask"),
                Some("vip") => has("ip") && !has("netmask") && !has("gateway"),
                Some("dynamic") => network.get("ip").is_none(),
                _ => false,
            };
            require(is_right && network["cloud_properties"].is_object(), "CpiError", "a network is malformed")?;
            if network["type"] == "dynamic" {
                network["ip"] = Ipv4Addr::from_bits(FIRST_DYNAMIC.to_bits() + self.count("address")).to_string().into();
            }
        }
        let addresses = addresses(&networks);
        if let Some(taken) = addresses.iter().find(|address| self.folder.get("addresses", address).is_some()) {
            return Err(error("VMCreationFailed", &format!("{taken} is in use")));
        }
        let vm = json!({
            "agent_id": agent, "stemcell": stemcell, "cloud_properties": properties, "networks": networks, "env": env,
            "disks": [],
        });
        let cid = json!(self.add("vm", &vm));
        for address in addresses {
            self.folder.put("addresses", &address, &cid);
        }
        Ok(if self.version == 1 { cid } else { json!([cid, networks]) })
    }

    fn attach(&self, vm: &str, disk: &str) -> Outcome {
        self.vm(vm)?;
        self.free_disk(disk)?;
        self.folder.update("disks", disk, |disk| disk["vm"] = vm.into());
        self.folder.update("vms", vm, |vm| vm["disks"].as_array_mut().expect("a VM has disks").push(disk.into()));
        Ok(if self.version == 1 { Null } else { json!({ "path": format!("/dev/disk/by-id/{disk}") }) })
    }

    fn label(&self, kind: &str, cid: &str, metadata: &Value) -> Result<(), Value> {
        let is_text = metadata.as_object().into_iter().flatten().all(|(_, value)| value.is_string());
        require(is_text, "CpiError", "metadata must be text")?;
        self.folder.update(kind, cid, |thing| thing["metadata"] = metadata.clone());
        Ok(())
    }

    fn vm(&self, cid: &str) -> Outcome {
        self.folder.get("vms", cid).ok_or_else(|| error("VMNotFound", cid))
    }

    fn disk(&self, cid: &str) -> Outcome {
        self.folder.get("disks", cid).ok_or_else(|| error("DiskNotFound", cid))
    }

    fn free_disk(&self, cid: &str) -> Outcome {
        let disk = self.disk(cid)?;
        require(disk["vm"].is_null(), "CloudError", &format!("{cid} is attached")).map(|()| disk)
    }

    /// Returns the new thing's id, such as `vm-1`.
    fn add(&self, kind: &str, thing: &Value) -> String {
        let cid = format!("{kind}-{}", self.count(kind));
        self.folder.put(&format!("{kind}s"), &cid, thing);
        cid
    }

    /// 1 the first time, and one more each time after.
    fn count(&self, name: &str) -> u32 {
        let count =
            self.folder.get("counts", name).and_then(|count| serde_json::from_value(count).ok()).unwrap_or(0) + 1;
        self.folder.put("counts", name, &json!(count));
        count
    }
}
