//! The regions, images and sizes on offer, and what the subscription holds of the types that are not simulated.

use serde::Deserialize;

use super::tree::Tree;
use super::{Result, bad, demand};

const LOCATIONS: [&str; 7] =
    ["West Europe", "North Europe", "East US", "East US 2", "Central US", "West US", "Southeast Asia"];

/// Name, label, system and date. As in Azure, the releases of an image may share a label.
const OS_IMAGES: [[&str; 4]; 3] = [
    ["sim__Ubuntu-14_04-LTS-20160101", "Ubuntu Server 14.04 LTS", "Linux", "2016-01-01T00:00:00Z"],
    ["sim__Ubuntu-14_04-LTS-20170101", "Ubuntu Server 14.04 LTS", "Linux", "2017-01-01T00:00:00Z"],
    ["sim__Windows-Server-2012-R2-20170101", "Windows Server 2012 R2 Datacenter", "Windows", "2017-01-01T00:00:00Z"],
];
const VM_IMAGES: [[&str; 4]; 1] = [["sim__lab-appliance", "Lab Appliance", "Linux", "2017-01-01T00:00:00Z"]];

/// Name, CPUs and MB.
const SIZES: [(&str, u32, u32); 11] = [
    ("ExtraSmall", 1, 768),
    ("Small", 1, 1792),
    ("Medium", 2, 3584),
    ("Large", 4, 7168),
    ("ExtraLarge", 8, 14336),
    ("A5", 2, 14336),
    ("Basic_A0", 1, 768),
    ("Basic_A1", 1, 1792),
    ("Basic_A2", 2, 3584),
    ("Standard_D1", 1, 3584),
    ("Standard_D2", 2, 7168),
];

/// The table `classic` of a world.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Stock {
    pub(super) storage_accounts: Vec<String>,
    pub(super) security_groups: Vec<String>,
    /// The thumbprints of the certificates that every hosted service holds.
    pub(super) service_certificates: Vec<String>,
}

impl Stock {
    pub(crate) fn add(&mut self, more: Self) {
        self.storage_accounts.extend(more.storage_accounts);
        self.security_groups.extend(more.security_groups);
        self.service_certificates.extend(more.service_certificates);
    }
}

pub(super) struct Offers {
    pub locations: Vec<String>,
    pub os_images: Vec<[String; 4]>,
    pub sizes: Vec<(String, u32, u32)>,
    pub stock: Stock,
}

pub(super) fn holds(list: &[String], name: &str) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn check_stock(list: &[String], name: &str, noun: &str, key: &str) -> Result {
    let message = format!("The {noun} '{name}' was not found. A simulated world lists what exists in `classic.{key}`.");
    demand(holds(list, name), message)
}

impl Offers {
    pub(super) fn new(stock: Stock) -> Self {
        Self {
            locations: LOCATIONS.map(Into::into).into(),
            os_images: OS_IMAGES.map(|image| image.map(Into::into)).into(),
            sizes: SIZES.map(|(name, cpus, memory)| (name.into(), cpus, memory)).into(),
            stock,
        }
    }

    pub(super) fn check_location(&self, name: &str) -> Result {
        demand(
            self.locations.iter().any(|known| known == name),
            format!("The location constraint '{name}' is not valid."),
        )
    }

    pub(super) fn check_storage_account(&self, name: &str) -> Result {
        check_stock(&self.stock.storage_accounts, name, "storage account", "storage_accounts")
    }

    pub(super) fn check_security_group(&self, name: &str) -> Result {
        check_stock(&self.stock.security_groups, name, "network security group", "security_groups")
    }

    pub(super) fn check_certificate(&self, thumbprint: &str) -> Result {
        check_stock(&self.stock.service_certificates, thumbprint, "certificate", "service_certificates")
    }

    /// The CPUs and the MB.
    pub(super) fn size(&self, name: &str) -> Result<(u32, u32)> {
        let found = self.sizes.iter().find(|size| size.0 == name).map(|&(_, cpus, memory)| (cpus, memory));
        found.ok_or_else(|| bad(format!("Value '{name}' specified for parameter 'RoleSize' is invalid.")))
    }

    /// The operating system of the image that a role names.
    pub(super) fn system_of(&self, role: &Tree) -> Result<&str> {
        let (name, found) = match (role.text("VMImageName"), role.text("OSVirtualHardDisk/SourceImageName")) {
            ("", name) => (name, self.os_images.iter().find(|image| image[0] == name).map(|image| &*image[2])),
            (name, "") => (name, VM_IMAGES.iter().find(|image| image[0] == name).map(|image| image[2])),
            _ => return Err(bad("A role has a VMImageName or an OSVirtualHardDisk, and not both.")),
        };
        found.ok_or_else(|| bad(format!("The image '{name}' does not exist.")))
    }

    pub(super) fn has_image(&self, wanted: &str) -> bool {
        self.os_images.iter().any(|image| image[..2].iter().any(|it| it == wanted))
            || VM_IMAGES.iter().any(|image| image[..2].contains(&wanted))
    }

    pub(super) fn locations(&self) -> Tree {
        let location = |name| Tree::new("Location").leaf("Name", name).leaf("DisplayName", name);
        Tree::new("Locations").with(self.locations.iter().map(location))
    }

    pub(super) fn os_images(&self) -> Tree {
        Tree::new("Images").with(self.os_images.iter().map(|[name, label, system, date]| {
            let image = Tree::new("OSImage").leaf("Category", "Public").leaf("Label", label);
            image.leaf("Name", name).leaf("OS", system).leaf("PublishedDate", date)
        }))
    }
}

pub(super) fn vm_images() -> Tree {
    Tree::new("VMImages").with(VM_IMAGES.map(|[name, label, system, date]| {
        let disk = Tree::new("OSDiskConfiguration").leaf("OSState", "Generalized").leaf("OS", system);
        let image = Tree::new("VMImage").leaf("Name", name).leaf("Label", label).leaf("Category", "User");
        image.with([disk]).leaf("PublishedDate", date)
    }))
}
