//! The resource group of a deployment, and what its VMs refer to. Each thing is looked up once.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use serde_json::{Value, json};
use vmuster_azure::{Client, Error, Fields, Kind, Object, ResourceId, normal_location, same};
use vmuster_runtime::Memo;

use super::FIRST_ADDRESSES_KEPT;
use super::wishes::{NicWish, SecurityGroup, Vip, VmWish};
use crate::properties::{Of, Reader};
use crate::{VmRequest, VmResources};

pub(super) struct Site {
    pub(super) client: Client,
    pub(super) group: ResourceId,
    /// What the option says.
    location: Option<String>,
    found: Memo<ResourceId, Option<Object>, Error>,
    public_ips: Memo<ResourceId, Arc<Vec<Object>>, Error>,
    sizes: Memo<(), Arc<Vec<Value>>, Error>,
    made_group: Memo<(), (), Error>,
}

impl Site {
    pub(super) fn new(client: Client, group: &str, location: Option<&str>) -> Result<Self, Error> {
        Ok(Self {
            group: ResourceId::new(Kind::Group, client.subscription(), &[group])?,
            client,
            location: location.map(normal_location),
            found: Memo::default(),
            public_ips: Memo::default(),
            sizes: Memo::default(),
            made_group: Memo::default(),
        })
    }

    /// In `group`, or else in the deployment's.
    pub(super) fn id(&self, kind: Kind, group: Option<&str>, names: &[&str]) -> Result<ResourceId, Error> {
        let group = [group.unwrap_or(self.group.name())];
        ResourceId::new(kind, self.group.subscription(), &[&group[..], names].concat())
    }

    async fn find(&self, id: &ResourceId) -> Result<Option<Object>, Error> {
        self.found.get(id, Box::pin(self.client.get(id))).await
    }

    async fn require(&self, id: &ResourceId) -> Result<Object, Error> {
        self.find(id).await?.ok_or_else(|| Error::Missing(id.clone()))
    }

    pub(super) async fn location(&self) -> Result<String, Error> {
        if let Some(location) = &self.location {
            return Ok(location.clone());
        }
        let missing = || {
            let name = self.group.name();
            Error::invalid(format!(
                "there is no resource group {name:?}; with `--cloud-option location=NAME` it is made"
            ))
        };
        Ok(normal_location(self.find(&self.group).await?.ok_or_else(missing)?.text("/location")))
    }

    pub(super) async fn ensure_group(&self) -> Result<(), Error> {
        let make = async {
            if self.find(&self.group).await?.is_none() {
                self.client.ensure(&self.group, json!({"location": self.location().await?})).await?;
            }
            Ok::<_, Error>(())
        };
        self.made_group.get(&(), Box::pin(make)).await
    }

    pub(super) fn subnet(&self, nic: &NicWish) -> Result<ResourceId, Error> {
        self.id(Kind::Subnet, nic.group.as_deref(), &[&nic.network, &nic.subnet])
    }

    /// One that has only a name is beside its network, or else in the deployment's group.
    pub(super) async fn security_group(&self, nic: &NicWish<'_>) -> Result<Option<ResourceId>, Error> {
        let (name, group) = match &nic.guards.security_group {
            None => return Ok(None),
            Some(SecurityGroup::Named(name)) => (name, None),
            Some(SecurityGroup::Placed { name, resource_group_name }) => (name, resource_group_name.as_deref()),
        };
        let mut id = self.id(Kind::SecurityGroup, group.or(nic.group.as_deref()), &[name])?;
        if group.is_none() && self.find(&id).await?.is_none() {
            id = self.id(Kind::SecurityGroup, None, &[name])?;
        }
        self.require(&id).await?;
        Ok(Some(id))
    }

    pub(super) async fn public_ip(&self, vip: &Vip<'_>) -> Result<String, Error> {
        let group = self.id(Kind::Group, vip.group.as_deref(), &[])?;
        let list = async { self.client.list(&group, Kind::PublicIp).await.map(Arc::new) };
        let all = self.public_ips.get(&group, Box::pin(list)).await?;
        let found = all.iter().find(|public| public.text("/properties/ipAddress").parse() == Ok(vip.ip));
        let missing = || format!("the resource group {:?} has no public IP address {}", group.name(), vip.ip);
        found.map(|public| public.text("/id").to_owned()).ok_or_else(|| Error::invalid(missing()))
    }

