//! Virtual machines, disks and availability sets.

mod attachment;
mod availability_set;
#[cfg(test)]
mod conformance;
mod disk;
mod rules;
mod vm;

use vmuster_plugin::{Attr, Registry};

use crate::common::{is_id_in, must, text};
use crate::lifecycle::{Found, Inside, Whole};
use crate::provider::AzureRm;

const CACHING: &[&str] = &["None", "ReadOnly", "ReadWrite"];

type Check = Result<(), String>;

pub(crate) fn register(registry: &mut Registry<AzureRm>) {
    registry
        .resource::<Whole<availability_set::AvailabilitySet>>()
        .resource::<Whole<disk::ManagedDisk>>()
        .resource::<Whole<vm::LinuxVm>>()
        .resource::<Whole<vm::WindowsVm>>()
        .resource::<Inside<attachment::Attachment>>()
        .data_source::<Found<availability_set::FoundSet>>()
        .data_source::<Found<disk::FoundDisk>>();
}

/// The text of an attribute, which is empty if it is not set.
fn owned(attribute: &Attr<String>) -> String {
    text(attribute).to_owned()
}

/// The number in an attribute, which is zero if it is not set.
fn number(attribute: &Attr<i64>) -> i64 {
    attribute.cloned().unwrap_or_default()
}

/// The rule for the names of VMs and of availability sets.
fn is_plain_name(name: &str) -> Check {
    let holds = name.len() <= 80
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it))
        && name.starts_with(|it: char| it.is_ascii_alphanumeric())
        && !name.ends_with(['.', '-']);
    must(
        holds,
        "have 1 to 80 letters, digits, `.`, `-` or `_`, start with a letter or digit, and not end in `.` or `-`",
    )
}
