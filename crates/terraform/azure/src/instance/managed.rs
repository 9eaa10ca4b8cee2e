//! An instance on Resource Manager: a VM with an interface, a public address, and a security group for its endpoints.

use serde_json::{Value, json};
use vmuster_azure::compute::{ImageReference, SshKey, Vm, VmChange, parse};
use vmuster_azure::{Error, Fields, Kind, ResourceId, same};
use vmuster_plugin::Attr;
use vmuster_setbacks::Unfinished;

use super::import::Differences;
use super::{Endpoint, Instance, urn};
use crate::common::{APART, FLAG, check_region, is_set, text};
use crate::lifecycle::{Managed, Model};
use crate::parts::Parts;
use crate::virtual_network;

const OWN_SUBNET: &str = "default";
const OWN_RANGE: &str = "10.0.0.0/24";
const RULES: &str = "/properties/securityRules";
const GUARD: &str = "/properties/networkSecurityGroup/id";
const NICS: &str = "/properties/networkProfile/networkInterfaces";
const SIZE: &str = "/properties/hardwareProfile/vmSize";
/// Leaves room for rules of others that must come first.
const FIRST_PRIORITY: usize = 1000;

fn not_managed(argument: &'static str, id: &ResourceId) -> Error {
    let problem = format!(
        "Resource Manager has no {id}. {APART}, so if this configuration makes it with {FLAG}, the instance needs that too"
    );
    Error::invalid_argument(argument, problem)
}

/// All but the name, the priority, the protocol and the port of an endpoint's rule.
fn open_to_all() -> Value {
    json!({
        "direction": "Inbound", "access": "Allow",
        "sourceAddressPrefix": "*", "sourcePortRange": "*", "destinationAddressPrefix": "*",
    })
}

/// `None` for a rule that no endpoint could have made.
fn endpoint_of(rule: &Value) -> Option<Endpoint> {
    let properties = &rule["properties"];
    let port: i64 = properties.text("/destinationPortRange").parse().ok()?;
    open_to_all().as_object()?.iter().all(|(name, value)| properties[name] == *value).then(|| Endpoint {
        name: rule.text("/name").into(),
        protocol: properties.text("/protocol").to_lowercase().into(),
        public_port: port.into(),
        private_port: port.into(),
    })
}

impl Instance {
    fn is_windows(&self) -> bool {
        is_set(&self.time_zone) || urn(text(&self.image)).is_some_and(|[publisher, ..]| publisher.contains("Windows"))
    }

    fn security_rules(&self) -> Value {
        let mut endpoints: Vec<_> = self.endpoint.items().iter().collect();
        endpoints.sort_by_key(|&endpoint| text(&endpoint.name));
        let rule = |(place, endpoint): (usize, &Endpoint)| {
            let mut properties = open_to_all();
            properties.set("/priority", FIRST_PRIORITY + place);
            properties.set("/protocol", if text(&endpoint.protocol) == "udp" { "Udp" } else { "Tcp" });
            properties.set("/destinationPortRange", endpoint.public_port.get().map(ToString::to_string));
            json!({"name": text(&endpoint.name), "properties": properties})
        };
        endpoints.into_iter().enumerate().map(rule).collect()
    }

    fn guard(&self, own: &ResourceId) -> Value {
        json!({"id": self.security_group.non_empty().map_or_else(|| own.to_string(), Into::into)})
    }

    /// The VM, its interface, its address, its security group and its own network.
    fn part_ids(&self, parts: &Parts<'_>) -> Result<[ResourceId; 5], Error> {
        let id = |kind, suffix| parts.new_id(kind, &[self.service(), &format!("{}{suffix}", self.common.name())]);
        Ok([
            id(Kind::Vm, "")?,
            id(Kind::Nic, "-nic")?,
            id(Kind::PublicIp, "-ip")?,
            id(Kind::SecurityGroup, "-endpoints")?,
            id(Kind::VirtualNetwork, "-network")?,
        ])
    }

    fn zones(&self) -> Value {
        self.zone.non_empty().map(|zone| json!([zone])).into()
    }

    /// What can change in place.
    fn settable_vm(&self) -> Value {
        let mut vm = self.common.placed(json!({}));
        vm.set(SIZE, text(&self.size));
        vm
    }

