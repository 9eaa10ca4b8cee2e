use serde_json::json;

use crate::common::Reply;
use crate::lab::{Lab, NIC, VM, WORLD, nic, vm};

/// How many requests pass, and the refusal that follows.
fn drain(mut request: impl FnMut() -> Reply) -> (usize, Reply) {
    (0..2000).map(|passed| (passed, request())).find(|(_, reply)| reply.status == 429).expect("a limit")
}

#[test]
fn resource_manager_refills_reads_writes_and_deletes_apart() {
    let lab = Lab::new();
    assert_eq!(lab.get("/resourceGroups/lab").header("x-ms-ratelimit-remaining-subscription-reads"), "249");
    let requests: [(&dyn Fn() -> Reply, _, _); 3] = [
        (&|| lab.get("/resourceGroups/lab"), 250, 25),
        (&|| lab.patch("/resourceGroups/lab", &json!({})), 200, 10),
        (&|| lab.delete("disks/none"), 200, 10),
    ];
    for (request, size, refill) in requests {
        lab.advance(20);
        let (passed, refusal) = drain(request);
        refusal.refused(429, "SubscriptionRequestsThrottled");
        assert_eq!((passed, refusal.header("retry-after")), (size, "1"));
        lab.advance(1);
        assert_eq!(drain(request).0, refill);
    }
    assert_eq!(lab.look("/stats")["throttled"], 6);
}

#[test]
fn a_vm_has_buckets_of_its_own_and_polls_draw_on_one() {
    let lab = Lab::new();
    lab.make(NIC, &nic(&json!({})));
    let created = lab.put(VM, &vm(NIC));
    let (polls, refusal) = drain(|| lab.get(created.header("azure-asyncoperation")));
    refusal.refused(429, "TooManyRequests");
    assert_eq!((polls, refusal.header("retry-after")), (45, "4"));
    assert_eq!(drain(|| lab.get(VM)).0, 36);
    lab.advance(60);
    assert_eq!(drain(|| lab.get(VM)).0, 12);
    assert_eq!(drain(|| lab.patch(VM, &json!({}))).0, 12);
    assert!(lab.get("virtualMachines").header("x-ms-ratelimit-remaining-resource").ends_with(";899"));
}

#[test]
fn the_network_service_counts_writes_in_five_minutes() {
    let lab = Lab::in_world(&format!("server.bucket_scale = 0.01{WORLD}"));
    let (passed, refusal) = drain(|| {
        lab.advance(1);
        lab.put(NIC, &nic(&json!({})))
    });
    assert_eq!((passed, refusal.header("retry-after")), (10, "290"));
    lab.advance(290);
    lab.put(NIC, &nic(&json!({}))).ok();
}
