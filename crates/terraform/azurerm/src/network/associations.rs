//! The two types that put a subnet or an interface under a security group.

use serde_json::Value;
use vmuster_azure::{Error, Fields, Kind, ResourceId, same};
use vmuster_plugin::{Attr, block};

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

fn group_of(owner: &Value) -> Option<&str> {
    owner.at(GROUP)["id"].as_str()
}

impl Guard {
    fn write(&self, id: String, owner: &mut Value) -> Result<(), Error> {
        match group_of(owner) {
            Some(present) if same(present, text(&self.network_security_group_id)) => {}
            Some(_) => return Err(Error::Exists(id)),
            None => owner.refer(GROUP, self.network_security_group_id.non_empty()),
        }
        Ok(())
    }

    fn remove(&self, owner: &mut Value) {
        if group_of(owner).is_some_and(|present| same(present, text(&self.network_security_group_id))) {
            owner.refer(GROUP, None);
        }
    }

    fn show(&mut self, owner_id: Result<ResourceId, Error>, argument: &mut Attr<String>, owner: &Value) {
        respell(argument, &owner_id.map(|id| id.to_string()).unwrap_or_default());
        respell(&mut self.network_security_group_id, group_of(owner).unwrap_or_default());
    }
}

impl Part for SubnetAssociation {
    const TYPE_NAME: &'static str = "azurerm_subnet_network_security_group_association";
    const NOUN: &'static str = "subnet's association with its security group";
    const IMPORT_ID: &'static str = "SUBNET_ID";

    fn base(&mut self) -> &mut dyn Base {
        &mut self.guard.fixed
    }

    fn new_id(&self) -> Result<String, Error> {
        Ok(id_in(Kind::Subnet, &self.subnet_id)?.to_string())
    }

    fn owner(id: &str) -> Result<ResourceId, Error> {
        ResourceId::parse(Kind::Subnet, id)
    }

    fn is_in(_: &str, owner: &Value) -> bool {
        group_of(owner).is_some()
    }

    fn write(&self, owner: &mut Value) -> Result<(), Error> {
        self.guard.write(self.new_id()?, owner)
    }

    fn remove(&self, owner: &mut Value) {
        self.guard.remove(owner);
    }

    fn show(&mut self, id: &str, owner: &Value) {
        self.guard.show(Self::owner(id), &mut self.subnet_id, owner);
    }
}

impl Part for NicAssociation {
    const TYPE_NAME: &'static str = "azurerm_network_interface_security_group_association";
    const NOUN: &'static str = "interface's association with its security group";
    const IMPORT_ID: &'static str = "INTERFACE_ID|SECURITY_GROUP_ID";

    fn base(&mut self) -> &mut dyn Base {
        &mut self.guard.fixed
    }

    fn new_id(&self) -> Result<String, Error> {
        let group = id_in(Kind::SecurityGroup, &self.guard.network_security_group_id)?;
        Ok(format!("{}|{group}", id_in(Kind::Nic, &self.network_interface_id)?))
    }

    fn owner(id: &str) -> Result<ResourceId, Error> {
        let wrong = || Error::invalid(format!("{id:?} does not have the form {}", Self::IMPORT_ID));
        let (nic, group) = id.split_once('|').ok_or_else(wrong)?;
        ResourceId::parse(Kind::SecurityGroup, group)?;
        ResourceId::parse(Kind::Nic, nic)
    }

    fn is_in(_: &str, owner: &Value) -> bool {
        group_of(owner).is_some()
    }

    fn write(&self, owner: &mut Value) -> Result<(), Error> {
        self.guard.write(self.new_id()?, owner)
    }

    fn remove(&self, owner: &mut Value) {
        self.guard.remove(owner);
    }

    fn show(&mut self, id: &str, owner: &Value) {
        self.guard.show(Self::owner(id), &mut self.network_interface_id, owner);
    }
}
