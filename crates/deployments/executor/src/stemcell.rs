//! Uploads a stemcell tarball to a cloud.

use std::path::Path;

use vmuster_drivers::{DriverError, StemcellTarball};
use vmuster_store::{CloudChoice, Stemcell, Store};

use crate::{Error, Executor};

impl Executor {
    /// Also says whether it uploaded. A stemcell that the cloud was given before is uploaded again only with `fix`.
    pub async fn upload_stemcell(
        &self,
        cloud: &CloudChoice,
        tarball: &Path,
        fix: bool,
    ) -> Result<(Stemcell, bool), Error> {
        // An unknown cloud is refused before the store is made.
        self.driver(cloud, None)?;
        let tarball = StemcellTarball::open(tarball)?;
        let stemcell = Stemcell {
            cloud: cloud.name.clone(),
            name: tarball.name.clone(),
            os: tarball.os.clone(),
            version: tarball.version.clone(),
            cid: String::new(),
            api_version: tarball.api_version,
        };

        let store = Store::open(&self.state).await?;
        let same = |known: &Stemcell| {
            (&known.cloud, &known.name, &known.version) == (&cloud.name, &stemcell.name, &stemcell.version)
        };
        if let Some(known) = store.stemcells().await?.into_iter().find(same).filter(|_| !fix) {
            return Ok((known, false));
        }
        let driver = self.driver(cloud, Some(&store))?;
        let cid = match driver.create_stemcell(tarball.image(), &tarball.cloud_properties).await {
            Err(DriverError::Uncertain(cause)) => {
                Err(DriverError::Uncertain(format!("{cause}; an image of {} may be left in the cloud", stemcell.name)))
            }
            outcome => outcome,
        }?;
        let stemcell = Stemcell { cid, ..stemcell };
        store.save_stemcell(&stemcell).await?;
        Ok((stemcell, true))
    }
}
