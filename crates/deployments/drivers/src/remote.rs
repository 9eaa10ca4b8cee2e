//! What the drivers of remote clouds share: their common options, and the way to their guests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use vmuster_runtime::lock;

use crate::cloud_init::{Guest, USER};
use crate::home::Home;
use crate::properties::Reader;
use crate::{Addressing, DriverError, NetworkRequest, Owner, SshEndpoint, VmRequest};

pub(crate) struct Remote {
    cloud: &'static str,
    pub(crate) home: Home,
    pub(crate) journal: PathBuf,
    pub(crate) boot_timeout: Duration,
    pub(crate) user: String,
    port: u16,
    ignored: BTreeSet<String>,
    /// When this process started each VM.
    started: Mutex<HashMap<String, Instant>>,
}

impl Remote {
    /// `own` are the options that the driver reads itself.
    pub(crate) fn new(
        cloud: &'static str,
        options: &BTreeMap<String, String>,
        own: &[&str],
        home: Option<&str>,
        owner: Owner,
    ) -> Result<Self, DriverError> {
        let mut remote = Self {
            cloud,
            home: Home::new(home),
            journal: owner.state.with_added_extension("journal"),
            boot_timeout: Duration::from_mins(10),
            user: USER.into(),
            port: 22,
            ignored: BTreeSet::new(),
            started: Mutex::default(),
        };
        for (key, value) in options.iter().filter(|(key, _)| !own.contains(&key.as_str())) {
            let number = || value.parse().map(NonZeroU16::get).map_err(|_| wrong(key, "a number from 1 to 65535"));
            match key.as_str() {
                "boot-timeout" => remote.boot_timeout = Duration::from_secs(number()?.into()),
                "ssh-port" => remote.port = number()?,
                "ssh-user" if is_account(value) => remote.user.clone_from(value),
                "ssh-user" => return Err(wrong(key, "the name of an account")),
                "ignore" => remote.ignored.extend(value.split(',').map(|name| name.trim().to_owned())),
                _ => {
                    let own = own.join("`, `");
                    return Err(DriverError::Failed(format!(
                        "{cloud} has no cloud option `{key}`: it has `{own}`, `boot-timeout`, `ssh-port`, `ssh-user` and `ignore`"
                    )));
                }
            }
        }
        Ok(remote)
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(self.cloud, &self.ignored)
    }

    pub(crate) fn note_start(&self, cid: &str) {
        lock(&self.started).insert(cid.to_owned(), Instant::now());
    }

    pub(crate) fn boot_time_left(&self, cid: &str) -> Duration {
        lock(&self.started).get(cid).map_or(Duration::ZERO, |start| self.boot_timeout.saturating_sub(start.elapsed()))
    }

    /// The address of a simulated VM may be that of someone's real machine, so a rehearsal goes only to this one.
    pub(crate) fn endpoint(&self, address: Option<IpAddr>) -> Result<SshEndpoint, DriverError> {
        let address = address.ok_or_else(|| DriverError::Failed("its VM has no address".into()))?;
        if vmuster_runtime::is_simulated() && !address.is_loopback() {
            return Err(DriverError::Unsupported("simulated VMs have no SSH: deploy with `--vms-only`".into()));
        }
        Ok(SshEndpoint { host: address.to_string(), port: self.port, user: self.user.clone() })
    }

    pub(crate) fn no_stemcells(&self) -> DriverError {
        DriverError::Unsupported(format!("{} takes no stemcells: give `deploy` an `--image`", self.cloud))
    }
}

/// The value is not quoted: it may be a secret that was given by mistake.
pub(crate) fn wrong(option: &str, wanted: &str) -> DriverError {
    DriverError::Failed(format!("the cloud option `{option}` must be {wanted}"))
}

fn is_account(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// At most `longest` characters that any cloud takes at the start of a name.
pub(crate) fn tame(name: &str, longest: usize) -> String {
    let tame = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
    let tame: String = tame.skip_while(|c| *c == '-').take(longest).collect();
    if tame.is_empty() { "x".into() } else { tame }
}

impl VmRequest {
    /// The networks that need a card, with that of the default gateway first.
    pub(crate) fn cards(&self) -> Vec<&NetworkRequest> {
        let mut cards: Vec<_> = self.networks.iter().filter(|network| !network.is_vip()).collect();
        cards.sort_by_key(|network| !network.is_default_for("gateway"));
        cards
    }

    pub(crate) fn guest(&self) -> Guest<'_> {
        let zone = self.zone.as_ref().map(|zone| zone.name.as_str());
        Guest { id: &self.agent_id, marks: &self.marks, zone, keys: self.keys.as_ref() }
    }
}

impl NetworkRequest {
    pub(crate) fn is_vip(&self) -> bool {
        matches!(self.addressing, Addressing::Vip { .. })
    }

    pub(crate) fn is_default_for(&self, role: &str) -> bool {
        self.default_for.iter().any(|its| its == role)
    }

    pub(crate) fn manual_ip(&self) -> Option<IpAddr> {
        if let Addressing::Manual { ip, .. } = self.addressing { Some(ip) } else { None }
    }
}
