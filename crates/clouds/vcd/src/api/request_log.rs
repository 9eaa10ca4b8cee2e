//! One line for each request. It has no place for a header, a query string or a body, so none can leak.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct RequestLog(Option<fs_err::File>);

impl RequestLog {
    /// Appends, since several provider processes serve one run.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let file = path.map(|path| fs_err::OpenOptions::new().create(true).append(true).open(path));
        file.transpose().map(Self).map_err(|cause| Error::Settings(format!("cannot keep the request log: {cause}")))
    }

    /// `answer` is `None` when no reply came.
    pub(super) fn record(&self, method: &Method, path: &str, answer: Option<(StatusCode, &HeaderMap)>, took: Duration) {
        let Some(mut file) = self.0.as_ref() else { return };
        let status = answer.as_ref().map_or("-", |(status, _)| status.as_str());
        let id = answer.and_then(|(_, headers)| headers.get("x-vmware-vcloud-request-id")?.to_str().ok());
        let (now, milliseconds) = (Timestamp::now(), took.as_millis());
        let line = format!("{now:.3} {method} {path} {status} {milliseconds}ms {}\n", id.unwrap_or("-"));
        // A full disk must not fail a change that the server has already made.
        let _ = file.write_all(line.as_bytes());
    }
}
