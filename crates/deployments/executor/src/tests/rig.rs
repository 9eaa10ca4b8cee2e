//! An executor, its store and a release in a temporary folder.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use vmuster_document::Node;
use vmuster_manifest::{Deployment, Options};
use vmuster_planner::{Instance, Request, State, Verb};
use vmuster_store::{self as store, CloudChoice, Snapshot, Store};

use super::world::World;
use crate::{Control, Error, Event, Executor, Prepared, Wish, locked};

/// What differs between the manifests of the tests.
#[derive(Clone, Debug)]
pub(super) struct Manifest {
    pub(super) instances: u32,
    pub(super) zones: &'static str,
    pub(super) vm_properties: &'static str,
    pub(super) network: &'static str,
    pub(super) disk_mib: u64,
    pub(super) disk_kind: &'static str,
    pub(super) max_in_flight: u32,
    pub(super) watch_time: &'static str,
    pub(super) strategy: &'static str,
    /// The job's one template.
    pub(super) template: String,
    pub(super) image: Option<&'static str>,
    pub(super) vms_only: bool,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            instances: 3,
            zones: "z1, z2",
            vm_properties: "cpu: 1",
            network: "fixed",
            disk_mib: 100,
            disk_kind: "slow",
            max_in_flight: 2,
            // A test that waited for this would never end.
            watch_time: "3600000",
            strategy: "delete-create",
            template: "one".into(),
            image: Some("image"),
            vms_only: false,
        }
    }
}

impl Manifest {
    pub(super) fn text(&self) -> String {
        let Self {
            instances,
            zones,
            vm_properties,
            network,
            disk_mib,
            disk_kind,
            max_in_flight,
            watch_time,
            strategy,
            ..
        } = self;
        format!(
            "name: shop
vm_types: [{{name: small, cloud_properties: {{{vm_properties}}}}}]
azs: [{{name: z1}}, {{name: z2}}]
disk_types: [{{name: data, disk_size: {disk_mib}, cloud_properties: {{kind: {disk_kind}}}}}]
networks:
- name: fixed
  subnets: [{{range: 10.1.0.0/24, gateway: 10.1.0.1, az: z1}}, {{range: 10.2.0.0/24, gateway: 10.2.0.1, az: z2}}]
- {{name: leased, type: dynamic, subnets: [{{azs: [z1, z2]}}]}}
stemcells: [{{alias: default, os: linux, version: latest}}]
update: {{canaries: 1, max_in_flight: {max_in_flight}, vm_strategy: {strategy}, canary_watch_time: {watch_time}, update_watch_time: {watch_time}}}
instance_groups:
- name: web
  instances: {instances}
  azs: [{zones}]
  vm_type: small
  stemcell: default
  persistent_disk_type: data
  networks: [{{name: {network}}}]
  jobs: [{{name: web, properties: {{password: hunter2}}}}]
"
        )
    }
}

const SPEC: &str = "name: web
templates: {conf.erb: config/conf, post-deploy: bin/post-deploy}
properties: {password: {}}
provides: [{name: peers, type: web}]
consumes: [{name: peers, type: web}]
";

pub(super) struct Rig {
    pub(super) world: Arc<World>,
    pub(super) executor: Executor,
    pub(super) folder: TempDir,
    warnings: Mutex<Vec<String>>,
}

impl Rig {
    pub(super) fn new() -> Self {
        // Thousands of durable writes are quick only in memory.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let world = Arc::new(World::default());
        let cloud = world.clone();
        let executor = Executor {
            state: vmuster_store::Location::File(folder.path().join("state.db")),
            open_driver: Box::new(move |_, _| Ok(cloud.clone())),
            shell: world.clone(),
            gateway: None,
        };
        Self { world, executor, folder, warnings: Mutex::default() }
    }

    pub(super) fn cloud() -> CloudChoice {
        CloudChoice { name: "memory".into(), ..CloudChoice::default() }
    }

    pub(super) async fn deployed(manifest: &Manifest) -> Self {
        let rig = Self::new();
        rig.deploy(manifest).await.unwrap();
        rig.world.state().calls.clear();
        rig
    }

    pub(super) async fn store(&self) -> Option<Store> {
        Store::read(&self.executor.state).await.unwrap()
    }

    pub(super) async fn snapshot(&self) -> Snapshot {
        match self.store().await {
            Some(store) => store.snapshot("shop").await.unwrap(),
            None => Snapshot::default(),
        }
    }

    pub(super) async fn instances(&self) -> Vec<Instance> {
        self.snapshot().await.instances
    }

