//! The ordinary life of a provider and its resources.

use super::fake::Settings;
use super::*;
use crate::testing::{UNKNOWN, summaries};
use crate::{Event, schema_json};

#[tokio::test]
async fn a_resource_is_created_read_changed_and_deleted() {
    let engine = Engine::new(&[]);
    let config = json!({"name": "a", "disk": [{"name": "e", "size": 1}, {"name": "d", "size": 1}]});
    let created = engine.create(&config).await;
    let expected = json!({
        "id": "a", "name": "a", "href": "https://127.0.0.1:8443/vm", "disk": config["disk"],
        "power_on": true, "thin": true, "eula": true,
        // A zero is stored for what was unknown, but not for what was planned as null.
        "memory": 0, "org": null,
    });
    assert_eq!(created.state, engine.object(&expected));
    assert_eq!(ok(engine.read(&created).await), created);

    let reordered = json!({"name": "a", "disk": [{"name": "d"}, {"name": "e"}]});
    assert_eq!(ok(engine.plan(&created, &reordered).await), created);

    let resized = ok(engine.plan(&created, &json!({"name": "a", "memory": 8})).await);
    assert!(resized.state.attribute("host_name").is_unknown());

    assert_eq!(ok(engine.change(&created, &Json::Null).await), NOTHING);
    assert_eq!(ok(engine.read(&created).await), NOTHING);
}

#[tokio::test]
async fn a_failure_records_what_is_true() {
    let engine = Engine::new(&[]);
    let failed = vec!["Cloud failed".to_owned()];
    let fail = json!({"name": "a", "description": "fail"});
    assert_eq!(engine.change(&NOTHING, &fail).await, (NOTHING.clone(), failed.clone()));

    let (partial, errors) = engine.change(&NOTHING, &json!({"name": "a", "description": "fail late"})).await;
    assert_eq!(errors, failed);
    assert_eq!(partial.state.attribute("id").as_str(), Some("a"));
    assert!(partial.state.attribute("memory").is_null());
    assert_eq!(engine.change(&partial, &fail).await, (partial, failed.clone()));

    let broken = engine.stored(&json!({"id": "a", "description": "fail"}), "null");
    assert_eq!(engine.read(&broken).await, (broken.clone(), failed.clone()));
    assert_eq!(engine.change(&broken, &Json::Null).await, (broken, failed));
}

#[tokio::test]
async fn a_panic_is_an_error_that_keeps_the_state() {
    let engine = Engine::new(&[]);
    let prior = engine.create(&json!({"name": "a"})).await;
    let (after, errors) = engine.change(&prior, &json!({"name": "a", "description": "panic"})).await;
    assert_eq!(errors, ["The provider failed unexpectedly"]);
    assert_eq!(after, prior);
}

#[tokio::test]
async fn the_error_for_a_panic_quotes_no_value() {
    let secret = String::from("hunter2");
    let call = crate::server::isolation::isolated::<()>(async move { panic!("{secret}") });
    assert!(!call.await.unwrap_err()[0].detail.contains("hunter2"));
}

#[tokio::test]
async fn a_change_outlives_a_stop_and_its_own_call() {
    let engine = Engine::new(&[]);
    let config = json!({"name": "a", "description": "slow"});
    tokio::select! {
        _ = engine.create(&config) => unreachable!("the write has not been resumed"),
        () = engine.cloud().started.notified() => {}
    }
    engine.0.stop(Request::new(proto::Empty {})).await.unwrap();
    engine.cloud().resume.notify_one();
    engine.cloud().finished.notified().await;
    assert!(engine.cloud().vms.lock().unwrap().contains_key("a"));
    assert_eq!(engine.cloud().events.lock().unwrap().last(), Some(&Event::Stop));
}

#[tokio::test]
async fn only_changes_that_will_arrive_are_announced() {
    use Event::{Call, ChangePlanned, PlannedChangeArrived};
    let engine = Engine::new(&[]);
    let events = || std::mem::take(&mut *engine.cloud().events.lock().unwrap());
    let prior = engine.create(&json!({"name": "a"})).await;
    assert_eq!(events(), [Call, ChangePlanned, Call, PlannedChangeArrived]);

    for (config, expected) in [
        (json!({"name": "a", "memory": 8}), &[Call, ChangePlanned][..]),
        (json!({"name": "a"}), &[Call]),
        (json!({"name": "b"}), &[Call]),
        (json!({"name": "a", "memory": 7}), &[Call]),
        // The resource's own plan undoes a change that would have replaced it.
        (json!({"name": "a", "org": "any", "image": "i"}), &[Call, ChangePlanned]),
    ] {
        engine.plan(&prior, &config).await;
        assert_eq!(events(), expected, "{config}");
    }
    engine.change(&prior, &Json::Null).await;
    assert_eq!(events(), [Call, Call]);
}

