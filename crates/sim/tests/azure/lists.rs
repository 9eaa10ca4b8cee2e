use serde_json::{Value, json};

use crate::lab::{Lab, WORLD, disk};

fn pages(lab: &Lab, target: &str) -> Vec<Vec<Value>> {
    let first = lab.get(target).ok().json();
    let pages = std::iter::successors(Some(first), |page| Some(lab.get(page["nextLink"].as_str()?).ok().json()));
    pages.map(|page| page["value"].as_array().unwrap().clone()).collect()
}

fn sizes(pages: &[Vec<Value>]) -> Vec<usize> {
    pages.iter().map(Vec::len).collect()
}

#[test]
fn a_fleet_is_listed_in_pages_of_200() {
    let lab = Lab::in_world(&format!("{WORLD}vms = 401"));
    for kind in ["virtualMachines", "networkInterfaces", "disks"] {
        let pages = pages(&lab, kind);
        assert_eq!(sizes(&pages), [200, 200, 1]);
        assert!(
            pages.concat().is_sorted_by(
                |a, b| a["id"].as_str().unwrap().to_lowercase() < b["id"].as_str().unwrap().to_lowercase()
            )
        );
    }
    let statuses = pages(&lab, "/providers/Microsoft.Compute/virtualMachines?statusOnly=true");
    assert_eq!(statuses[2][0]["properties"]["instanceView"]["statuses"][1]["code"], "PowerState/running");
    lab.get("virtualMachines?statusOnly=true").refused(400, "NOT_SIMULATED");
    lab.get("/resourceGroups/none/providers/Microsoft.Compute/disks").refused(404, "ResourceGroupNotFound");
}

#[test]
fn pages_can_be_empty_and_reads_can_lag() {
    let server = "server = {page_size = 2, empty_pages = true, list_lag = 30, read_lag = 5}";
    let lab = Lab::in_world(&format!("{server}{WORLD}vms = 2"));
    lab.put("disks/new", &disk()).ok();
    lab.get("disks/new").refused(404, "ResourceNotFound");
    lab.advance(5);
    lab.get("disks/new").ok();
    assert_eq!(sizes(&pages(&lab, "disks")), [0, 2]);
    lab.advance(25);
    assert_eq!(sizes(&pages(&lab, "disks")), [0, 2, 1]);
    assert_eq!(
        pages(&lab, "/resourceGroups/lab/resources").concat().last().unwrap()["type"],
        json!("Microsoft.Network/virtualNetworks")
    );
}
