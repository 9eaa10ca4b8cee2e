//! One token for all callers.

use std::sync::Arc;

use url::Url;
use vmuster_runtime::{Pace, Secret, http};

use crate::{Error, Settings};

pub(crate) struct Session {
    pub(crate) http: http::Client,
    pub(crate) endpoint: Url,
    pub(crate) subscription: String,
    pub(crate) pace: Pace,
}

pub(crate) struct Token {
    pub(crate) access: Secret,
    pub(crate) auxiliary: Option<Secret>,
}

pub struct Principal;

impl Session {
    pub(crate) async fn open(_: &Settings) -> Result<Self, Error> {
        Err(Error::Login("not written yet".into()))
    }
    pub(crate) async fn token(&self) -> Result<Arc<Token>, Error> {
        Err(Error::Login("not written yet".into()))
    }
    pub(crate) async fn principal(&self) -> Result<Principal, Error> {
        Err(Error::Login("not written yet".into()))
    }
    pub(crate) fn expire(&self, _: &Arc<Token>) {}
}
