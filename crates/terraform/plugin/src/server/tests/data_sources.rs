//! A data source with a model of its own, and one that mirrors a resource.

use super::*;
use crate::testing::{UNKNOWN, Vm};
use crate::{Attr, DataSource, Diagnostic, Diagnostics, Mirror, block, schema_json, warn};

block! {
    pub(super) struct Price {
        id: String = id(),
        name: String = optional().exactly_one_of(&["name", "code"]),
        code: i64 = optional(),
        tax: f64 = optional().default(0.25),
        total: f64 = computed(),
        note: String = computed(),
        parts: Vec<Part> = computed_set(),
    }

    pub(super) struct Part {
        name: String = computed(),
    }
}

pub(super) struct PriceSource;

impl DataSource for PriceSource {
    type Provider = Cloud;
    type Model = Price;
    const TYPE_NAME: &'static str = "test_price";

    async fn read(_: &Cloud, config: Price) -> Result<Price, Diagnostics> {
        if config.code == Attr::Known(0) {
            warn(Diagnostic::warning("Old code", ""));
            return Err(Diagnostic::error("No price", "").into());
        }
        let total = config.tax.get().map(|tax| 10.0 * (1.0 + tax)).into();
        Ok(Price { total, note: "".into(), parts: vec![Part { name: "p".into() }].into(), ..config })
    }
}

pub(super) struct VmSource;

impl DataSource for VmSource {
    type Provider = Cloud;
    type Model = Vm;
    const TYPE_NAME: &'static str = TYPE_NAME;
    const MIRROR: Option<Mirror> =
        Some(Mirror { required: &["name"], optional: &["thin"], optional_computed: &["memory"], omitted: &["eula"] });

    async fn read(_: &Cloud, config: Vm) -> Result<Vm, Diagnostics> {
        Ok(Vm { eula: true.into(), ..config })
    }
}

impl Engine {
    fn data(&self, type_name: &str, attributes: &Json) -> Value {
        value(&self.0.registry.data_sources[type_name].schema.ty, attributes)
    }

    async fn read_data(&self, type_name: &str, config: &Json) -> (Value, Vec<String>) {
        let request = proto::ReadDataRequest {
            type_name: type_name.into(),
            config: Some((&self.data(type_name, config)).into()),
        };
        let it = self.0.read_data_source(Request::new(request)).await.unwrap().into_inner();
        let state = crate::server::wire::decode(&self.0.registry.data_sources[type_name].schema, it.state.as_ref());
        (state.unwrap(), it.diagnostics.into_iter().map(|it| it.summary).collect())
    }
}

#[tokio::test]
async fn a_read_gets_defaults_and_keeps_zero_values() {
    let engine = Engine::new(&[]);
    let (state, diagnostics) = engine.read_data("test_price", &json!({"name": "a"})).await;
    let expected = Price {
        name: "a".into(),
        tax: 0.25.into(),
        total: 12.5.into(),
        note: "".into(),
        parts: vec![Part { name: "p".into() }].into(),
        ..Price::default()
    };
    assert_eq!((crate::Block::from_object(&state), diagnostics), (Ok(expected), vec![]));
}

#[tokio::test]
async fn a_failed_read_keeps_its_warnings() {
    let (state, diagnostics) = Engine::new(&[]).read_data("test_price", &json!({"code": 0})).await;
    assert_eq!((state, diagnostics), (Value::Null, vec!["Old code".into(), "No price".into()]));
}

#[test]
fn exactly_one_of_waits_for_unknowns() {
    let engine = Engine::new(&[]);
    let fails = |config| {
        engine.0.registry.data_sources["test_price"].validate(&engine.data("test_price", &config)).has_errors()
    };
    assert!(fails(json!({})) && fails(json!({"name": "a", "code": 1})));
    assert!(
        !fails(json!({"code": 1})) && !fails(json!({"code": UNKNOWN})) && !fails(json!({"name": "a", "code": UNKNOWN}))
    );
}

#[test]
fn a_mirror_computes_all_but_its_arguments() {
    let schemas = schema_json::<Cloud>();
    let block = &schemas["data_source_schemas"][TYPE_NAME]["block"];
    let presence =
        |name: &str| ["required", "optional", "computed"].map(|flag| block["attributes"][name][flag] == true);
    assert_eq!(presence("name"), [true, false, false]);
    assert_eq!(presence("thin"), [false, true, false]);
    assert_eq!(presence("memory"), [false, true, true]);
    assert_eq!(presence("network"), [false, false, true]);
    assert_eq!(block["attributes"]["disk"]["type"][0], "set");
    assert!(block["attributes"]["eula"].is_null() && block["block_types"].is_null());
}

#[tokio::test]
async fn a_mirror_drops_defaults_and_keeps_the_checks_of_its_arguments() {
    let (engine, config) = (Engine::new(&[]), json!({"name": "a"}));
    assert_eq!(engine.read_data(TYPE_NAME, &config).await, (engine.data(TYPE_NAME, &config), vec![]));
    assert_eq!(engine.read_data(TYPE_NAME, &json!({"name": "a", "memory": 5})).await.1, ["Invalid value"]);
}
