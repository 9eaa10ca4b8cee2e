//! One call of the test CPI: checks the request, records it, and does what the test has queued for it.

mod methods;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, process, thread};

use methods::{Cloud, Outcome, error};
use serde_json::{Value, json};
use vmuster_test_cpi::folder::Folder;

fn main() {
    let link = PathBuf::from(env::args_os().next().expect("a program has a name"));
    let folder = Folder(link.parent().expect("it is run by a path").to_owned());
    let answer = match call(&folder) {
        Ok(result) => json!({ "result": result, "error": null, "log": "" }),
        Err(error) => json!({ "result": null, "error": error, "log": "the call failed\n" }),
    };
    // The caller may have been killed.
    _ = io::stdout().write_all(answer.to_string().as_bytes());
}

fn call(folder: &Folder) -> Outcome {
    let newest = folder.get("settings", "api_version").and_then(|version| version.as_u64()).expect("it was set up");
    let request: Value =
        serde_json::from_reader(io::stdin().lock()).map_err(|_| error("CpiError", "not one JSON value"))?;
    let (method, arguments) = check(&request, newest).map_err(|flaw| error("CpiError", flaw))?;
    let effect = arrive(folder, method, &request);
    if folder.get("lacking", method).is_some() {
        return Err(error("NotImplemented", method));
    }
    if let Some(error) = effect.get("error") {
        return Err(error.clone());
    }
    if let Some(text) = effect["print"].as_str() {
        _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
        process::exit(0);
    }
    if effect == "hold before" {
        hold(folder);
    }
    let outcome = {
        let _lock = folder.lock();
        Cloud { folder, newest, version: request["api_version"].as_u64().unwrap_or(1) }.call(method, arguments)
    };
    match effect.as_str() {
        Some("hold after") => hold(folder),
        Some("die") => process::exit(9),
        _ => {}
    }
    outcome
}

fn check(request: &Value, newest: u64) -> Result<(&str, &[Value]), &'static str> {
    let keys = request.as_object().ok_or("the request is not a map")?.keys();
    let method = request["method"].as_str().ok_or("no method")?;
    let is_text = |key: &str| request["context"][key].as_str().is_some_and(|text| !text.is_empty());
    let version = request.get("api_version");
    let flaws = [
        (env::args_os().len() > 1, "a CPI takes no command-line arguments"),
        (
            keys.into_iter().any(|key| !["method", "arguments", "context", "api_version"].contains(&key.as_str())),
            "unknown key",
        ),
        (!is_text("director_uuid") || !is_text("request_id"), "the context lacks director_uuid or request_id"),
        (method == "info" && version.is_some(), "info comes before a version is agreed"),
        (
            version.is_some_and(|version| !version.as_u64().is_some_and(|v| (1..=newest).contains(&v))),
            "unknown api_version",
        ),
    ];
    match flaws.into_iter().find(|(is_flawed, _)| *is_flawed) {
        Some((_, flaw)) => Err(flaw),
        None => Ok((method, request["arguments"].as_array().ok_or("no arguments")?)),
    }
}

/// Records the request, and takes the effect that is queued for it, or null.
fn arrive(folder: &Folder, method: &str, request: &Value) -> Value {
    let _lock = folder.lock();
    let log = fs::OpenOptions::new().create(true).append(true).open(folder.calls());
    log.and_then(|mut log| log.write_all(format!("{request}\n").as_bytes())).expect("the call is recorded");
    match &folder.list("effects", method)[..] {
        [] => Value::Null,
        [first, rest @ ..] => {
            folder.put("effects", method, &rest.into());
            first.clone()
        }
    }
}

fn hold(folder: &Folder) {
    let name = process::id().to_string();
    folder.put("held", &name, &json!(true));
    while folder.get("held", &name).is_some() {
        thread::sleep(Duration::from_millis(10));
    }
    if folder.get("settings", "api_version").is_none() {
        process::exit(1);
    }
}