    /// The size that is named, or the smallest general one that has the resources.
    pub(super) async fn size(&self, named: Option<&str>, resources: Option<VmResources>) -> Result<Value, Error> {
        let location = self.location().await?;
        let list = async { self.client.sizes(&location).await.map(Arc::new) };
        let sizes = self.sizes.get(&(), Box::pin(list)).await?;
        let (found, sought) = if let (None, Some(VmResources { cpu, ram_mib, .. })) = (named, resources) {
            let facts = |size: &Value| (size.number("/numberOfCores"), size.number("/memoryInMB"));
            let suffices = |(cores, memory): (i64, i64)| cores >= i64::from(cpu) && memory >= ram_mib.cast_signed();
            let fitting = sizes.iter().filter(|size| is_general(size.text("/name")) && suffices(facts(size)));
            (fitting.min_by_key(|size| facts(size)), format!("general size with {cpu} CPUs and {ram_mib} MiB"))
        } else {
            let name = named.unwrap_or_default();
            (sizes.iter().find(|size| same(size.text("/name"), name)), format!("size {name:?}"))
        };
        found.cloned().ok_or_else(|| Error::invalid(format!("{location} has no {sought}")))
    }

    async fn check_subnet(&self, nic: &NicWish<'_>) -> Result<(), Error> {
        let id = self.subnet(nic)?;
        let network = self.require(&id.root()).await?;
        let subnet = network.named("/properties/subnets", id.name()).ok_or_else(|| Error::Missing(id.clone()))?;
        let (its, ours) = (normal_location(network.text("/location")), self.location().await?);
        if its != ours {
            return Err(Error::invalid(format!("the virtual network {:?} is in {its}, not in {ours}", nic.network)));
        }
        let mut prefixes: Vec<String> = subnet.texts("/properties/addressPrefixes");
        prefixes.extend(subnet.at("/properties/addressPrefix").as_str().map(String::from));
        let is_offered = |ip| prefixes.iter().filter_map(|prefix| prefix.parse().ok()).any(|range| offers(range, ip));
        if nic.card.manual_ip().is_none_or(is_offered) {
            return Ok(());
        }
        let (name, has) = (&nic.subnet, prefixes.join(", "));
        Err(Error::invalid(format!("the range holds addresses that the subnet {name:?} does not offer; it has {has}")))
    }

    /// Refuses what the VM names and Azure lacks. Returns how many data disks it can take, if that is known.
    pub(super) async fn check(
        &self,
        reader: &mut Reader<'_>,
        vm: usize,
        request: &VmRequest,
        wish: &VmWish<'_>,
    ) -> Result<Option<i64>, Error> {
        let size = self.size(wish.size.as_deref(), request.resources).await;
        let room = size.as_ref().ok().map(|size| size.number("/maxDataDiskCount"));
        let mut outcomes = vec![(Of::Vm(vm).key("instance_type"), size.map(drop))];
        for nic in &wish.nics {
            let of = Of::Network(vm, &nic.card.name);
            outcomes.push((of.key("subnet_name"), self.check_subnet(nic).await));
            outcomes.push((of.key("security_group"), self.security_group(nic).await.map(drop)));
        }
        if let Some(vip) = &wish.vip {
            outcomes.push((Of::Network(vm, vip.network).whole(), self.public_ip(vip).await.map(drop)));
        }
        for (subject, outcome) in outcomes {
            match outcome {
                Err(error @ (Error::Invalid { .. } | Error::Missing(_))) => reader.refuse(subject, error.to_string()),
                outcome => outcome?,
            }
        }
        Ok(room)
    }
}

fn offers(range: IpNet, ip: IpAddr) -> bool {
    let mut kept =
        range.hosts().take(usize::from(FIRST_ADDRESSES_KEPT) - 1).chain([range.network(), range.broadcast()]);
    range.contains(&ip) && kept.all(|kept| kept != ip)
}

/// The D, E and F series with Intel processors and SCSI disks, such as `Standard_D4s_v5`.
fn is_general(size: &str) -> bool {
    let series = size.replace(|c: char| c.is_ascii_digit(), "");
    ["Standard_Ds_v", "Standard_Es_v", "Standard_Fs_v"].contains(&series.as_str())
        && (size.ends_with("_v5") || size.ends_with("_v2"))
}
