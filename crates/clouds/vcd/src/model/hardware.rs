use super::Disk;
use crate::xml::{Element, Node, Read, Vcloud};
use crate::{MediaId, Result};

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
    /// The image in the CD drive.
    pub media: Option<MediaId>,
    /// The `VmSpecSection` less its disks, which the server may refuse when they are sent back unchanged.
    pub(crate) spec: Option<Element>,
}

/// A VM's share of its host's CPU or memory. As a wish, a `None` leaves that part as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    pub reservation: Option<i64>,
    pub limit: Option<i64>,
    pub shares: Option<i64>,
    pub priority: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtraConfig {
    pub key: String,
    pub value: String,
    pub required: bool,
}

/// As a wish, a `None` leaves that option as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BootOptions {
    pub delay_ms: Option<i64>,
    pub enter_setup: Option<bool>,
    pub retry: Option<bool>,
    pub retry_delay_ms: Option<i64>,
    pub secure_boot: Option<bool>,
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
            media: vm
                .children("VmSpecSection/MediaSection/MediaSettings")
                .find_map(|drive| MediaId::parse(drive.get("MediaImage@href")?)),
            spec: spec.map(|spec| Element::copy(spec).without("DiskSection")),
        })
    }

    /// The section that sets sizes inside a creating request, or `None` when there is nothing to set.
    pub(crate) fn inline_section(
        cpus: Option<i64>,
        cores: Option<i64>,
        memory_mb: Option<i64>,
        disks: Vec<Element>,
    ) -> Option<Element> {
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
        let items: Vec<_> = cpu.into_iter().chain(memory).chain(disks).collect();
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
            priority: node.value("SharesLevel")?,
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
            delay_ms: node.value("BootDelay")?,
            enter_setup: node.value("EnterBIOSSetup")?,
            retry: node.value("BootRetryEnabled")?,
            retry_delay_ms: node.value("BootRetryDelay")?,
            secure_boot: node.value("EfiSecureBootEnabled")?,
        })
    }
}

impl BootOptions {
    /// These options with `wish` laid over them. Wishing for zero where the server shows nothing is no change.
    pub(crate) fn with(self, wish: Self) -> Self {
        fn over<T: Default + PartialEq>(now: Option<T>, wish: Option<T>) -> Option<T> {
            wish.filter(|wish| now.is_some() || *wish != T::default()).or(now)
        }
        Self {
            delay_ms: over(self.delay_ms, wish.delay_ms),
            enter_setup: over(self.enter_setup, wish.enter_setup),
            retry: over(self.retry, wish.retry),
            retry_delay_ms: over(self.retry_delay_ms, wish.retry_delay_ms),
            secure_boot: over(self.secure_boot, wish.secure_boot),
        }
    }

    pub(crate) fn to_element(self) -> Element {
        Element::new(Self::ROOT)
            .optional_leaf("BootDelay", self.delay_ms)
            .optional_leaf("EnterBIOSSetup", self.enter_setup)
            .optional_leaf("BootRetryEnabled", self.retry)
            .optional_leaf("BootRetryDelay", self.retry_delay_ms)
            .optional_leaf("EfiSecureBootEnabled", self.secure_boot)
    }
}

impl Allocation {
    pub(crate) fn with(&self, wish: &Self) -> Self {
        Self {
            reservation: wish.reservation.or(self.reservation),
            limit: wish.limit.or(self.limit),
            shares: wish.shares.or(self.shares),
            priority: wish.priority.clone().or_else(|| self.priority.clone()),
        }
    }

    /// Writes what is set into a `CpuResourceMhz` or `MemoryResourceMb`.
    pub(crate) fn write_into(&self, resource: &mut Element) {
        let order = ["Configured", "Reservation", "Limit", "SharesLevel", "Shares"];
        let number = |value: Option<i64>| value.map(|value| value.to_string());
        let values = [number(self.reservation), number(self.limit), self.priority.clone(), number(self.shares)];
        for (index, value) in values.into_iter().enumerate() {
            value.inspect(|value| resource.set(order[index + 1], value, &order[..=index]));
        }
    }
}