    /// Of a configuration.
    fn vm(&self, nic: &ResourceId) -> Result<Vm, Error> {
        let (user, data) = (text(&self.username), Some(self.encoded_data()).filter(|data| !data.is_empty()));
        let mut guest = json!({
            "computerName": self.common.name(), "adminUsername": user,
            "adminPassword": self.password.non_empty(), "customData": data,
        });
        if self.is_windows() {
            let updates = self.automatic_updates == Attr::Known(true);
            guest["windowsConfiguration"] =
                json!({"timeZone": text(&self.time_zone), "enableAutomaticUpdates": updates});
        } else {
            let keys = self.ssh_public_key.non_empty().map(|key| [SshKey::authorized(user, key.trim())]);
            guest["linuxConfiguration"] =
                json!({"disablePasswordAuthentication": !is_set(&self.password), "ssh": {"publicKeys": keys}});
        }
        let image = match urn(text(&self.image)) {
            Some([publisher, offer, sku, version]) => {
                json!({"publisher": publisher, "offer": offer, "sku": sku, "version": version})
            }
            None => json!(ImageReference::by_id(text(&self.image))),
        };
        let mut vm = self.settable_vm();
        vm.set("/zones", self.zones());
        vm.set("/properties/osProfile", guest);
        vm.set(NICS, json!([{"id": nic.to_string()}]));
        vm.set("/properties/storageProfile/imageReference", image);
        // Azure deletes the disk with the VM, so no interruption can come between the two.
        let disk = json!({"createOption": "FromImage", "caching": "ReadWrite", "deleteOption": "Delete"});
        vm.set("/properties/storageProfile/osDisk", disk);
        parse(&vm)
    }

    fn wanted_network(&self, parts: &Parts<'_>) -> Result<Option<ResourceId>, Error> {
        match self.virtual_network.non_empty() {
            Some(id) if id.starts_with('/') => ResourceId::parse(Kind::VirtualNetwork, id).map(Some),
            name => name.map(|name| virtual_network::id_of(name, parts)).transpose(),
        }
    }

    /// Refuses a configuration that the VM was not made from.
    async fn check_imported_vm(&self, parts: &Parts<'_>) -> Result<(), Error> {
        let vm = parts.client.require(&parts.id(Kind::Vm)?).await?;
        let nic = parts.client.require(&parts.id(Kind::Nic)?).await?;
        let subnet = ResourceId::parse(Kind::Subnet, nic.text("/properties/ipConfigurations/0/properties/subnet/id"))?;
        let network = self.wanted_network(parts)?.map(|id| id.to_string()).unwrap_or_default();
        let image = parse::<Vm>(&vm)?.properties.storage_profile.image_reference;
        let by_name = format!("{}:{}:{}:{}", image.publisher, image.offer, image.sku, image.version);
        let guest = vm.at("/properties/osProfile");
        let (linux, windows) = (&guest["linuxConfiguration"], &guest["windowsConfiguration"]);

        let mut differences = Differences::default();
        differences.compare("image", text(&self.image), image.any_id().unwrap_or(&by_name));
        differences.compare("virtual_network", &network, &subnet.root().to_string());
        differences.compare("username", text(&self.username), guest.text("/adminUsername"));
        differences.compare("time_zone", text(&self.time_zone), windows.text("/timeZone"));
        let has_no_updates = self.automatic_updates == Attr::Known(true) && !windows.flag("/enableAutomaticUpdates");
        differences.note(has_no_updates, "automatic_updates", "has them off");
        let has_no_password = is_set(&self.password) && linux.flag("/disablePasswordAuthentication");
        differences.note(has_no_password, "password", "takes none");
        let is_wanted = |key: &Value| key.text("/keyData").trim() == text(&self.ssh_public_key).trim();
        let lacks_key = is_set(&self.ssh_public_key) && !linux.items("/ssh/publicKeys").iter().any(is_wanted);
        differences.note(lacks_key, "ssh_public_key", "lacks this key");
        differences.refuse()
    }

    /// The subnet that it asks for, if it names a network.
    async fn wanted_subnet(&self, parts: &Parts<'_>) -> Result<Option<String>, Error> {
        let Some(id) = self.wanted_network(parts)? else { return Ok(None) };
        let network = parts.client.get(&id).await?.ok_or_else(|| not_managed("virtual_network", &id))?;
        check_region(&self.common, "virtual_network", network.text("/location"))?;
        let subnet = match self.subnet.non_empty() {
            Some(name) => network.named("/properties/subnets", name),
            None => network.items("/properties/subnets").first(),
        };
        let lacking =
            || Error::invalid_argument("subnet", format!("{} has no subnet {:?}", id.name(), text(&self.subnet)));
        Ok(Some(subnet.ok_or_else(lacking)?.text("/id").into()))
    }
}

impl Managed for Instance {
    const MAIN: Kind = Kind::Vm;

    fn possible_parts(&self, parts: &Parts<'_>) -> Result<Vec<ResourceId>, Error> {
        let ids = self.part_ids(parts)?;
        Ok(self.is_dedicated().then(|| ids[0].group()).into_iter().chain(ids).collect())
    }

