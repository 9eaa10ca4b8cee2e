use crate::Result;
use crate::xml::{Element, Node, Read};

const CPU_ITEM: &str = "3";
const MEMORY_ITEM: &str = "4";

#[derive(Clone, Debug, Default)]
pub struct Hardware {
    pub cpus: Option<i64>,
    pub cores_per_socket: Option<i64>,
    pub memory_mb: Option<i64>,
    pub cpu_allocation: Allocation,
    pub memory_allocation: Allocation,
    pub os_type: String,
    pub version: String,
    pub firmware: String,
    pub disks: Vec<Disk>,
    pub extra_config: Vec<ExtraConfig>,
    /// The `VmSpecSection` less its disks, which the server may refuse when they are sent back unchanged.
    pub(crate) spec: Option<Element>,
}

/// A VM's share of its host's CPU or memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub reservation: Option<i64>,
    pub limit: Option<i64>,
    pub shares: Option<i64>,
    pub priority: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disk {
    pub id: String,
    /// `AdapterType`: 1 IDE, 3 parallel, 4 SAS, 5 paravirtual, 6 SATA, 7 NVM Express.
    pub adapter: String,
    pub bus: i64,
    pub unit: i64,
    pub size_mb: i64,
    pub thin: bool,
    pub iops: i64,
    pub storage_profile: String,
    /// The name of the independent disk that this is, if it is one.
    pub independent: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtraConfig {
    pub key: String,
    pub value: String,
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootOptions {
    pub delay_ms: i64,
    pub retry: bool,
    pub retry_delay_ms: i64,
    pub secure_boot: bool,
    pub enter_setup: bool,
}

impl Hardware {
    /// Reads the OVF sections, which every version has, and the `VmSpecSection`, which wins where it is present.
    pub(super) fn of(vm: Node<'_, '_>) -> Result<Self> {
        let item =
            |kind| vm.children("VirtualHardwareSection/Item").find(|item| item.get("ResourceType") == Some(kind));
        let spec = vm.child("VmSpecSection");
        let number = |in_spec, kind, in_item| match spec.filter(|spec| spec.get(in_spec).is_some()) {
            Some(spec) => spec.value(in_spec),
            None => item(kind).map_or(Ok(None), |item| item.value(in_item)),
        };
        let text = |in_spec, in_ovf| vm.get(in_spec).or(vm.get(in_ovf)).unwrap_or_default().to_owned();
        let allocation = |path| vm.child(path).map_or_else(|| Ok(Allocation::default()), Allocation::read);
        Ok(Self {
            cpus: number("NumCpus", CPU_ITEM, "VirtualQuantity")?,
            cores_per_socket: number("NumCoresPerSocket", CPU_ITEM, "CoresPerSocket")?,
            memory_mb: number("MemoryResourceMb/Configured", MEMORY_ITEM, "VirtualQuantity")?,
            cpu_allocation: allocation("VmSpecSection/CpuResourceMhz")?,
            memory_allocation: allocation("VmSpecSection/MemoryResourceMb")?,
            os_type: text("VmSpecSection/OsType", "OperatingSystemSection@osType"),
            version: text("VmSpecSection/HardwareVersion", "VirtualHardwareSection/System/VirtualSystemType"),
            firmware: vm.text("VmSpecSection/Firmware"),
            disks: vm.read_all("VmSpecSection/DiskSection/DiskSettings")?,
            extra_config: vm.read_all("VirtualHardwareSection/ExtraConfig")?,
            spec: spec.map(|spec| Element::copy(spec).without("DiskSection")),
        })
    }

    /// The section that sets sizes inside a creating request, or `None` when there is nothing to set.
    pub(crate) fn inline_section(cpus: Option<i64>, cores: Option<i64>, memory_mb: Option<i64>) -> Option<Element> {
        let item = |units: &str, name: String, kind: &str, quantity: i64| {
            Element::new("ovf:Item")
                .leaf("rasd:AllocationUnits", units)
                .leaf("rasd:ElementName", name)
                .leaf("rasd:InstanceID", kind)
                .leaf("rasd:ResourceType", kind)
                .leaf("rasd:VirtualQuantity", quantity)
        };
        let cores = cores.map(|cores| Element::new("vmw:CoresPerSocket").attribute("ovf:required", false).text(cores));
        let cpu = cpus.map(|n| item("hertz * 10^6", format!("{n} virtual CPU(s)"), CPU_ITEM, n).children(cores));
        let memory = memory_mb.map(|mb| item("byte * 2^20", format!("{mb} MB of memory"), MEMORY_ITEM, mb));
        let items: Vec<_> = cpu.into_iter().chain(memory).collect();
        (!items.is_empty()).then(|| Element::section("ovf:VirtualHardwareSection").children(items))
    }
}

impl Read for Allocation {
    const ROOT: &str = "MemoryResourceMb";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            reservation: node.value("Reservation")?,
            limit: node.value("Limit")?,
            shares: node.value("Shares")?,
            priority: node.text("SharesLevel"),
        })
    }
}

impl Read for Disk {
    const ROOT: &str = "DiskSettings";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            id: node.text("DiskId"),
            adapter: node.text("AdapterType"),
            bus: node.value("BusNumber")?.unwrap_or(0),
            unit: node.value("UnitNumber")?.unwrap_or(0),
            size_mb: node.value("SizeMb")?.unwrap_or(0),
            thin: node.flag("ThinProvisioned"),
            iops: node.value("IopsAllocation/Reservation")?.unwrap_or(0),
            storage_profile: node.text("StorageProfile@name"),
            independent: node.child("Disk").map(|disk| disk.text("@name")),
        })
    }
}

impl Read for ExtraConfig {
    const ROOT: &str = "ExtraConfig";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self { key: node.text("@key"), value: node.text("@value"), required: node.flag("@required") })
    }
}

impl Read for BootOptions {
    const ROOT: &str = "BootOptions";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        Ok(Self {
            delay_ms: node.value("BootDelay")?.unwrap_or(0),
            retry: node.flag("BootRetryEnabled"),
            retry_delay_ms: node.value("BootRetryDelay")?.unwrap_or(0),
            secure_boot: node.flag("EfiSecureBootEnabled"),
            enter_setup: node.flag("EnterBIOSSetup"),
        })
    }
}
