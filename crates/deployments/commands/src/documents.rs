//! A manifest and its cloud configs, from the user's files or from the store.

use std::path::{Path, PathBuf};

use anyhow::Result;
use vmuster_document::{Evaluator, Node, Problems};
use vmuster_manifest::{Deployment, DiffLine, Options};
use vmuster_store::Snapshot;

use crate::context::Context;
use crate::variables::Inputs;

/// Interpolated.
pub(crate) struct Documents {
    pub(crate) manifest: Node,
    pub(crate) cloud_configs: Vec<Node>,
}

/// What goes with a manifest file.
#[derive(clap::Args)]
pub(crate) struct Companions {
    /// Zones, networks, and VM and disk types (repeatable) [default: those of the last deploy]
    #[arg(long = "cloud-config", value_name = "FILE", requires = "manifest")]
    cloud_configs: Vec<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
}

/// A manifest that was read and found sound.
pub(crate) struct Loaded {
    pub(crate) documents: Documents,
    pub(crate) deployment: Deployment,
    pub(crate) snapshot: Snapshot,
    /// Holds the variables that were generated, until they are saved.
    pub(crate) evaluator: Evaluator,
}

impl Companions {
    /// Fails with the mistakes of all the files at once.
    pub(crate) async fn load(&self, manifest: &Path, vms_only: bool, context: &Context<'_>) -> Result<Loaded> {
        let (mut evaluator, mut problems) = self.inputs.open();
        let manifest = evaluator.manifest(manifest, &mut problems);
        let given: Vec<_> = self.cloud_configs.iter().map(|path| evaluator.cloud_config(path, &mut problems)).collect();
        let (Some(mut manifest), Some(mut cloud_configs)) = (manifest, given.into_iter().collect::<Option<Vec<_>>>())
        else {
            return Err(problems.into());
        };
        if !vms_only {
            vmuster_manifest::anchor_releases(&mut manifest);
        }

        let name = context.globals.deployment.clone();
        let snapshot = match name.clone().or_else(|| manifest.get("name")?.text()) {
            Some(name) => context.snapshot(&name).await?,
            None => Snapshot::default(),
        };
        let stands_alone = manifest.get("networks").is_some();
        if let Some(last) = snapshot.deployment.as_ref().filter(|_| cloud_configs.is_empty() && !stands_alone) {
            cloud_configs = stored_cloud_configs(last)?;
        }

        let deployment = problems.keep(vmuster_manifest::load(&manifest, &cloud_configs, &Options { name, vms_only }));
        problems.extend(evaluator.variables.check_definitions(vms_only));
        let deployment = evaluator.conclude(problems, deployment)?;
        Ok(Loaded { documents: Documents { manifest, cloud_configs }, deployment, snapshot, evaluator })
    }
}

impl Documents {
    pub(crate) fn stored(last: &vmuster_store::Deployment) -> Result<Self, Problems> {
        Ok(Self { manifest: stored_manifest(last)?, cloud_configs: stored_cloud_configs(last)? })
    }

    /// The cloud configs first, as BOSH shows them.
    pub(crate) fn diff(&self, old: Option<&Self>, redact: bool) -> Result<Vec<DiffLine>, Problems> {
        let old_configs = old.map_or(&[][..], |old| &old.cloud_configs);
        let nothing = Node::parse("", "{}")?;
        let configs = (0..old_configs.len().max(self.cloud_configs.len()))
            .map(|position| (old_configs.get(position), self.cloud_configs.get(position).unwrap_or(&nothing)));
        let pairs = configs.chain([(old.map(|old| &old.manifest), &self.manifest)]);
        Ok(pairs.flat_map(|(old, new)| vmuster_manifest::diff(old, new, redact)).collect())
    }
}

/// The model of the last deploy.
pub(crate) fn last_deployed(last: &vmuster_store::Deployment, vms_only: bool) -> Result<Deployment, Problems> {
    let Documents { manifest, cloud_configs } = Documents::stored(last)?;
    let manifest = if last.vms_only && !vms_only { manifest.with_variables_open()? } else { manifest };
    vmuster_manifest::reload(&manifest, &cloud_configs, &Options { name: Some(last.name.clone()), vms_only })
}

pub(crate) fn stored_manifest(last: &vmuster_store::Deployment) -> Result<Node, Problems> {
    Node::parse("the output of `vmuster manifest`", &last.manifest)
}

fn stored_cloud_configs(last: &vmuster_store::Deployment) -> Result<Vec<Node>, Problems> {
    last.cloud_configs.iter().map(|text| Node::parse("the last cloud config", text)).collect()
}
