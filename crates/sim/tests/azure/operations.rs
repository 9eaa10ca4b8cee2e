use reqwest::Method;
use serde_json::json;

use crate::common::send;
use crate::lab::{Lab, NETWORK, NIC, SUBNET, VM, attach, disk, id, located, nic, public_ip, rule, subnet, vm, with};

#[test]
fn each_operation_takes_its_time_and_says_when_to_ask() {
    let lab = Lab::new();
    let created = lab.put(NIC, &nic(&json!({})));
    assert!(created.status == 201 && !created.headers.contains_key("azure-asyncoperation"));
    let (none, tags) = (json!(null), json!({"tags": {"a": "b"}}));
    for (method, target, body, status, seconds, retry_after) in [
        (Method::PUT, "virtualNetworks/net/subnets/b", subnet("10.0.16.0/24"), 201, 3, Some("3")),
        (Method::PUT, "networkSecurityGroups/guard", located(&json!({})), 201, 5, Some("10")),
        (Method::PUT, "disks/one", disk(), 202, 1, None),
        (Method::PUT, "disks/two", disk(), 202, 1, None),
        (Method::PUT, VM, vm(NIC), 201, 60, None),
        (Method::PATCH, VM, tags, 200, 1, None),
        (Method::PATCH, VM, attach(&["disks/one", "disks/two"]), 200, 17, None),
        (Method::POST, "virtualMachines/vm/deallocate", none.clone(), 202, 44, None),
        (Method::POST, "virtualMachines/vm/start", none.clone(), 202, 25, None),
        (Method::DELETE, VM, none.clone(), 202, 43, None),
        (Method::DELETE, NIC, none, 202, 5, Some("10")),
    ] {
        let reply = send(lab.request(method, target).json(&body));
        let hint = reply.headers.get("retry-after").map(|value| value.to_str().unwrap());
        assert_eq!((reply.status, hint), (status, retry_after), "{target}: {}", reply.text);
        for (wait, state, result) in [(seconds - 1, "InProgress", 202), (1, "Succeeded", 200)] {
            lab.advance(wait);
            assert_eq!(lab.operation(&reply)["status"], state, "{target}");
            assert!(status != 202 || lab.get(reply.header("location")).status == result, "{target}");
        }
    }
    assert_eq!(lab.delete(NIC).status, 204);
}

#[test]
fn an_operation_url_must_stay_whole() {
    let lab = Lab::new();
    let reply = lab.put("disks/one", &disk());
    let url = reply.header("azure-asyncoperation");
    assert!(url.len() > 2900);
    lab.get(url.split_once("&t=").unwrap().0).refused(403, "AuthorizationFailed");
}

#[test]
fn a_network_takes_one_write_at_a_time_but_nics_go_together() {
    let lab = Lab::new();
    let other = "virtualNetworks/net/subnets/b";
    lab.put(other, &subnet("10.0.16.0/24")).ok();
    assert_eq!(lab.properties(NETWORK)["provisioningState"], "Updating");
    lab.put("virtualNetworks/net/subnets/c", &subnet("10.0.17.0/24")).refused(409, "AnotherOperationInProgress");
    lab.delete(SUBNET).refused(409, "AnotherOperationInProgress");
    lab.put(NIC, &nic(&json!({"subnet": {"id": id(other)}}))).refused(429, "ReferencedResourceNotProvisioned");
    for name in ["networkInterfaces/x", "networkInterfaces/y"] {
        lab.put(name, &nic(&json!({}))).ok();
    }
    let stats = lab.look("/stats");
    assert_eq!([&stats["refused_busy"], &stats["throttled"]], [3, 1]);
}

