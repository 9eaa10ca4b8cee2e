//! The flags and variables that name a gateway host.

use std::env;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use vmuster_executor::Gateway;

use crate::globals::is_on;

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq)]
#[expect(clippy::doc_markdown, reason = "it is help text")]
pub(crate) struct GatewayFlags {
    /// Reach VMs by SSH through this host [env: BOSH_GW_HOST]
    #[arg(id = "gw-host", long = "gw-host", value_name = "HOST[:PORT]")]
    host: Option<String>,
    /// The user on the gateway [env: BOSH_GW_USER]
    #[arg(id = "gw-user", long = "gw-user", value_name = "USER")]
    user: Option<String>,
    /// The key for the gateway [env: BOSH_GW_PRIVATE_KEY]
    #[arg(id = "gw-private-key", long = "gw-private-key", value_name = "FILE")]
    private_key: Option<String>,
    /// The file that holds the gateway's host key, if not your own known_hosts [env: VMUSTER_GW_KNOWN_HOSTS]
    #[arg(id = "gw-known-hosts", long = "gw-known-hosts", value_name = "FILE")]
    known_hosts: Option<String>,
    /// Use no gateway, whatever is set [env: BOSH_GW_DISABLE]
    #[arg(id = "gw-disable", long = "gw-disable")]
    disable: bool,
}

impl GatewayFlags {
    pub(crate) fn over(self, before: Self) -> Self {
        Self {
            host: self.host.or(before.host),
            user: self.user.or(before.user),
            private_key: self.private_key.or(before.private_key),
            known_hosts: self.known_hosts.or(before.known_hosts),
            disable: self.disable || before.disable,
        }
    }

    pub(crate) fn gateway(&self) -> Result<Option<Gateway>> {
        if self.disable
            || is_on("BOSH_GW_DISABLE").map_err(|_| anyhow::anyhow!("BOSH_GW_DISABLE must be `true` or `false`"))?
        {
            return Ok(None);
        }
        let Some(host) = given(self.host.as_ref(), "BOSH_GW_HOST") else {
            ensure!(*self == Self::default(), "the other `--gw-` flags need `--gw-host` or BOSH_GW_HOST");
            return Ok(None);
        };
        ensure!(is_word(&host, ":[]"), "the gateway must be a host's name or address, perhaps with `:PORT`");
        let user = given(self.user.as_ref(), "BOSH_GW_USER");
        ensure!(
            user.as_ref().is_none_or(|user| is_word(user, "@")),
            "the gateway's user is not the name of an account"
        );
        Ok(Some(Gateway {
            host,
            user,
            private_key: file(given(self.private_key.as_ref(), "BOSH_GW_PRIVATE_KEY"), "private key")?,
            known_hosts: file(given(self.known_hosts.as_ref(), "VMUSTER_GW_KNOWN_HOSTS"), "known hosts")?,
            is_explicit: self.host.is_some(),
        }))
    }
}

fn given(flag: Option<&String>, variable: &str) -> Option<String> {
    flag.cloned().or_else(|| env::var(variable).ok()).filter(|value| !value.is_empty())
}

fn is_word(text: &str, also: &str) -> bool {
    !text.starts_with('-') && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c) || also.contains(c))
}

/// The text is not quoted back, since it may be a key in place of a path.
fn file(path: Option<String>, what: &str) -> Result<Option<PathBuf>> {
    let whole = path.map(std::fs::canonicalize).transpose();
    whole.with_context(|| format!("cannot find the file of the gateway's {what}"))
}
