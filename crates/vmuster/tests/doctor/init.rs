use std::path::Path;

use anyhow::Result;
use fs_err as fs;

use crate::User;

/// The other tests apply these same files.
#[test]
fn it_writes_each_example_as_it_is_and_prints_how_to_try_it() -> Result<()> {
    let user = User::new()?;
    for name in ["eight-vms", "lab", "azure-fleet", "vra-catalog", "vra7-three-tier"] {
        let outcome = user.run(&format!("init new/{name} --example {name}"))?.success()?;
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name).join("main.tf");
        assert_eq!(fs::read_to_string(user.path("new").join(name).join("main.tf"))?, fs::read_to_string(original)?);
        assert!(outcome.stdout.starts_with("vmuster install && tofu init\nvmuster sim "), "{outcome}");
    }
    Ok(())
}

#[test]
fn it_neither_overwrites_a_configuration_nor_adds_to_one() -> Result<()> {
    for file in ["main.tf", "Network.TF", "vms.tf.json", "main.tofu", "terraform.tfstate"] {
        let user = User::new()?;
        fs::write(user.path(file), "mine")?;
        let outcome = user.run("init")?;
        assert!(!outcome.status.success() && outcome.stderr.contains(file), "{outcome}");
        assert_eq!(fs::read_to_string(user.path(file))?, "mine");
        assert_eq!(fs::read_dir(user.home.path())?.count(), 1);
    }
    Ok(())
}