#[tokio::test]
async fn a_plan_refuses_what_was_unknown_before_and_repeats_no_warning() {
    let engine = Engine::new(&[]);
    ok(engine.plan(&NOTHING, &json!({"name": "a", "template": "t", "eula": UNKNOWN})).await);
    let (_, errors) = engine.plan(&NOTHING, &json!({"name": "a", "eula": false})).await;
    assert_eq!(errors, ["Unsupported argument `eula`"]);
}

#[tokio::test]
async fn an_import_stores_zero_values() {
    let engine = Engine::new(&[]);
    engine.create(&json!({"name": "a", "power_on": false})).await;
    let imported = ok(engine.import(TYPE_NAME, "a").await);
    assert_eq!(imported.state.attribute("power_on"), &Value::Bool(false));
    assert_eq!(engine.import(TYPE_NAME, "b").await.1, ["Nothing to import"]);
    assert_eq!(engine.import("test_other", "a").await.1, ["Unknown resource type"]);
}

#[tokio::test]
async fn state_is_upgraded_by_its_version() {
    let engine = Engine::new(&[]);
    let stored = json!({"id": "a", "ram": 4, "memory": "8"});
    let upgraded = |memory| engine.object(&json!({"id": "a", "memory": memory}));
    assert_eq!(ok(engine.upgrade(0, &stored).await).state, upgraded(4));
    assert_eq!(ok(engine.upgrade(1, &stored).await).state, upgraded(8));
    assert_eq!(engine.upgrade(2, &stored).await.1, ["State from a newer provider"]);
}

#[test]
fn a_setting_comes_from_the_block_then_its_variable_then_its_default() {
    let variables = [("TEST_URL", "v"), ("TEST_RETRIES", ""), ("TEST_INSECURE", "1")];
    let expected = Settings { url: "u".into(), retries: 3.into(), insecure: true.into() };
    assert_eq!(Engine::new(&variables).cloud().settings, expected);
}

#[test]
fn variables_are_validated_like_the_block() {
    let server = Server::<Cloud>::new([("TEST_RETRIES", "-1"), ("TEST_INSECURE", "yes")].into_iter().collect());
    let errors = server.start_session(value(&server.schema.ty, &json!({}))).unwrap_err();
    assert_eq!(
        summaries(&errors),
        ["insecure: Invalid value in TEST_INSECURE", "url: Missing required argument", "retries: Invalid value",]
    );
}

#[test]
fn a_required_setting_is_optional_while_its_variable_is_set() {
    let url = |engine: Engine| engine.0.schema.to_json()["block"]["attributes"]["url"].clone();
    assert_eq!(url(Engine::new(&[]))["required"], true);
    assert_eq!(url(Engine::new(&[("TEST_URL", "v")]))["optional"], true);
}

#[test]
fn the_schema_has_the_form_that_the_engine_prints() {
    let schema = &schema_json::<Cloud>()["resource_schemas"][TYPE_NAME];
    assert_eq!(schema["version"], 1);
    let block = &schema["block"];
    assert_eq!(block["description"], "A machine for tests.");
    assert_eq!(
        block["attributes"]["name"],
        json!({"type": "string", "required": true, "description": "Its name.", "description_kind": "plain"})
    );
    assert_eq!(block["attributes"]["tags"]["type"], json!(["set", "string"]));
    assert_eq!(block["block_types"]["boot"]["max_items"], 1);
    assert_eq!(block["block_types"]["disk"]["nesting_mode"], "set");
    assert_eq!(block["block_types"]["network"]["block"]["attributes"]["type"]["required"], true);
}

#[tokio::test]
async fn a_warning_comes_with_its_own_apply_whatever_the_outcome() {
    let engine = Engine::new(&[]);
    let said = async |config| engine.change(&NOTHING, &config).await.1;
    assert_eq!(said(json!({"name": "a", "image": "old"})).await, ["Old image"]);
    assert_eq!(said(json!({"name": "b", "image": "old", "description": "fail"})).await, ["Old image", "Cloud failed"]);
    assert_eq!(said(json!({"name": "c"})).await, [""; 0]);
}
