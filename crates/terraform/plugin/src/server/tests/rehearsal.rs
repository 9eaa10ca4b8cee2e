//! The guard between a simulator and real state.

use super::*;

const OFFICIAL: &str = r#"{"schema_version":"0"}"#;
const MARKED: &str = r#"{"schema_version":"0","vmuster_rehearsal_id":"a"}"#;

fn rehearsal() -> Engine {
    Engine::new(&[("VMUSTER_SIM", "http://127.0.0.1:1")])
}

/// Every call that could drop or change `real` fails, and hands it back as it was.
async fn assert_refused(engine: &Engine, real: &Instance) {
    let errors = vec!["This state came from a real cloud".to_owned()];
    let refused = (real.clone(), errors.clone());
    let config = json!({"name": "a", "memory": 8});
    let planned = |state| Instance { state, private: real.private.clone() };
    let cloud = engine.cloud().vms.lock().unwrap().clone();

    assert_eq!(engine.read(real).await, refused);
    assert_eq!(engine.plan(real, &config).await.1, errors);
    assert_eq!(engine.plan(real, &Json::Null).await.1, errors);
    assert_eq!(engine.apply(real, &config, &planned(engine.object(&config))).await, refused);
    assert_eq!(engine.apply(real, &Json::Null, &planned(Value::Null)).await, refused);
    assert_eq!(*engine.cloud().vms.lock().unwrap(), cloud);
}

#[tokio::test]
async fn state_that_the_simulator_lacks_is_refused() {
    let engine = rehearsal();
    for private in ["", "null", OFFICIAL] {
        assert_refused(&engine, &engine.stored(&json!({"id": "a"}), private)).await;
    }
}

#[tokio::test]
async fn a_mark_for_another_id_counts_for_nothing() {
    let engine = rehearsal();
    assert_refused(&engine, &engine.stored(&json!({"id": "b"}), MARKED)).await;
}

#[tokio::test]
async fn a_remote_endpoint_is_refused_even_when_marked_and_found() {
    let engine = rehearsal();
    engine.create(&json!({"name": "a"})).await;
    let at = |href| engine.stored(&json!({"id": "a", "href": href}), MARKED);
    for href in ["https://cloud.example/vm", "https://127.0.0.1.example/", "https://localhost@cloud.example/"] {
        assert_refused(&engine, &at(href)).await;
    }
    for href in ["https://localhost:1/vm", "https://[::1]/vm", ""] {
        ok(engine.read(&at(href)).await);
    }
}

#[tokio::test]
async fn what_a_rehearsal_made_or_imported_may_vanish() {
    let engine = rehearsal();
    let created = engine.create(&json!({"name": "a"})).await;
    let updated = ok(engine.change(&created, &json!({"name": "a", "memory": 8})).await);
    let imported = ok(engine.import(TYPE_NAME, "a").await);
    let (tainted, _) = engine.change(&NOTHING, &json!({"name": "b", "description": "fail late"})).await;
    engine.cloud().vms.lock().unwrap().clear();
    for instance in [created, updated, imported, tainted] {
        assert!(ok(engine.read(&instance).await).state.is_null());
        assert!(ok(engine.change(&instance, &Json::Null).await).state.is_null());
    }
}

#[tokio::test]
async fn state_that_the_simulator_has_is_marked_beside_the_official_keys() {
    let engine = rehearsal();
    let state = engine.create(&json!({"name": "a"})).await.state;
    let official = Instance { state, private: OFFICIAL.into() };
    let read = ok(engine.read(&official).await);
    assert_eq!(read.private, MARKED.as_bytes());
    assert_eq!(ok(engine.plan(&official, &json!({"name": "a"})).await), read);
}

#[tokio::test]
async fn the_mark_reaches_the_delete_of_a_replacement() {
    let engine = rehearsal();
    let second_plan = engine.plan(&engine.stored(&Json::Null, MARKED), &json!({"name": "b"})).await;
    assert_eq!(ok(second_plan).private, MARKED.as_bytes());
}

#[tokio::test]
async fn the_mark_is_removed_outside_a_rehearsal() {
    let engine = Engine::new(&[("VMUSTER_SIM", "")]);
    let created = engine.create(&json!({"name": "a"})).await;
    assert!(created.private.is_empty());
    let marked = Instance { private: MARKED.into(), ..created };
    assert_eq!(ok(engine.read(&marked).await).private, OFFICIAL.as_bytes());
    let updated = engine.change(&marked, &json!({"name": "a", "memory": 8})).await;
    assert_eq!(ok(updated).private, OFFICIAL.as_bytes());
}
