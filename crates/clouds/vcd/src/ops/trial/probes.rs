//! The steps of a trial. The vApp never holds more than three VMs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use uuid::Uuid;

use super::findings::{Findings, Guess, anonymous};
use super::items::{self, Item};
use crate::api::Change;
use crate::directory::{Policy, PolicyKind};
use crate::model::{SourceVm, Task};
use crate::ops::metadata;
use crate::ops::networks::{networks_request, replace_networks};
use crate::ops::requests;
use crate::ops::workbench::Workbench;
use crate::xml::{Element, Vcloud};
use crate::{Customization, Error, MetadataEntry, Result, Status, VappId, Vm};

#[derive(Clone, Copy)]
pub(super) enum Probe {
    Login,
    FirstVm,
    PowerOn,
    Networks,
    Policy,
    Locks,
    Password,
    Deletion,
    HalfFailure,
    ThreeVms,
}

impl Probe {
    pub(super) const ALL: [Self; 10] = [
        Self::Login,
        Self::FirstVm,
        Self::PowerOn,
        Self::Networks,
        Self::Policy,
        Self::Locks,
        Self::Password,
        Self::Deletion,
        Self::HalfFailure,
        Self::ThreeVms,
    ];

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Login => "Reading the session",
            Self::FirstVm => "Adding one VM",
            Self::PowerOn => "Adding a second VM, powered on",
            Self::Networks => "Adding and removing an isolated network",
            Self::Policy => "Giving a running VM a sizing policy",
            Self::Locks => "Editing two VMs at once",
            Self::Password => "Setting a password",
            Self::Deletion => "Deleting the VMs",
            Self::HalfFailure => "Adding two VMs, of which one is meant to fail",
            Self::ThreeVms => "Adding three VMs in one task",
        }
    }

    pub(super) fn guesses(self) -> &'static [Guess] {
        match self {
            Self::Login => &[Guess::IdleLogin],
            Self::FirstVm => &[Guess::InlineSizes, Guess::InlineCustomization, Guess::ChildrenCarrySpec],
            Self::PowerOn => &[Guess::RecomposeStartsAll],
            Self::Networks => &[Guess::DropRunningNetworks],
            Self::Policy => &[Guess::PolicyResizesHot],
            Self::Locks => &[Guess::EditsLockOneVm],
            Self::Password => &[Guess::EmbeddedPasswords],
            Self::Deletion => &[Guess::DeletedStatus],
            Self::HalfFailure => &[Guess::HalfFailedBatch],
            Self::ThreeVms => &[Guess::InlineSpec, Guess::InlineProperties, Guess::ParallelCopies],
        }
    }
}

/// The trial's vApp, and what earlier steps learnt.
pub(super) struct Specimen<'a> {
    bench: Workbench<'a>,
    source: &'a SourceVm,
    first_vm: Option<Arc<Vm>>,
    time_for_one: Option<Duration>,
}

impl<'a> Specimen<'a> {
    pub(super) fn new(bench: Workbench<'a>, source: &'a SourceVm) -> Self {
        Self { bench, source, first_vm: None, time_for_one: None }
    }

    pub(super) fn id(&self) -> VappId {
        self.bench.vapp.id
    }

    pub(super) async fn examine(&mut self, probe: Probe, findings: &mut Findings) -> Result<()> {
        self.look().await?;
        match probe {
            Probe::Login => self.login(findings).await,
            Probe::FirstVm => self.first_vm(findings).await,
            Probe::PowerOn => self.power_on(findings).await,
            Probe::Networks => self.networks(findings).await,
            Probe::Policy => self.policy(findings).await,
            Probe::Locks => self.locks(findings).await,
            Probe::Password => self.password(findings).await,
            Probe::Deletion => self.deletion(findings).await,
            Probe::HalfFailure => self.half_failure(findings).await,
            Probe::ThreeVms => self.three_vms(findings).await,
        }
    }

    async fn login(&self, findings: &mut Findings) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Session {
            session_idle_timeout_minutes: Option<i64>,
        }

