//! A resource served under another release's schema.

use super::*;
use crate::environment::Environment;
use crate::{Block, block};

block! {
    /// Lacks most of what the resource declares, defaults included, and adds `extra` everywhere.
    struct OtherVm {
        id: String = id(),
        name: String = required(),
        memory: i64 = optional_computed(),
        extra: String = optional(),
        network: Vec<OtherNic> = list_block(),
        disk: Vec<OtherDisk> = set_block(),
        extra_block: Vec<OtherNic> = list_block(),
    }

    struct OtherNic {
        r#type: String = required(),
        extra: String = optional(),
    }

    struct OtherDisk {
        name: String = required(),
        size: i64 = optional_computed(),
        extra: String = optional(),
    }
}

fn engine() -> Engine {
    let mut server = Server::new(Environment::default());
    let schema = Schema::declared(1, OtherVm::declaration(), &Environment::default());
    server.registry.resources.get_mut(TYPE_NAME).unwrap().schema = schema;
    Engine::of(server)
}

#[tokio::test]
async fn attributes_that_the_schema_lacks_read_as_null_and_are_not_written() {
    let engine = engine();
    let config = json!({"name": "a", "network": [{"type": "org"}]});
    let created = engine.create(&config).await;
    assert!(engine.cloud().vms.lock().unwrap()["a"].power_on.is_null());
    assert_eq!(ok(engine.plan(&created, &config).await), created);

    // Decoding an answer would hide any extra attribute, so look at the value that is encoded.
    let resource = &engine.0.registry.resources[TYPE_NAME];
    let read = resource.read(engine.0.session().unwrap(), &created).await.unwrap();
    let expected = json!({"id": "a", "name": "a", "memory": 0, "network": [{"type": "org"}]});
    assert_eq!(read.state, engine.object(&expected));
}

#[tokio::test]
async fn attributes_that_we_do_not_declare_survive() {
    let engine = engine();
    let state = |memory, size| {
        json!({
            "id": "a", "name": "a", "memory": memory, "extra": "top",
            "network": [{"type": "org", "extra": "listed"}],
            "disk": [{"name": "d", "size": size, "extra": "of d"}, {"name": "e", "size": 1, "extra": "of e"}],
            "extra_block": [{"type": "whole"}],
        })
    };
    let config = |memory| {
        json!({
            "name": "a", "memory": memory, "network": [{"type": "org"}], "disk": [{"name": "d"}, {"name": "e"}],
        })
    };
    let prior = ok(engine.upgrade(1, &state(4, 1)).await);
    assert_eq!(ok(engine.plan(&prior, &config(4)).await), prior);

    let updated = ok(engine.change(&prior, &config(8)).await);
    assert_eq!(updated.state, engine.object(&state(8, 1)));

    if let Some(vm) = engine.cloud().vms.lock().unwrap().get_mut("a") {
        vm.disk.items_mut()[0].size = 2.into();
        vm.disk.items_mut().reverse();
    }
    let read = ok(engine.read(&updated).await);
    assert!(engine.schema().ty.equivalent(&read.state, &engine.object(&state(8, 2))));
}
