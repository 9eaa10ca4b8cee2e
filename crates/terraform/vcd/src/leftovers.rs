//! What the user is told of something that an ended run made, and no resource asks for.

use vmuster_runtime::journal::Leftover;
use vmuster_vcd::{Error, Left, Made};

use crate::Vcd;

pub(crate) async fn trace(vcd: &Vcd, leftover: &Leftover) -> Result<Option<String>, Error> {
    let Some(Left { made, place, id, text }) = vcd.client().await?.trace(leftover).await? else { return Ok(None) };
    let advice = match made {
        Made::Vapp => vcd.import_advice("vcd_vapp", &place, &[&place.name]),
        Made::Vm(name) => vcd.import_advice("vcd_vapp_vm", &place, &[&place.name, &name]),
        Made::StandaloneVm => vcd.import_advice("vcd_vm", &place, &[&id]),
        Made::IndependentDisk => vcd.import_advice("vcd_independent_disk", &place, &[&id]),
    };
    Ok(Some(format!("{text} {advice}")))
}
