//! Requests, answers, and agreeing on a protocol version.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{OnceCell, Semaphore};

use crate::{Cause, Error, process, receipt, secrets};

const NEWEST_VERSION: u32 = 2;
/// Told of a stemcell that is older, a CPI looks for BOSH's registry server, which we do not have.
const STEMCELL_VERSION: u32 = 2;

#[derive(Clone, Debug)]
pub struct Settings {
    pub executable: PathBuf,
    /// Tells the CPI whose things these are. It must stay the same from run to run.
    pub director_uuid: String,
    /// How many calls may run at once. At least 1.
    pub max_parallel: u16,
    /// For one call, from when it starts to run.
    pub timeout: Duration,
    /// The newest protocol version to speak: 1 or 2.
    pub api_version: u32,
    /// The environment variables to pass on, besides `PATH`, `HOME` and `TMPDIR`.
    pub variables: Vec<String>,
    /// Where to append the CPI's own log. It may hold secrets, so without a file it is dropped.
    pub log: Option<PathBuf>,
}

impl Settings {
    pub fn new(executable: impl Into<PathBuf>, director_uuid: impl Into<String>) -> Self {
        Self {
            executable: executable.into(),
            director_uuid: director_uuid.into(),
            max_parallel: 16,
            timeout: Duration::from_hours(1),
            api_version: NEWEST_VERSION,
            variables: Vec::new(),
            log: None,
        }
    }
}

/// A CPI executable. It is first run at the first call.
pub struct Cpi {
    settings: Settings,
    slots: Semaphore,
    version: OnceCell<u32>,
}

#[derive(Default)]
pub(crate) struct Call {
    pub(crate) method: &'static str,
    pub(crate) arguments: Value,
    pub(crate) stemcell_version: Option<u32>,
    /// The part of the arguments that no error may quote.
    pub(crate) private: Value,
    /// Where the answer is kept.
    pub(crate) receipt: Option<PathBuf>,
}

/// How a call ended whose caller did not live to hear it.
#[derive(Debug, PartialEq, Eq)]
pub enum Receipt<T> {
    Made(T),
    /// The CPI refused, or was never started.
    Refused,
    /// The CPI gave no answer, or none was kept.
    Blank,
}

#[derive(Deserialize)]
struct Failure {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
    ok_to_retry: Option<bool>,
}

impl Cpi {
    pub fn new(settings: Settings) -> Self {
        Self { slots: Semaphore::new(settings.max_parallel.into()), settings, version: OnceCell::new() }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, method: &'static str, arguments: Value) -> Result<T, Error> {
        self.send(&Call { method, arguments, ..Call::default() }).await
    }

    pub(crate) async fn send<T: DeserializeOwned>(&self, call: &Call) -> Result<T, Error> {
        let version = *self.version.get_or_try_init(|| self.negotiate()).await?;
        self.exchange(call, Some(version)).await
    }

    async fn negotiate(&self) -> Result<u32, Error> {
        #[derive(Deserialize)]
        struct Info {
            api_version: Option<u32>,
        }
        let call = Call { method: "info", arguments: json!([]), ..Call::default() };
        let theirs = match self.exchange::<Option<Info>>(&call, None).await {
            Err(error) if error.is_not_implemented() => None,
            info => info?.and_then(|info| info.api_version),
        };
        Ok(theirs.unwrap_or(1).min(self.settings.api_version).clamp(1, NEWEST_VERSION))
    }

    async fn exchange<T: DeserializeOwned>(&self, call: &Call, version: Option<u32>) -> Result<T, Error> {
        let _slot = self.slots.acquire().await.expect("the semaphore is never closed");
        let id = format!("cpi-{}", fastrand::u32(100_000..1_000_000));
        let context = json!({ "director_uuid": self.settings.director_uuid, "request_id": id });
        let mut request = json!({ "method": call.method, "arguments": call.arguments, "context": context });
        if let Some(version) = version {
            request["api_version"] = version.into();
        }
        if version > Some(1) {
            request["context"]["vm"]["stemcell"]["api_version"] =
                call.stemcell_version.unwrap_or(STEMCELL_VERSION).into();
        }
        process::append_to_log(&self.settings, &format!("--- {id} {}\n", call.method));
        self.result(call, &request).await.map_err(|cause| Error { method: call.method, cause })
    }

    /// The exit code means nothing where there is an answer.
    async fn result<T: DeserializeOwned>(&self, call: &Call, request: &Value) -> Result<T, Cause> {
        let (status, printed) =
            process::run(&self.settings, request.to_string().as_bytes(), call.receipt.as_deref()).await?;
        if printed.trim_ascii().is_empty() {
            return Err(Cause::Died(status));
        }
        self.interpret(call, &printed)
    }

    /// Waits for the call if it is still under way.
    pub(crate) async fn recall<T: DeserializeOwned>(
        &self,
        method: &'static str,
        receipt: &Path,
    ) -> Result<Receipt<T>, Error> {
        if receipt::is_unasked(receipt) {
            return Ok(Receipt::Refused);
        }
        let printed =
            receipt::collect(receipt, self.settings.timeout).await.map_err(|cause| Error { method, cause })?;
        Ok(match self.interpret(&Call { receipt: Some(receipt.into()), ..Call::default() }, &printed) {
            Ok(made) => Receipt::Made(made),
            Err(Cause::Refused { .. }) => Receipt::Refused,
            Err(_) => Receipt::Blank,
        })
    }

    fn interpret<T: DeserializeOwned>(&self, call: &Call, printed: &[u8]) -> Result<T, Cause> {
        let Ok(Value::Object(mut answer)) = serde_json::from_slice(printed) else {
            process::append_to_log(&self.settings, &format!("{}\n", printed.trim_ascii_end().escape_ascii()));
            let made = call.receipt.as_ref().and_then(|_| serde_json::from_value(receipt::salvage(printed)?).ok());
            return made.ok_or(Cause::Malformed("is not one JSON object"));
        };
        process::append_to_log(&self.settings, answer.get("log").and_then(Value::as_str).unwrap_or_default());
        if let Some(error) = answer.remove("error").filter(|error| !error.is_null()) {
            let failure: Failure =
                serde_json::from_value(error).map_err(|_| Cause::Malformed("has a malformed `error`"))?;
            let clean = |text: &str| secrets::redact(text, &call.arguments, &call.private);
            let kind = failure.kind.as_deref().unwrap_or("Unknown").trim_start_matches("Bosh::Clouds::");
            return Err(Cause::Refused {
                kind: secrets::redact(kind, &Value::Null, &Value::Null),
                message: clean(&failure.message.unwrap_or_default()),
                ok_to_retry: failure.ok_to_retry.unwrap_or_default(),
            });
        }
        let result = answer.remove("result").ok_or(Cause::Malformed("has no `result`"))?;
        serde_json::from_value(result).map_err(|_| Cause::Malformed("has a `result` of the wrong type"))
    }
}
