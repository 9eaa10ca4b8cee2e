//! Files from the transfer service, which can be far larger than memory.

use std::path::Path;
use std::time::{Duration, Instant};

use reqwest::Method;
use tempfile::NamedTempFile;
use tokio::io::AsyncWriteExt;
use url::Url;
use vmuster_runtime::http::{self, Reply};

use super::Api;
use super::session::accepting;
use crate::{Error, Result, Subject};

const LONGEST_DOWNLOAD: Duration = Duration::from_hours(12);

impl Api {
    /// Saves the file at `link`. It appears whole or not at all, and only its owner can read it.
    pub(crate) async fn download(&self, link: &Url, target: &Path) -> Result<()> {
        // Only the path is taken from the server's link, so that the login reaches no other host.
        let mut url = self.base.clone();
        url.set_path(link.path());
        self.persist(|| Box::pin(self.download_once(&url, target))).await
    }

    async fn download_once(&self, url: &Url, target: &Path) -> Result<()> {
        let unwritable = |cause: std::io::Error| {
            Error::invalid(Subject::Argument("download_to_file"), format!("cannot write {}: {cause}", target.display()))
        };
        let partial = NamedTempFile::new_in(target.parent().unwrap_or(target)).map_err(unwritable)?;
        let mut file = tokio::fs::File::from_std(partial.reopen().map_err(unwritable)?);

        let session = self.login().await?;
        let request = accepting(session.version, session.authorize(self.http.request(Method::GET, url.clone())));
        let started = Instant::now();
        let response = self.http.open(request.timeout(LONGEST_DOWNLOAD)).await;
        // The real path is a ticket that lets anyone fetch the file.
        let answer = response.as_ref().ok().map(|response| (response.status(), response.headers()));
        self.log.record(&Method::GET, "/transfer", answer, started.elapsed());
        let mut response = response?;
        self.accepted(Reply { status: response.status(), headers: response.headers().clone(), body: Vec::new() })?;

        let stalled = |_| http::Error::Lost("the download stalled".into());
        while let Some(chunk) =
            tokio::time::timeout(http::TIMEOUT, response.chunk()).await.map_err(stalled)?.map_err(http::Error::from)?
        {
            file.write_all(&chunk).await.map_err(unwritable)?;
        }
        file.flush().await.map_err(unwritable)?;
        partial.persist(target).map(drop).map_err(|cause| unwritable(cause.error))
    }
}
