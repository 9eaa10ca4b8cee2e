//! Starts a cloud with its two servers.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::process::Command;
use std::sync::Arc;

use anyhow::Context;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::azure::Azure;
use crate::clock::Clock;
use crate::cloud::Cloud;
use crate::environment::Environment;
use crate::faults::Faults;
use crate::options::{CloudName, Options};
use crate::report::{self, Report};
use crate::simulator::{Rehearsed, Simulator};
use crate::vra::{Generation, Vra};
use crate::{controls, https, vcd};

/// A running simulator. It stops serving when dropped.
pub struct Simulation {
    pub(crate) environment: Environment,
    simulator: Arc<Simulator>,
    profile: String,
    _authority: NamedTempFile,
    _servers: JoinSet<()>,
}

impl Simulation {
    /// Serves the cloud and its controls on free loopback ports, on the current tokio runtime.
    pub async fn start(options: &Options, clock: Clock) -> anyhow::Result<Self> {
        let (api, api_url) = listen("https").await?;
        let (control, control_url) = listen("http").await?;
        let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let cloud: Box<dyn Cloud> = match options.cloud {
            CloudName::Vcd => Box::new(vcd::Vcd::new(options, api_url, seed, clock.clone())?),
            CloudName::Vra7 => Box::new(Vra::new(Generation::Seven, options, api_url, seed, clock.clone())?),
            CloudName::Vra8 => Box::new(Vra::new(Generation::Eight, options, api_url, seed, clock.clone())?),
            CloudName::Azure => Box::new(Azure::new(options, &api_url, seed, &clock)?),
        };

        let (acceptor, authority_pem) =
            https::identity(cloud.asks_for_certificate()).context("cannot make a certificate")?;
        let mut authority = tempfile::Builder::new().prefix("vmuster-sim-").suffix(".pem").tempfile()?;
        authority.write_all(authority_pem.as_bytes())?;

        let mut environment = cloud.environment();
        environment.keep_loopback_off_proxies();
        environment.set("SSL_CERT_FILE", authority.path().display());
        environment.set(controls::SPEED_VARIABLE, clock.speed());
        // Last, so that a reader of the printed lines knows when it has them all.
        environment.set("VMUSTER_SIM", control_url);

        options.faults.iter().try_for_each(|&(fault, _)| cloud.check_fault(fault)).map_err(anyhow::Error::msg)?;
        let faults = Faults::new(seed, options.faults.iter().copied());
        let simulator = Arc::new(Simulator::new(cloud, faults, clock));
        let mut servers = JoinSet::new();
        servers.spawn(https::serve(api, acceptor, simulator.clone()));
        servers.spawn(controls::serve(control, simulator.clone(), environment.all()));
        Ok(Self { environment, simulator, profile: options.profile.clone(), _authority: authority, _servers: servers })
    }

    /// Makes up from now on what clients name, and keeps the records that a rehearsal reports.
    pub fn improvising(mut self) -> Self {
        self.simulator.state().rehearsal = Some(Rehearsed::default());
        let control = format!("{}/wanted", self.variables()["VMUSTER_SIM"]);
        self.environment.set("VMUSTER_SIM_WANTED", control);
        self
    }

    /// What was made up, such as `catalog "images"`.
    pub fn made_up(&self) -> Vec<String> {
        self.simulator.state().rehearsal.iter().flat_map(|it| it.made_up.0.iter().cloned()).collect()
    }

    /// The simulated seconds in which an improvising cloud had work in hand. They may overlap, and are in no order.
    pub fn busy_times(&self) -> Vec<Range<f64>> {
        let state = self.simulator.state();
        let tasks = state.cloud.tasks().all().iter().map(|task| task.queued_at..task.ended_at.unwrap_or(state.now));
        tasks.chain(state.rehearsal.iter().flat_map(|it| it.busy.iter().cloned())).collect()
    }

    /// The cloud and its version, such as `Cloud Director 10.5`.
    pub fn title(&self) -> String {
        self.simulator.state().cloud.title()
    }

    /// Points a command at the simulator, and away from any real cloud.
    pub fn direct(&self, command: &mut Command) {
        self.environment.give_to(command);
    }

    /// What a client needs to reach the simulator, as `GET /env` gives it.
    pub fn variables(&self) -> BTreeMap<&'static str, String> {
        controls::at_present_speed(self.environment.all(), &self.simulator)
    }

    /// A table of where the time went so far.
    pub fn summary(&self) -> String {
        self.report(report::summary)
    }

    /// An SVG picture of the tasks so far.
    pub fn timeline(&self) -> String {
        self.report(report::timeline)
    }

    fn report(&self, render: fn(&Report) -> String) -> String {
        let state = self.simulator.state();
        render(&Report::new(&state, &self.profile, self.simulator.clock.speed()))
    }
}

async fn listen(scheme: &str) -> anyhow::Result<(TcpListener, String)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
    let url = format!("{scheme}://{}", listener.local_addr()?);
    Ok((listener, url))
}
