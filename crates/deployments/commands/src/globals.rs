//! The flags that every deployment command takes, before or after its name.

use std::env;
use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use clap::error::ErrorKind;

use crate::failure::Hinted;
use crate::gateway::GatewayFlags;

#[derive(clap::Args, Clone, Debug, Default, PartialEq, Eq)]
#[command(next_help_heading = "Options of all deployment commands")]
#[expect(clippy::struct_excessive_bools, clippy::doc_markdown, reason = "each is a flag, with its help text")]
pub struct Globals {
    /// The deployment to act on [env: BOSH_DEPLOYMENT]
    #[arg(short, long, value_name = "NAME")]
    pub(crate) deployment: Option<String>,
    /// Go ahead without asking [env: BOSH_NON_INTERACTIVE]
    #[arg(short, long)]
    pub(crate) non_interactive: bool,
    /// Print one JSON document, in the BOSH CLI's form
    #[arg(long)]
    pub(crate) json: bool,
    /// Show only this column of a table (repeatable)
    #[arg(long = "column", value_name = "NAME")]
    pub(crate) columns: Vec<String>,
    /// Print tables as on a terminal, even into a pipe [env: BOSH_TTY]
    #[arg(long)]
    pub(crate) tty: bool,
    /// Use no colour [env: NO_COLOR]
    #[arg(long)]
    pub(crate) no_color: bool,
    /// How many instances `ssh` runs a command on at once [default: 32]
    #[arg(long, value_name = "N")]
    pub(crate) parallel: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(crate) gateway: GatewayFlags,
}

impl Globals {
    /// Joins the flags before the command's name, those after it, which win, and the environment.
    pub(crate) fn settle(before: Self, after: Self) -> Result<Self, clap::Error> {
        let deployment = after.deployment.or(before.deployment).or_else(|| env::var("BOSH_DEPLOYMENT").ok());
        Ok(Self {
            deployment: deployment.filter(|name| !name.is_empty()),
            non_interactive: before.non_interactive || after.non_interactive || is_on("BOSH_NON_INTERACTIVE")?,
            json: before.json || after.json,
            columns: [before.columns, after.columns].concat(),
            tty: before.tty || after.tty || is_on("BOSH_TTY")?,
            no_color: before.no_color || after.no_color || env::var_os("NO_COLOR").is_some_and(|on| !on.is_empty()),
            parallel: after.parallel.or(before.parallel),
            gateway: after.gateway.over(before.gateway),
        })
    }

    pub(crate) fn required_deployment(&self) -> Result<&str> {
        self.deployment.as_deref().ok_or_else(|| {
            Hinted::new(anyhow!("no deployment is named"))
                .hint("pass `-d NAME` or set BOSH_DEPLOYMENT; `vmuster deployments` lists the names")
                .into()
        })
    }
}

pub(crate) fn is_on(variable: &str) -> Result<bool, clap::Error> {
    let value = env::var_os(variable).unwrap_or_default();
    match value.to_ascii_lowercase().to_str() {
        Some("" | "0" | "f" | "false") => Ok(false),
        Some("1" | "t" | "true") => Ok(true),
        _ => {
            let message = format!("{variable} must be `true` or `false`, not `{}`", value.display());
            Err(clap::Error::raw(ErrorKind::InvalidValue, message))
        }
    }
}