    pub(super) async fn orphans(&self) -> Vec<String> {
        let Some(store) = self.store().await else { return Vec::new() };
        store.orphans().await.unwrap().into_iter().map(|orphan| orphan.disk.cid.unwrap()).collect()
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.warnings))
    }

    /// Also writes the release.
    pub(super) fn load(&self, manifest: &Manifest) -> Deployment {
        for (path, text) in [
            ("config/final.yml", "name: shop"),
            ("jobs/web/spec", SPEC),
            ("jobs/web/templates/conf.erb", &manifest.template),
            ("jobs/web/templates/post-deploy", "true"),
        ] {
            let path = self.folder.path().join("release").join(path);
            fs_err::create_dir_all(path.parent().unwrap()).unwrap();
            fs_err::write(path, text).unwrap();
        }
        let options = Options { name: None, vms_only: manifest.vms_only };
        let loaded = vmuster_manifest::load(&Node::parse("shop.yml", &manifest.text()).unwrap(), &[], &options);
        loaded.unwrap_or_else(|problems| panic!("{problems}"))
    }

    pub(super) async fn prepare<'a>(
        &'a self,
        manifest: &Manifest,
        deployment: &'a Deployment,
        snapshot: &'a Snapshot,
        request: Request,
    ) -> Result<Prepared<'a>, Error> {
        let settings = store::Deployment {
            name: "shop".into(),
            cloud: Self::cloud(),
            default_image: manifest.image.map(Into::into),
            releases: vec![self.folder.path().join("release")],
            vms_only: manifest.vms_only,
            manifest: manifest.text(),
            ..store::Deployment::default()
        };
        self.executor.prepare(Wish { deployment, settings, snapshot, request, skip_drain: HashSet::new() }).await
    }

    /// Runs a command as a process would: a kill drops it where it stands.
    pub(super) async fn command(
        &self,
        command: impl AsyncFnOnce(Control<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cancel = CancellationToken::new();
        self.world.state().interrupt = cancel.clone();
        let report = |event| {
            if let Event::Warning(warning) = event {
                locked(&self.warnings).push(warning);
            }
        };
        tokio::select! {
            biased;
            () = self.world.killed.notified() => {}
            outcome = Box::pin(command(Control { report: &report, cancel: &cancel })) => return outcome,
        }
        // A write that had begun keeps the lock until it ends.
        while let Some(store) = self.store().await
            && store.lock("shop", "test").await.is_err()
        {
            tokio::task::yield_now().await;
        }
        Err(Error::Interrupted)
    }

    pub(super) async fn request(&self, manifest: &Manifest, request: Request) -> Result<(), Error> {
        let (deployment, snapshot) = (self.load(manifest), self.snapshot().await);
        self.command(async |control| {
            self.prepare(manifest, &deployment, &snapshot, request).await?.apply("deploy", control).await
        })
        .await
    }

    pub(super) async fn verb(&self, manifest: &Manifest, verb: Verb) -> Result<(), Error> {
        self.request(manifest, Request { verb, ..Request::default() }).await
    }

    pub(super) async fn deploy(&self, manifest: &Manifest) -> Result<(), Error> {
        self.verb(manifest, Verb::default()).await
    }

    pub(super) async fn delete(&self, force: bool) -> Result<(), Error> {
        let snapshot = self.snapshot().await;
        self.command(async |control| self.executor.prepare_deletion(&snapshot, force)?.apply("delete", control).await)
            .await
    }

    /// The cloud holds exactly what the store knows of.
    pub(super) async fn assert_accounted_for(&self) {
        let (instances, orphans) = (self.instances().await, self.orphans().await);
        let state = self.world.state();
        let vms: BTreeSet<_> = instances.iter().flat_map(Instance::vms).map(|vm| vm.cid.as_ref().unwrap()).collect();
        assert_eq!(vms, state.vms.keys().collect());
        let disks = instances.iter().flat_map(|instance| &instance.disks).map(|disk| disk.cid.as_ref().unwrap());
        let mut disks: Vec<_> = disks.chain(&orphans).collect();
        disks.sort();
        assert_eq!(disks, state.disks.keys().collect::<Vec<_>>());
        assert!(state.vms.values().flat_map(|vm| &vm.disks).all(|disk| !orphans.contains(disk)));
    }

    /// All is as the manifest says, and there is nothing left to plan.
    pub(super) async fn assert_settled(&self, manifest: &Manifest) {
        self.assert_accounted_for().await;
        let (deployment, snapshot) = (self.load(manifest), self.snapshot().await);
        let prepared = self.prepare(manifest, &deployment, &snapshot, Request::default()).await.unwrap();
        assert!(prepared.plan().is_empty(), "{:?}", prepared.plan());
        assert_eq!(snapshot.instances.len(), manifest.instances as usize);
        let state = self.world.state();
        for instance in snapshot.instances.iter().filter(|instance| instance.state == State::Started) {
            let record = instance.vm.as_ref().unwrap();
            let vm = &state.vms[record.cid.as_ref().unwrap()];
            assert!(vm.whole && vm.running);
            assert_eq!(vm.request.keys.as_ref().map(|keys| &keys.host_public), record.host_public_key.as_ref());
            assert_eq!(vm.files.as_ref().map(vmuster_jobs::Files::digest), record.jobs.digest);
            let [disk] = vm.mounts.keys().collect::<Vec<_>>()[..] else { panic!("{:?} are mounted", vm.mounts) };
            assert!(state.disks[disk].data.is_some() && state.disks[disk].filesystem >= Some(manifest.disk_mib));
        }
    }
}