    async fn create(&self, config: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        self.check_guest(self.is_windows())?;
        let [vm, nic, address, guard, network] = self.part_ids(parts)?;
        let subnet = self.wanted_subnet(parts).await?;
        if self.is_dedicated() {
            parts.make(&vm.group(), self.common.region()).await?;
        } else if parts.client.get(&vm.group()).await?.is_none() {
            return Err(not_managed("hosted_service_name", &vm.group()));
        }

        let body = |properties: Value| {
            let mut body = self.common.region();
            body["properties"] = properties;
            body
        };
        let mut public = body(json!({"publicIPAllocationMethod": "Static"}));
        public.set("/sku/name", "Standard");
        public.set("/zones", self.zones());
        let own_network = async {
            let subnets = json!([{"name": OWN_SUBNET, "properties": {"addressPrefix": OWN_RANGE}}]);
            let own = body(json!({"addressSpace": {"addressPrefixes": [OWN_RANGE]}, "subnets": subnets}));
            if subnet.is_none() { parts.make(&network, own).await } else { Ok(()) }
        };
        let rules = body(json!({"securityRules": self.security_rules()}));
        let made = tokio::join!(parts.make(&address, public), parts.make(&guard, rules), own_network);
        made.0.and(made.1).and(made.2)?;

        let configuration = json!({"name": "primary", "properties": {
            "subnet": {"id": subnet.unwrap_or_else(|| format!("{network}/subnets/{OWN_SUBNET}"))},
            "privateIPAllocationMethod": "Dynamic", "publicIPAddress": {"id": address.to_string()},
        }});
        let interface = json!({"ipConfigurations": [configuration], "networkSecurityGroup": self.guard(&guard)});
        parts.make(&nic, body(interface)).await?;
        parts.track(&vm, Box::pin(parts.client.create_vm(&vm, config.vm(&nic)?))).await
    }

    async fn show(&mut self, vm: &Value, parts: &Parts<'_>) -> Result<(), Error> {
        let nic = parts.read(Kind::Nic).await?.unwrap_or_default();
        let guard = parts.read(Kind::SecurityGroup).await?.unwrap_or_default();
        let address = parts.read(Kind::PublicIp).await?.unwrap_or_default();
        let has_own_nic = vm.items(NICS).iter().any(|used| same(used.text("/id"), nic.text("/id")));
        if self.is_just_imported() && !has_own_nic {
            let name = self.common.name();
            let problem =
                format!("the VM's interface is not {name}-nic, so `azure_instance` did not make it. Use `azurerm`");
            return Err(Error::invalid(problem));
        }
        if let Some(disk) = ResourceId::recognise(vm.text("/properties/storageProfile/osDisk/managedDisk/id")) {
            parts.add(disk);
        }
        self.common.arm_resources = parts.listed();
        let primary = nic.at("/properties/ipConfigurations/0/properties");
        let foreign_guard = Some(nic.text(GUARD)).filter(|id| !same(id, guard.text("/id"))).unwrap_or_default();
        let subnet = primary.text("/subnet/id").rsplit('/').next().unwrap_or_default();
        for (attribute, found) in
            [(&mut self.size, vm.text(SIZE)), (&mut self.subnet, subnet), (&mut self.security_group, foreign_guard)]
        {
            if !attribute.get().is_some_and(|held| same(held, found)) {
                *attribute = found.into();
            }
        }
        self.hosted_service_name = self.service().to_owned().into();
        self.zone = vm.text("/zones/0").into();
        self.endpoint = Attr::Known(guard.items(RULES).iter().filter_map(endpoint_of).collect());
        self.ip_address = primary.text("/privateIPAddress").into();
        self.vip_address = address.text("/properties/ipAddress").into();
        Ok(())
    }

    fn settings(&self) -> Value {
        json!([self.security_rules(), text(&self.security_group), self.settable_vm()])
    }

    async fn update(&self, prior: &Self, parts: &Parts<'_>) -> Result<(), Error> {
        if prior.is_just_imported() {
            Box::pin(self.check_imported_vm(parts)).await?;
        }
        let [mut before, after] = [prior, self].map(|it| json!({"properties": {"securityRules": it.security_rules()}}));
        if before != after {
            // The state does not tell the present priorities, so all are written.
            before.items_mut(RULES).iter_mut().for_each(|rule| rule.set("/properties/priority", Value::Null));
        }
        parts.change(Kind::SecurityGroup, before, after).await?;
        let own = parts.id(Kind::SecurityGroup)?;
        let [before, after] = [prior, self].map(|it| json!({"properties": {"networkSecurityGroup": it.guard(&own)}}));
        parts.change(Kind::Nic, before, after).await?;
        let [before, after] = [prior, self].map(Self::settable_vm);
        if before != after || Unfinished::Change.is_noted() {
            let change = VmChange::between(&parse(&before)?, &parse(&after)?);
            Box::pin(parts.client.update_vm(&parts.id(Kind::Vm)?, &change)).await?;
        }
        Ok(())
    }
}
