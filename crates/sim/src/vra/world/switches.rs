//! How the server behaves. Where it is not known what a real one does, a key selects either way.

use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use toml::Spanned;

use crate::world_file::{Mistake, require};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Server {
    /// In real seconds: at high speed a simulated lifetime would pass between any two requests.
    pub token_seconds: Spanned<f64>,
    pub html: Html,
    pub collection: Collection,
    pub intake_seconds: u32,
    pub max_page_size: NonZeroUsize,
    pub max_url_bytes: usize,
    pub off_keeps_address: bool,
    pub busy_hides_actions: bool,
}

impl Default for Server {
    fn default() -> Self {
        Self {
            token_seconds: Spanned::new(0..0, 28_800.0),
            html: Html::Portal,
            collection: Collection::Periodic,
            intake_seconds: 0,
            max_page_size: const { NonZeroUsize::new(200).unwrap() },
            max_url_bytes: 8192,
            off_keeps_address: true,
            busy_hides_actions: false,
        }
    }
}

impl Server {
    pub(super) fn check(&self) -> Result<(), Mistake> {
        let seconds = *self.token_seconds.as_ref();
        require(seconds > 0.0 && seconds <= 1e9, &self.token_seconds, "`token_seconds` must be above 0 and at most 1e9")
    }
}

/// Which requests are answered with a web page.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Html {
    Portal,
    AfterLogin,
    Always,
}

/// When the server learns the addresses that guests report.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Collection {
    Periodic,
    Manual,
    Immediate,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Seven {
    pub version: Version7,
    pub network_list: Encoding,
    pub static_address_late: bool,
    pub dhcp_in_network_list: bool,
    pub keeps_failed_deployment: bool,
    pub partial_phase: Spanned<String>,
    pub destroy_action: String,
    pub lists_subtenants: bool,
    pub machine_actions_overlap: bool,
    pub reconfigure_reads_storage: bool,
    pub missing_entity_status: Spanned<u16>,
    pub bad_login_status: Spanned<u16>,
}

impl Default for Seven {
    fn default() -> Self {
        Self {
            version: Version7::Six,
            network_list: Encoding::Native,
            static_address_late: true,
            dhcp_in_network_list: false,
            keeps_failed_deployment: false,
            partial_phase: Spanned::new(0..0, "PARTIALLY_SUCCESSFUL".into()),
            destroy_action: "Destroy".into(),
            lists_subtenants: true,
            machine_actions_overlap: true,
            reconfigure_reads_storage: true,
            missing_entity_status: Spanned::new(0..0, 404),
            bad_login_status: Spanned::new(0..0, 400),
        }
    }
}

impl Seven {
    pub(super) fn check(&self) -> Result<(), Mistake> {
        let Self { partial_phase: phase, missing_entity_status: missing, bad_login_status: login, .. } = self;
        let is_phase = ["PARTIALLY_SUCCESSFUL", "SUCCESSFUL", "FAILED"].contains(&phase.as_ref().as_str());
        require(is_phase, phase, "`partial_phase` must be PARTIALLY_SUCCESSFUL, SUCCESSFUL or FAILED")?;
        require([400, 404].contains(missing.as_ref()), missing, "`missing_entity_status` must be 400 or 404")?;
        require([400, 401].contains(login.as_ref()), login, "`bad_login_status` must be 400 or 401")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Version7 {
    #[serde(rename = "7.4")]
    Four,
    #[serde(rename = "7.6")]
    Six,
}

/// How a list of objects, such as `NETWORK_LIST`, is written.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Encoding {
    /// Each route's own.
    Native,
    /// As in resource views: each object is the `data` of a wrapper.
    Wrapped,
    /// As in deployments.
    Plain,
    /// As in resources: every value names its type.
    Typed,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Eight {
    pub version: Version8,
    /// In real seconds.
    pub token_idle_seconds: NonZeroU32,
    pub static_address_late: bool,
    pub summary_has_address: bool,
    pub machine_actions_overlap: bool,
    pub actions_change_status: bool,
    pub update_keeps_inputs: bool,
    pub requests_outlive_deployment: bool,
}

impl Default for Eight {
    fn default() -> Self {
        Self {
            version: Version8::Eight,
            token_idle_seconds: const { NonZeroU32::new(1500).unwrap() },
            static_address_late: false,
            summary_has_address: false,
            machine_actions_overlap: false,
            actions_change_status: false,
            update_keeps_inputs: true,
            requests_outlive_deployment: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Version8 {
    #[serde(rename = "8")]
    Eight,
    /// VCF Automation.
    #[serde(rename = "9")]
    Nine,
}