        let session: Session = self.bench.client.0.api.get_json("/cloudapi/1.0.0/sessions/current").await?;
        match session.session_idle_timeout_minutes {
            Some(minutes) => findings.saw(Guess::IdleLogin, format!("{minutes} minutes")),
            None => findings.cannot_tell(Guess::IdleLogin, "the session does not say"),
        }
        Ok(())
    }

    async fn first_vm(&mut self, findings: &mut Findings) -> Result<()> {
        self.time_for_one = self.add(&[Item::named("first")], false).await?;
        let embedded = self.vm("first")?;
        findings.saw(Guess::ChildrenCarrySpec, yes_or_no(embedded.hardware.spec.is_some()));
        let vm = self.bench.client.with_spec(embedded).await?;
        let sizes = (vm.hardware.cpus, vm.hardware.memory_mb);
        findings.saw(Guess::InlineSizes, applied(sizes == (Some(1), Some(items::MEMORY_MB))));
        let computer_name = vm.customization.computer_name.as_deref();
        findings.saw(Guess::InlineCustomization, applied(computer_name == Some(items::COMPUTER_NAME)));
        self.first_vm = Some(vm);
        Ok(())
    }

    async fn power_on(&mut self, findings: &mut Findings) -> Result<()> {
        self.vm("first")?;
        self.add(&[Item::named("second")], true).await?;
        let started = match [self.vm("first")?, self.vm("second")?].map(|vm| vm.status == Status::POWERED_ON) {
            [true, true] => "every VM",
            [false, true] => "only the new VMs",
            [true, false] => "only the old VMs",
            [false, false] => "no VM",
        };
        findings.saw(Guess::RecomposeStartsAll, started);
        Ok(())
    }

    async fn networks(&mut self, findings: &mut Findings) -> Result<()> {
        if !self.bench.vapp.deployed {
            findings.cannot_tell(Guess::DropRunningNetworks, "the vApp did not start");
            return Ok(());
        }
        let wish = items::isolated_network();
        self.bench.change(|vapp| networks_request(vapp, [(&wish, None)].into_iter())).await?;
        if self.bench.vapp.networks.is_empty() {
            return Err(Error::NotApplied("the new network".into()));
        }
        match self.bench.change(|vapp| (!vapp.networks.is_empty()).then(|| replace_networks(vapp, []))).await {
            Ok(()) => findings.saw(Guess::DropRunningNetworks, applied(self.bench.vapp.networks.is_empty())),
            Err(error) if is_objection(&error) => {
                findings.measured(Guess::DropRunningNetworks, "refused", anonymous(&error));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Takes the VDC's smallest policy that is larger than the VM, since no guest can shrink as it runs.
    async fn policy(&mut self, findings: &mut Findings) -> Result<()> {
        const MOST_CPUS: i64 = 4;
        const MOST_MEMORY_MB: i64 = 4096;
        let (client, guess) = (self.bench.client, Guess::PolicyResizesHot);
        let vm = client.with_spec(self.vm("second")?).await?;
        let (cpus, memory) = (vm.hardware.cpus.unwrap_or(1), vm.hardware.memory_mb.unwrap_or(0));
        let fits = |it: &&Policy| {
            it.kind() == PolicyKind::Sizing
                && it.cpu_count.is_none_or(|count| (cpus..=MOST_CPUS).contains(&count))
                && it.memory.is_some_and(|size| (memory + 1..=MOST_MEMORY_MB).contains(&size))
        };
        let policies = client.policies_of(&client.vdc_id(self.bench.name).await?).await?;
        let Some(policy) = policies.iter().filter(fits).min_by_key(|it| (it.memory, it.cpu_count)) else {
            findings.cannot_tell(guess, format!("the VDC has none of up to {MOST_CPUS} CPUs and {MOST_MEMORY_MB} MB"));
            return Ok(());
        };
        if vm.status != Status::POWERED_ON {
            findings.cannot_tell(guess, "the VM did not start");
            return Ok(());
        }
        let reference = |name, id: &str| {
            Element::reference(name, client.0.api.url(&format!("/cloudapi/2.0.0/vdcComputePolicies/{id}")).as_str())
        };
        let placement = (!vm.placement_policy.is_empty()).then(|| reference("VmPlacementPolicy", &vm.placement_policy));
        let section = Element::new("ComputePolicy").children(placement).child(reference("VmSizingPolicy", &policy.id));
        match self.bench.change(|_| Some(reconfigure(&vm, Some(section.clone())))).await {
            Ok(()) => findings.saw(guess, yes_or_no(self.vm("second")?.hardware.memory_mb == policy.memory)),
            Err(error) if is_objection(&error) => findings.measured(guess, "no", anonymous(&error)),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Starts each kind of edit on one VM, and the next kind on the other while that one runs.
    async fn locks(&mut self, findings: &mut Findings) -> Result<()> {
        self.bench.stop().await?;
        let (one, other) = (self.vm("first")?, self.vm("second")?);
        let api = &self.bench.client.0.api;
        let (held, tried) = (edits(&one), edits(&other));
        let mut overlaps = 0;
        for ((holder, hold), (kind, attempt)) in held.iter().zip(tried.iter().cycle().skip(1)) {
            let task: Task = api.persist(|| api.start(hold)).await?;
            match api.start::<Task>(attempt).await {
                Err(error) if error.is_busy() => {
                    let detail = format!("{kind} was refused during {holder}");
                    findings.measured(Guess::EditsLockOneVm, "one at a time", detail);
                    return Ok(());
                }
                Err(error) if error.is_transient() => {}
                Err(error) => return Err(error),
                Ok(beside) => {
                    overlaps += usize::from(api.get::<Task>(&task.id.path()).await?.outcome().is_none());
                    api.finish(beside).await?;
                }
            }
            api.finish(task).await?;
            self.look().await?;
        }
        if overlaps == held.len() {
            findings.saw(Guess::EditsLockOneVm, "together");
        } else {
            let reason = format!("none was refused, but only {overlaps} of {} pairs overlapped", held.len());
            findings.cannot_tell(Guess::EditsLockOneVm, reason);
        }
        Ok(())
    }

    async fn password(&mut self, findings: &mut Findings) -> Result<()> {
        self.bench.stop().await?;
        let vm = self.vm("first")?;
        let wish = Customization {
            enabled: Some(true),
            admin_password_enabled: Some(true),
            admin_password_generated: Some(false),
            admin_password: Some(format!("Aa1-{}", Uuid::new_v4().simple()).into()),
            ..Customization::default()
        };
        self.bench.change(|_| Some(customize(&vm, &wish))).await?;
        let shown = &self.vm("first")?.customization;
        if shown.admin_password_enabled != Some(true) {
            return Err(Error::NotApplied("the password".into()));
        }
        findings.saw(Guess::EmbeddedPasswords, yes_or_no(shown.admin_password == wish.admin_password));
        Ok(())
    }

    async fn deletion(&mut self, findings: &mut Findings) -> Result<()> {
        let vm = self.vm("first")?;
        self.empty().await?;
        let status = match self.bench.client.0.api.fetch(&vm.id.path()).await {
            Ok(reply) => reply.status.as_u16(),
            Err(Error::Refused(refusal)) => refusal.status,
            Err(error) => return Err(error),
        };
        findings.saw(Guess::DeletedStatus, status.to_string());
        Ok(())
    }

    /// An unknown network is a mistake that servers find only inside the task.
    async fn half_failure(&mut self, findings: &mut Findings) -> Result<()> {
        self.empty().await?;
        let items = [Item::named("good"), Item { network: Some("missing"), ..Item::named("bad") }];
        let outcome = self.add(&items, false).await;
        match outcome {
            Err(error @ Error::TaskFailed { .. }) if is_objection(&error) => {}
            Err(error) if is_objection(&error) => {
                findings.cannot_tell(Guess::HalfFailedBatch, format!("no task began: {}", anonymous(&error)));
                return Ok(());
            }
            Err(error) => return Err(error),
            Ok(_) => {
                findings.cannot_tell(Guess::HalfFailedBatch, "the task was not seen to fail");
                return Ok(());
            }
        }
        let left = match (self.vm("good").is_ok(), self.bench.vapp.vm_named("bad").is_some()) {
            (true, true) => "the others, and the failed VM",
            (true, false) => "the others",
            (false, _) if self.bench.vapp.vms.is_empty() => "nothing",
            (false, _) => "only VMs that failed",
        };
        findings.saw(Guess::HalfFailedBatch, left);
        Ok(())
    }

    async fn three_vms(&mut self, findings: &mut Findings) -> Result<()> {
        self.empty().await?;
        let sibling = self.first_vm.clone().ok_or_else(|| missing("first"))?;
        // A server may refuse either section outright, which costs no time: what it takes tells which.
        let mut attempts = [(true, true), (true, false), (false, true), (false, false)].into_iter().peekable();
        let (time, (has_spec, has_properties)) = loop {
            let (spec, properties) = attempts.next().expect("the last attempt ends the loop");
            let items = [
                Item::named("plain"),
                Item { extra_section: spec.then(|| items::spec_section(&sibling)), ..Item::named("spec") },
                Item { extra_section: properties.then(items::properties_section), ..Item::named("properties") },
            ];
            match self.add(&items, false).await {
                Err(error @ Error::Refused(_)) if is_objection(&error) && attempts.peek().is_some() => {}
                outcome => break (outcome?, (spec, properties)),
            }
        };
        let fate = |was_taken, took_effect| if was_taken { applied(took_effect) } else { "refused" };
        let memory = self.vm("spec")?.hardware.memory_mb;
        findings.saw(Guess::InlineSpec, fate(has_spec, memory == Some(items::SPEC_MEMORY_MB)));
        let alone: Vm = self.bench.client.0.api.get(&self.vm("properties")?.id.path()).await?;
        findings.saw(Guess::InlineProperties, fate(has_properties, alone.properties.contains_key(items::PROPERTY)));
        self.compare_times(time, findings);
        Ok(())
    }

    fn compare_times(&self, time_for_three: Option<Duration>, findings: &mut Findings) {
        const SHORTEST: Duration = Duration::from_secs(2);
        let Some((one, three)) = self.time_for_one.zip(time_for_three).filter(|(one, _)| *one >= SHORTEST) else {
            return findings.cannot_tell(Guess::ParallelCopies, "a task was too quick to time, or its reply was lost");
        };
        let seconds = |time| self.bench.client.0.api.pace().cloud_time(time).as_secs();
        let times = format!("one VM took {} s, and three {} s", seconds(one), seconds(three));
        findings.measured(Guess::ParallelCopies, if three < 2 * one { "in parallel" } else { "in turn" }, times);
    }

    /// Adds VMs by one task, and tells how long it took, unless its reply was lost.
    async fn add(&mut self, items: &[Item], power_on: bool) -> Result<Option<Duration>> {
        let (api, vapp) = (&self.bench.client.0.api, self.bench.vapp.clone());
        let sourced = items.iter().map(|item| item.to_element(self.source));
        let mut request =
            requests::recompose(&vapp, &vapp.description, sourced.chain([Element::new("AllEULAsAccepted").text(true)]));
        request.body =
            request.body.map(|(kind, body)| (kind, body.attribute("deploy", power_on).attribute("powerOn", power_on)));
        let mut backoff = api.backoff();
        loop {
            let started = Instant::now();
            let outcome = api.run(&request).await.map(|()| Some(started.elapsed()));
            self.look().await?;
            match outcome {
                Err(error) if !error.is_transient() => return Err(error),
                Err(_) if self.bench.vapp.vms.len() > vapp.vms.len() => return Ok(None),
                Err(error) => backoff.pause_or(error).await?,
                outcome => return outcome,
            }
        }
    }

    async fn empty(&mut self) -> Result<()> {
        self.bench.stop().await?;
        let removal = |vapp: &crate::Vapp| {
            let items = vapp.vms.iter().map(|vm| Element::reference("DeleteItem", &vm.href));
            (!vapp.vms.is_empty()).then(|| requests::recompose(vapp, &vapp.description, items))
        };
        self.bench.change(removal).await?;
        if self.bench.vapp.vms.is_empty() { Ok(()) } else { Err(Error::NotApplied("the deletion of the VMs".into())) }
    }

    /// Reads the vApp once it is at rest.
    async fn look(&mut self) -> Result<()> {
        self.bench.refresh().await?;
        self.bench.settle(|_| true).await
    }

    fn vm(&self, name: &str) -> Result<Arc<Vm>> {
        let vm = self.bench.vapp.vm_named(name).filter(|vm| vm.status != Status::FAILED_CREATION);
        vm.cloned().ok_or_else(|| missing(name))
    }
}

/// One harmless edit of each kind that is thought to lock only its VM.
fn edits(vm: &Vm) -> [(&'static str, Change); 3] {
    let policy = vm.compute_policy.clone().filter(Element::has_children);
    let renaming = Customization { computer_name: Some("edited".into()), ..Customization::default() };
    let entry = MetadataEntry {
        key: items::PROPERTY.into(),
        value: "edited".into(),
        kind: "MetadataStringValue".into(),
        visibility: "READWRITE".into(),
        system: false,
    };
    [
        ("a reconfigure", reconfigure(vm, policy)),
        ("a change of customization", customize(vm, &renaming)),
        ("a change of metadata", metadata::merge(&vm.id.path(), [&entry]).expect("there is an entry")),
    ]
}

fn reconfigure(vm: &Vm, policy: Option<Element>) -> Change {
    let body = Element::new("Vm").attribute("name", &vm.name).leaf("Description", "Edited").children(policy);
    Change::post(format!("{}/action/reconfigureVm", vm.id.path())).body("vm", body)
}

fn customize(vm: &Vm, wish: &Customization) -> Change {
    let section = vm.customization.with(wish).to_element();
    Change::put(format!("{}/guestCustomizationSection", vm.id.path())).body("guestCustomizationSection", section)
}

/// Whether the server found fault with what was asked, and was not merely unwell or unwilling to serve this user.
pub(super) fn is_objection(error: &Error) -> bool {
    error.refusal().is_some_and(|refusal| matches!(refusal.status, 400 | 409)) && !error.is_busy()
}

fn missing(name: &str) -> Error {
    Error::Stuck(format!("the VM {name:?} was not made"))
}

fn applied(took_effect: bool) -> &'static str {
    if took_effect { "applied" } else { "ignored" }
}

fn yes_or_no(is_so: bool) -> &'static str {
    if is_so { "yes" } else { "no" }
}