#[test]
fn a_rule_waits_for_its_sibling_and_loses_to_its_group() {
    let lab = Lab::new();
    let group = "networkSecurityGroups/guard";
    lab.make(group, &located(&json!({})));
    let first = lab.put(&format!("{group}/securityRules/a"), &rule(100));
    lab.put(&format!("{group}/securityRules/b"), &rule(101)).refused(429, "RetryableErrorDueToAnotherOperation");
    lab.make(group, &located(&json!({})));
    let operation = lab.operation(&first);
    assert_eq!(operation["status"], "Canceled");
    assert_eq!(operation["error"]["details"][0]["code"], "CanceledAndSupersededDueToAnotherOperation");
    assert_eq!(lab.properties(group)["securityRules"], json!([]));
}

#[test]
fn a_stale_etag_is_refused() {
    let lab = Lab::with_vm();
    let conditional =
        |target, etag: &str, body| send(lab.request(Method::PUT, target).header("If-Match", etag).json(body));
    let read = lab.get(NETWORK);
    lab.put("networkInterfaces/late", &nic(&json!({}))).ok();
    let network = read.json();
    conditional(NETWORK, read.header("etag"), &network).refused(412, "PreconditionFailedEtagMismatch");
    conditional(NETWORK, lab.get(SUBNET).header("etag"), &network).ok();

    let machine = lab.get(VM).json();
    conditional(VM, "\"1\"", &machine).refused(412, "PreconditionFailed");
    assert_eq!(conditional(VM, "\"2\"", &machine).header("etag"), "\"3\"");
}

#[test]
fn a_failed_vm_exists_and_holds_its_nic_for_three_minutes() {
    let lab = Lab::new();
    lab.make(NIC, &nic(&json!({})));
    lab.fault_next("task-failure", "PUT");
    let reply = lab.put(VM, &vm(NIC));
    lab.advance(60);
    assert_eq!(lab.operation(&reply)["error"]["code"], "InternalExecutionError");
    assert_eq!(lab.properties(VM)["provisioningState"], "Failed");
    lab.finish(lab.delete(VM));
    lab.put("virtualMachines/other", &vm(NIC)).refused(400, "NicReservedForAnotherVm");
    lab.delete(NIC).refused(400, "NicReservedForAnotherVm");
    lab.advance(80);
    lab.delete(NIC).ok();
}

#[test]
fn faults_strike_before_or_after_the_effect() {
    let lab = Lab::new();
    for (fault, status, code) in
        [("error-500", 500, "InternalServerError"), ("busy", 409, "AnotherOperationInProgress")]
    {
        lab.fault_next(fault, "PUT");
        lab.put("disks/one", &disk()).refused(status, code);
        lab.get("disks/one").refused(404, "ResourceNotFound");
    }
    lab.fault_next("lost-reply", "PUT");
    assert!(lab.request(Method::PUT, "disks/one").json(&disk()).send().is_err());
    lab.get("disks/one").ok();
}

#[test]
fn a_group_goes_after_its_contents_unless_another_uses_them() {
    let lab = Lab::with_vm();
    let (other, ip) =
        ("/resourceGroups/other", "/resourceGroups/other/providers/Microsoft.Network/publicIPAddresses/ip");
    lab.make(other, &json!({"location": "West Europe"}));
    lab.make(ip, &public_ip());
    lab.make(
        NIC,
        &with(nic(&json!({})), "/properties/ipConfigurations/0/properties/publicIPAddress/id", json!(id(ip))),
    );
    let blocked = lab.delete(other);
    lab.advance(20);
    lab.get(blocked.header("location")).refused(409, "ResourceGroupDeletionBlocked");

    let reply = lab.delete("/resourcegroups/LAB");
    assert!(!reply.headers.contains_key("azure-asyncoperation"));
    lab.put("disks/late", &disk()).refused(409, "ResourceGroupBeingDeleted");
    lab.advance(43 + 5 + 5 + 14);
    assert_eq!(lab.get(reply.header("location")).status, 202);
    lab.advance(1);
    assert_eq!(lab.get(reply.header("location")).status, 200);
    lab.get(VM).refused(404, "ResourceGroupNotFound");
    assert_eq!(lab.column("/resources", "name"), json!(["other", "ip"]));
}
