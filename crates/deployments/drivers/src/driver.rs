//! What a deploy asks of a cloud.
//!
//! Any call may be cut off, before or after it takes effect. So every call but the three that create is safe to
//! repeat, and what those make carries a token, recorded beforehand, by which it is found again. Calls arrive
//! concurrently and without a bound: a driver limits or merges them as its cloud needs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::future::Future;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use vmuster_runtime::Secret;

/// `cloud_properties` or `env`, as the manifest gives them. Requests share theirs, since there may be thousands.
pub type Properties = serde_json::Map<String, serde_json::Value>;

/// One cloud. Making a driver asks the cloud nothing, so a deploy with no changes costs no call.
#[async_trait]
pub trait Driver: Send + Sync {
    /// Whether [`Driver::reach`] can work. Without it only `--vms-only` deploys are possible.
    fn reaches_guests(&self) -> bool;

    /// Whether [`Driver::grow_disk`] is worth asking for. If not, a disk's data is copied to a larger one.
    fn grows_disks(&self) -> bool {
        true
    }

    /// How many instances the cloud works on at once. No more are begun, so an interruption waits for no others.
    fn most_at_once(&self) -> Option<usize> {
        None
    }

    /// How many addresses at the start of each subnet the cloud keeps for itself, counting the network address.
    fn first_addresses_kept(&self) -> u8 {
        0
    }

    /// Whether guests are on another network than this machine, so that a gateway host may be the way to them.
    fn is_remote(&self) -> bool {
        false
    }

    /// Whether [`Driver::create_vms`] finishes a VM that was found [`Found::Partial`], which then need not be deleted.
    fn finishes_partial_vms(&self) -> bool {
        false
    }

    /// How much longer a guest may be booting, where [`Driver::reach`] cannot tell. Until then SSH is tried again.
    fn boot_time_left(&self, _cid: &str) -> Duration {
        Duration::ZERO
    }

    /// Where the credentials lead, for a deployment to remember and to give to [`open`](crate::open). A driver that
    /// was opened for another place fails this call and every other.
    async fn home(&self) -> Result<Option<String>, DriverError> {
        Ok(None)
    }

    /// Deletes what held a deployment's VMs and is empty now. No other call is under way for that deployment.
    async fn tidy(&self, _deployment: &str) -> Result<(), DriverError> {
        Ok(())
    }

    /// Everything in these requests that the cloud would refuse. Changes nothing, in the cloud or on disk: a dry run
    /// calls it. The requests carry no keys yet, and the disks no VM.
    async fn check(&self, vms: &[VmRequest], disks: &[DiskRequest]) -> Result<Vec<Refusal>, DriverError>;

    /// Makes and powers on all of these VMs, without waiting for their guests, and tells `creation` of each.
    /// One failure does not stop the others. See [`create_each`] for clouds that take one VM to a call.
    async fn create_vms(&self, requests: &[VmRequest], creation: &dyn Creation);

    /// What interrupted calls of [`Driver::create_vms`] made: one answer for each agent id, in order.
    async fn find_vms(&self, deployment: &str, agent_ids: &[String]) -> Result<Vec<Found<CreatedVm>>, DriverError>;

    /// Does what may have been left undone for a VM that [`Driver::find_vms`] found whole, such as labelling it.
    async fn adopt_vm(&self, _cid: &str, _marks: &Marks) -> Result<(), DriverError> {
        Ok(())
    }

    /// Gives a VM and the request's disks the request's tags, and takes other `former` ones off if the cloud can.
    async fn retag_vm(&self, cid: &str, request: &VmRequest, former: &BTreeSet<String>) -> Result<(), DriverError>;

    /// Says that of a deployment's agent ids and disk tokens, only these will ever be looked for again.
    fn keep_findable(&self, _deployment: &str, _tokens: &HashSet<String>) {}

    /// The real state of VMs: one answer for each id, in order, `None` only where the VM is certainly gone.
    async fn observe_vms(
        &self,
        deployment: &str,
        cids: &[String],
        with_disks: bool,
    ) -> Result<Vec<Option<ObservedVm>>, DriverError>;

