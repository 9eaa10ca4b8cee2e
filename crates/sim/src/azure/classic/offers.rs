//! The regions, images and sizes on offer.

use super::tree::Tree;
use super::{Result, bad};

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

pub(super) fn check_location(name: &str) -> Result {
    super::demand(LOCATIONS.contains(&name), format!("The location constraint '{name}' is not valid."))
}

/// The CPUs and the MB.
pub(super) fn size(name: &str) -> Result<(u32, u32)> {
    let found = SIZES.iter().find(|size| size.0 == name).map(|&(_, cpus, memory)| (cpus, memory));
    found.ok_or_else(|| bad(format!("Value '{name}' specified for parameter 'RoleSize' is invalid.")))
}

/// The operating system of the image that a role names.
pub(super) fn system_of(role: &Tree) -> Result<&'static str> {
    let (images, name) = match (role.text("VMImageName"), role.text("OSVirtualHardDisk/SourceImageName")) {
        ("", name) => (&OS_IMAGES[..], name),
        (name, "") => (&VM_IMAGES[..], name),
        _ => return Err(bad("A role has a VMImageName or an OSVirtualHardDisk, and not both.")),
    };
    let found = images.iter().find(|image| image[0] == name);
    found.map(|image| image[2]).ok_or_else(|| bad(format!("The image '{name}' does not exist.")))
}

pub(super) fn locations() -> Tree {
    Tree::new("Locations")
        .with(LOCATIONS.map(|name| Tree::new("Location").leaf("Name", name).leaf("DisplayName", name)))
}

pub(super) fn os_images() -> Tree {
    Tree::new("Images").with(OS_IMAGES.map(|[name, label, system, date]| {
        let image = Tree::new("OSImage").leaf("Category", "Public").leaf("Label", label);
        image.leaf("Name", name).leaf("OS", system).leaf("PublishedDate", date)
    }))
}

pub(super) fn vm_images() -> Tree {
    Tree::new("VMImages").with(VM_IMAGES.map(|[name, label, system, date]| {
        let disk = Tree::new("OSDiskConfiguration").leaf("OSState", "Generalized").leaf("OS", system);
        Tree::new("VMImage").leaf("Name", name).leaf("Label", label).with([disk]).leaf("PublishedDate", date)
    }))
}
