//! Real VMs under QEMU, deployed by the real executable. A boot costs seconds, so each test tells one long story.

mod example;
mod lab;
mod networks;
mod troubles;
