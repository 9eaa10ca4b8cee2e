//! `examples/zones`, as the README promises it. `cargo xtask verify` runs this with a cloud-init guest too.

use anyhow::Result;
use vmuster_testkit::wait_for;

use crate::lab::{Lab, Row};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/zones");

fn by_prefix(instance: &Row) -> &str {
    &instance["instance"][.."web/".len() + 8]
}

#[test]
fn three_vms_in_two_zones_know_their_place_reach_each_other_and_keep_their_data() -> Result<()> {
    let lab = Lab::new("zones")?;
    let (manifest, release) = (format!("{EXAMPLE}/manifest.yml"), format!("{EXAMPLE}/release"));
    lab.run(&["deploy", &manifest, "--release", &release, "--image", &lab.guest])?;

    let instances: [Row; 3] = lab.instances()?;
    let places = instances.each_ref().map(|row| [&*row["az"], &row["ips"], &row["process_state"]].join(" "));
    assert_eq!(places, ["z1 10.0.0.2 running", "z2 10.1.0.2 running", "z1 10.0.0.3 running"]);

    let mut pages = Vec::new();
    for instance in &instances {
        let page = lab.ssh(by_prefix(instance), "cat /var/vcap/jobs/web/site/whoami")?;
        assert!(
            page.starts_with(&format!("Hello from {}\nzone: {}\n", instance["instance"], instance["az"])),
            "{page}"
        );
        pages.push(page);
    }
    assert_eq!(pages.iter().filter(|page| page.contains("bootstrap: true")).count(), 1, "{pages:?}");

    let [first, far, near] = instances.each_ref().map(by_prefix);
    let fetch = |from, address| lab.ssh(from, &format!("timeout 120 wget -qO- http://{address}/whoami"));
    assert_eq!(fetch(first, "10.1.0.2")?, pages[1]);
    assert_eq!(fetch(far, "10.0.0.3")?, pages[2]);
    assert_eq!(fetch(near, "10.0.0.2")?, pages[0]);

    lab.ssh(far, "! command -v cloud-init || cloud-init status --wait --long")?;

    // Not synced: the shutdown has to see to that.
    lab.ssh(first, "echo kept | $(command -v sudo) tee /var/vcap/store/note && touch /tmp/lost")?;
    lab.run(&["recreate", first])?;
    let [recreated, ..]: [Row; 3] = lab.instances()?;
    assert_ne!(recreated["vm_cid"], instances[0]["vm_cid"]);
    assert_eq!(lab.ssh(first, "test ! -e /tmp/lost && cat /var/vcap/store/note")?, "kept");
    assert_eq!(fetch(near, "10.0.0.2")?, pages[0], "a neighbour reaches the new VM at once");

    // Whichever of the two is killed, the pair is made whole again with no command's help.
    let both = || wait_for("a switch and its standby", || Ok(<[_; 2]>::try_from(lab.processes_in("")).ok()));
    for switch in both()? {
        lab.kill(switch)?;
        both()?;
    }
    assert_eq!(fetch(far, "10.0.0.2")?, pages[0]);

    lab.delete()?;
    assert_eq!(lab.table(&["disks", "--orphaned"])?.len(), 3);
    Ok(())
}