    /// Starts a VM that is off and restarts one that is on, with the disks that it had.
    async fn reboot_vm(&self, cid: &str) -> Result<(), DriverError>;

    /// Deletes a VM, letting it shut down first where the cloud can. Its persistent disks survive, free to be
    /// attached elsewhere. A VM that is already gone is a success.
    async fn delete_vm(&self, cid: &str) -> Result<(), DriverError>;

    /// Waits, for a bounded time, until the guest should take an SSH connection, and says where. It makes no SSH
    /// handshake of its own, and returns at once for a guest that booted earlier. A VM that is off is an error.
    async fn reach(&self, cid: &str) -> Result<SshEndpoint, DriverError>;

    /// Makes an empty disk, unattached, and returns its id.
    async fn create_disk(&self, request: &DiskRequest) -> Result<String, DriverError>;

    /// What an interrupted [`Driver::create_disk`] made: its id.
    async fn find_disk(&self, deployment: &str, token: &str) -> Result<Found<String>, DriverError>;

    /// The real state of disks: one answer for each id, in order, `None` only where the disk is certainly gone.
    async fn observe_disks(&self, cids: &[String]) -> Result<Vec<Option<ObservedDisk>>, DriverError>;

    /// Attaches a disk, perhaps while the guest still boots, and says how the guest finds it (`None` if guests cannot
    /// be reached). A disk that this VM already has is a success.
    async fn attach_disk(&self, vm: &str, disk: &str, marks: &Marks) -> Result<Option<GuestDevice>, DriverError>;

    /// Returns once the VM has let go of the disk. A disk that this VM does not have, or a VM that is gone, is a success.
    async fn detach_disk(&self, vm: &str, disk: &str) -> Result<(), DriverError>;

    /// Grows a detached disk, keeping its data. A disk that is already that large is a success.
    async fn grow_disk(&self, cid: &str, size_mib: u64) -> Result<(), DriverError>;

    /// Deletes a detached disk. One that is already gone is a success.
    async fn delete_disk(&self, cid: &str) -> Result<(), DriverError>;

    /// Uploads the image of a stemcell, and returns the id that [`Image::id`] then takes.
    async fn create_stemcell(&self, image: &Path, cloud_properties: &Properties) -> Result<String, DriverError>;
}

/// Follows one [`Driver::create_vms`]. VMs are named by their position in its requests.
///
/// Both methods write to the store, so a driver keeps polling every one of their futures that it has started.
#[async_trait]
pub trait Creation: Sync {
    /// Awaited right before the cloud is asked for these VMs, to record the intent. On `false` the run is ending:
    /// they are not asked for, and not reported as finished.
    async fn starting(&self, positions: &[usize]) -> bool;

    /// Awaited as soon as the outcome of a VM that was started is known.
    async fn finished(&self, position: usize, outcome: Result<CreatedVm, DriverError>);
}

/// [`Driver::create_vms`] for a cloud that makes one VM to a call, `at_once` at a time.
pub async fn create_each<'a, F>(
    requests: &'a [VmRequest],
    creation: &dyn Creation,
    at_once: usize,
    create: impl Fn(&'a VmRequest) -> F + Sync,
) where
    F: Future<Output = Result<CreatedVm, DriverError>> + Send,
{
    let create = &create;
    stream::iter(0..requests.len())
        .for_each_concurrent(at_once, |position| async move {
            if creation.starting(&[position]).await {
                let outcome = create(&requests[position]).await;
                creation.finished(position, outcome).await;
            }
        })
        .await;
}

