//! `vmuster render`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::context::{Context, Deployed};
use crate::documents::{Companions, Loaded, last_deployed};
use crate::failure::Hinted;
use crate::settings::ReleaseFlags;
use crate::ui::count;

#[derive(clap::Args)]
#[command(mut_group("Inputs", |flags| flags.requires("manifest")))]
pub struct Render {
    /// The manifest [default: that of the last deploy]
    manifest: Option<PathBuf>,
    /// A new or empty folder, to hold GROUP/INDEX/JOB for each instance
    #[arg(long, value_name = "DIR", default_value = "rendered")]
    dir: PathBuf,
    #[command(flatten)]
    releases: ReleaseFlags,
    #[command(flatten)]
    companions: Companions,
}

impl Render {
    pub(crate) async fn run(&self, context: &Context<'_>) -> Result<()> {
        // Files of an earlier run would pass for this one's.
        if fs_err::exists(&self.dir)? && fs_err::read_dir(&self.dir)?.next().is_some() {
            let error = Hinted::new(anyhow!("the folder {} is not empty", self.dir.display()));
            return Err(error.hint("delete it, or name another with `--dir`").into());
        }
        let (deployment, snapshot, evaluator) = if let Some(path) = &self.manifest {
            let Loaded { deployment, snapshot, evaluator, .. } = self.companions.load(path, false, context).await?;
            (deployment, snapshot, Some(evaluator))
        } else {
            let Deployed { settings, snapshot } = context.deployed().await?;
            (last_deployed(&settings, false)?, snapshot, None)
        };

        let releases = self.releases.over(snapshot.deployment.as_ref())?;
        let rendered = vmuster_executor::render(&deployment, &releases, &snapshot)?;
        evaluator.map(|mut evaluator| evaluator.save()).transpose()?;
        for (instance, files) in &rendered {
            files.write_to(&self.dir.join(&instance.group).join(instance.index.to_string()))?;
        }
        context.ui.note(&format!(
            "Wrote the files of {} to {}.",
            count(rendered.len(), "instance"),
            self.dir.display()
        ));
        Ok(())
    }
}
