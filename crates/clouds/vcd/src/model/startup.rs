use crate::Result;
use crate::xml::{Element, Node, Read, Vcloud};

/// The order in which a vApp starts its VMs: its `StartupSection`.
#[derive(Clone, Debug, Default)]
pub struct Startup(Vec<(String, StartStep, Element)>);

/// As a wish, a `None` leaves that part as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StartStep {
    pub order: Option<i64>,
    /// Seconds to wait after this VM before the next.
    pub delay: Option<i64>,
}

impl Read for Startup {
    const ROOT: &str = "StartupSection";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let item = |item: Node<'_, '_>| {
            Ok((
                item.text("@id"),
                StartStep { order: item.value("@order")?, delay: item.value("@startDelay")? },
                Element::copy(item),
            ))
        };
        node.children("Item").map(item).collect::<Result<_>>().map(Self)
    }
}

impl Startup {
    /// A VM's order and delay, which are 0 unless set.
    pub fn step(&self, vm: &str) -> (i64, i64) {
        let step = self.0.iter().find(|(name, ..)| name == vm).map(|(_, step, _)| *step).unwrap_or_default();
        (step.order.unwrap_or(0), step.delay.unwrap_or(0))
    }

    fn wished(&self, vm: &str, wishes: &[(String, StartStep)]) -> (i64, i64) {
        let wish = wishes.iter().find(|(name, _)| name == vm).map(|(_, wish)| *wish).unwrap_or_default();
        let (order, delay) = self.step(vm);
        (wish.order.unwrap_or(order), wish.delay.unwrap_or(delay))
    }

    pub(crate) fn meets(&self, vms: &[&str], wishes: &[(String, StartStep)]) -> bool {
        vms.iter().all(|vm| self.wished(vm, wishes) == self.step(vm))
    }

    /// The section for exactly `vms`, with `wishes` laid over what is here.
    pub(crate) fn to_element(&self, vms: &[&str], wishes: &[(String, StartStep)]) -> Element {
        let item = |vm: &&str| {
            let new = || {
                Element::new("ovf:Item")
                    .attribute("ovf:id", vm)
                    .attribute("ovf:startAction", "powerOn")
                    .attribute("ovf:stopAction", "powerOff")
            };
            let item = self.0.iter().find(|(name, ..)| name == vm).map_or_else(new, |(.., element)| element.clone());
            let (order, delay) = self.wished(vm, wishes);
            item.attribute("ovf:order", order).attribute("ovf:startDelay", delay)
        };
        Element::section("ovf:StartupSection").children(vms.iter().map(item))
    }
}
