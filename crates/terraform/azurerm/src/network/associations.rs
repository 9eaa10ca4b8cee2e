//! The two types that put a subnet or an interface under a security group.

use serde_json::Value;
use vmuster_azure::{Error, Fields, Kind, ResourceId, same};
use vmuster_plugin::{Attr, Block, block};

use crate::common::{Base, Fixed, id_in, is_id_of, respell, text};
use crate::lifecycle::Part;

const GROUP: &str = "/properties/networkSecurityGroup";

block! {
    /// Puts a subnet under a security group.
    pub(crate) struct SubnetAssociation(guard: Guard) {
        /// The subnet.
        subnet_id: String = required().replace().same_when(same).check(is_id_of(Kind::Subnet)),
    }

    /// Puts a network interface under a security group.
    pub(crate) struct NicAssociation(guard: Guard) {
        /// The interface.
        network_interface_id: String = required().replace().same_when(same).check(is_id_of(Kind::Nic)),
    }

    pub(crate) struct Guard(fixed: Fixed) {
        /// The security group.
        network_security_group_id: String = required().replace().same_when(same).check(is_id_of(Kind::SecurityGroup)),
    }
}

/// How the two differ.
pub(crate) trait Association: Block {
    const TYPE_NAME: &'static str;
    const NOUN: &'static str;
    const IMPORT_ID: &'static str;
    const OWNER: Kind;

    fn id(owner: &ResourceId, group: &ResourceId) -> String;

    fn owner_in(id: &str) -> Result<ResourceId, Error>;

    /// The argument that names the owner, and the rest.
    fn arguments(&mut self) -> (&mut Attr<String>, &mut Guard);

    /// The ids of the owner and of the security group.
    fn ids(&self) -> (&Attr<String>, &Attr<String>);
}

impl Association for SubnetAssociation {
    const TYPE_NAME: &'static str = "azurerm_subnet_network_security_group_association";
    const NOUN: &'static str = "subnet's association with its security group";
    const IMPORT_ID: &'static str = "SUBNET_ID";
    const OWNER: Kind = Kind::Subnet;

    fn id(subnet: &ResourceId, _: &ResourceId) -> String {
        subnet.to_string()
    }

    fn owner_in(id: &str) -> Result<ResourceId, Error> {
        ResourceId::parse(Kind::Subnet, id)
    }

    fn arguments(&mut self) -> (&mut Attr<String>, &mut Guard) {
        (&mut self.subnet_id, &mut self.guard)
    }

    fn ids(&self) -> (&Attr<String>, &Attr<String>) {
        (&self.subnet_id, &self.guard.network_security_group_id)
    }
}

impl Association for NicAssociation {
    const TYPE_NAME: &'static str = "azurerm_network_interface_security_group_association";
    const NOUN: &'static str = "interface's association with its security group";
    const IMPORT_ID: &'static str = "INTERFACE_ID|SECURITY_GROUP_ID";
    const OWNER: Kind = Kind::Nic;

    fn id(nic: &ResourceId, group: &ResourceId) -> String {
        format!("{nic}|{group}")
    }

    fn owner_in(id: &str) -> Result<ResourceId, Error> {
        let wrong = || Error::invalid(format!("{id:?} does not have the form {}", <Self as Part>::IMPORT_ID));
        let (nic, group) = id.split_once('|').ok_or_else(wrong)?;
        ResourceId::parse(Kind::SecurityGroup, group)?;
        ResourceId::parse(Kind::Nic, nic)
    }

    fn arguments(&mut self) -> (&mut Attr<String>, &mut Guard) {
        (&mut self.network_interface_id, &mut self.guard)
    }

    fn ids(&self) -> (&Attr<String>, &Attr<String>) {
        (&self.network_interface_id, &self.guard.network_security_group_id)
    }
}

fn group_of(owner: &Value) -> Option<&str> {
    owner.at(GROUP)["id"].as_str()
}

impl<A: Association> Part for A {
    const TYPE_NAME: &'static str = <A as Association>::TYPE_NAME;
    const NOUN: &'static str = <A as Association>::NOUN;
    const IMPORT_ID: &'static str = <A as Association>::IMPORT_ID;

    fn base(&mut self) -> &mut dyn Base {
        &mut self.arguments().1.fixed
    }

    fn new_id(&self) -> Result<String, Error> {
        let (owner, group) = (id_in(A::OWNER, self.ids().0)?, id_in(Kind::SecurityGroup, self.ids().1)?);
        Ok(A::id(&owner, &group))
    }

    fn owner(id: &str) -> Result<ResourceId, Error> {
        A::owner_in(id)
    }

    fn is_in(_: &str, owner: &Value) -> bool {
        group_of(owner).is_some()
    }

    fn write(&self, owner: &mut Value) -> Result<(), Error> {
        let group = text(self.ids().1);
        match group_of(owner) {
            Some(present) if same(present, group) => {}
            Some(_) => return Err(Error::Exists(self.new_id()?)),
            None => owner.refer(GROUP, Some(group)),
        }
        Ok(())
    }

    fn remove(&self, owner: &mut Value) {
        if group_of(owner).is_some_and(|present| same(present, text(self.ids().1))) {
            owner.refer(GROUP, None);
        }
    }

    fn show(&mut self, id: &str, owner: &Value) {
        let (argument, guard) = self.arguments();
        respell(argument, &Self::owner(id).map(|id| id.to_string()).unwrap_or_default());
        respell(&mut guard.network_security_group_id, group_of(owner).unwrap_or_default());
    }
}