/// The instance that a VM or disk belongs to, for names and metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub deployment: String,
    pub group: String,
    /// The instance's UUID, which outlives its VMs.
    pub id: String,
    pub index: u32,
    /// The manifest's `tags`.
    pub tags: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    pub name: String,
    pub cloud_properties: Arc<Properties>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VmRequest {
    /// A UUID that no other VM has had, by which [`Driver::find_vms`] finds this one.
    pub agent_id: String,
    pub marks: Marks,
    pub zone: Option<Zone>,
    pub image: Image,
    /// The zone's, the VM type's and the extensions', merged.
    pub cloud_properties: Arc<Properties>,
    /// A size given instead of a VM type. What the cloud makes of it wins over `cloud_properties`.
    pub resources: Option<VmResources>,
    pub networks: Vec<NetworkRequest>,
    pub env: Arc<Properties>,
    /// The instance's disks, only as a hint for placement: its old VM may still have them.
    pub disks: Vec<String>,
    /// `None` in a check, and where guests cannot be reached.
    pub keys: Option<GuestKeys>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// What `--image` gave, or the id of an uploaded stemcell.
    pub id: String,
    /// The `api_version` of an uploaded stemcell.
    pub api_version: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VmResources {
    pub cpu: u32,
    pub ram_mib: u64,
    pub ephemeral_disk_mib: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NetworkRequest {
    pub name: String,
    pub addressing: Addressing,
    pub dns: Vec<IpAddr>,
    /// What this network is the default for: `dns`, `gateway`, `addressable`.
    pub default_for: Vec<String>,
    /// The subnet's.
    pub cloud_properties: Arc<Properties>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    Manual {
        ip: IpAddr,
        /// The length of the subnet's prefix: 24 for a /24.
        prefix_len: u8,
        gateway: Option<IpAddr>,
    },
    /// The cloud picks the address.
    Dynamic,
    /// A floating address.
    Vip { ip: IpAddr },
}

/// Ed25519 keys in OpenSSH's formats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GuestKeys {
    /// The line for `authorized_keys`.
    pub client_public: String,
    /// The only host key that the guest may present.
    pub host_private: Secret,
    pub host_public: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreatedVm {
    pub cid: String,
    /// The addresses that the cloud picked, by network. Only those of dynamic networks are read. A driver that reaches
    /// guests waits for them, since templates need them.
    pub addresses: BTreeMap<String, IpAddr>,
}

/// What a call that never answered left behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found<T> {
    Whole(T),
    /// The id of something half made, to be deleted.
    Partial(String),
    Nothing,
    /// The cloud has no way to tell.
    Unknowable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObservedVm {
    pub power: Power,
    /// As in [`CreatedVm::addresses`].
    pub addresses: BTreeMap<String, IpAddr>,
    /// The attached disks, perhaps with others than persistent ones. `None` if the cloud does not tell, or was not asked.
    pub disks: Option<BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    On,
    Off,
    /// The cloud tells only that the VM exists.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SshEndpoint {
    pub host: String,
    pub port: u16,
    /// `root`, or a user with passwordless `sudo`.
    pub user: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiskRequest {
    /// A UUID that no other disk has had, by which [`Driver::find_disk`] finds this one.
    pub token: String,
    pub marks: Marks,
    pub zone: Option<Zone>,
    pub size_mib: u64,
    /// The disk type's.
    pub cloud_properties: Arc<Properties>,
    /// The VM that it will be attached to. `None` in a check.
    pub vm: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObservedDisk {
    /// `None` if the cloud does not tell.
    pub size_mib: Option<u64>,
}

/// How a guest finds an attached disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuestDevice {
    /// The content of `/sys/block/*/serial`.
    Serial(String),
    /// A pattern of the shell's, which matches the folder of this SCSI device alone in `/sys`.
    Scsi(String),
}

/// Something that [`Driver::check`] refuses. Equal refusals of several requests are shown once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub subject: Subject,
    pub message: String,
    pub hint: Option<String>,
}

/// What a refusal is about, so that it can point at a line. Numbers are positions in the checked requests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Vm(usize),
    Image(usize),
    VmProperty { vm: usize, key: String },
    Network { vm: usize, network: String },
    NetworkProperty { vm: usize, network: String, key: String },
    Disk(usize),
    DiskProperty { disk: usize, key: String },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DriverError {
    /// The call failed, and left nothing new behind.
    #[error("{0}")]
    Failed(String),
    /// The call may have taken effect, as after a timeout or a reply that cannot be read.
    #[error("{0}")]
    Uncertain(String),
    /// This cloud cannot do that at all.
    #[error("{0}")]
    Unsupported(String),
}
