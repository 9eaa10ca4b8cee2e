//! Flags, variables and completions.

use anyhow::Result;

use crate::site::{Site, assert_has};

#[test]
fn what_cannot_be_honoured_is_refused_by_name() -> Result<()> {
    let site = Site::new()?;
    for (line, named) in [
        ("-e prod vms", "`--environment` is not supported"),
        ("vms -e prod", "`--environment` is not supported"),
        ("vms --vitals", "`--vitals` is not supported"),
        ("instances -p", "`--ps` is not supported"),
        ("deploy --fix shop.yml", "`--fix` is not supported"),
        ("--sha2 vms", "`--sha2` is not supported"),
        ("delete-disk --dynamic d", "`--dynamic` is not supported"),
        ("recreate --fix", "cloud-check"),
        ("ssh --gw-socks5 proxy", "`--gw-socks5` is not supported"),
        ("update-cloud-config cloud.yml", "--cloud-config"),
        ("delete-vm vm-1", "stop --hard"),
        ("cloud-check --resolution mend", "recreate_vm"),
        ("run-errand smoke", "does not run errands"),
        ("deploy shop.yml --column az", "`--column` does not apply"),
        ("deploy shop.yml --parallel 2", "`--parallel` applies only"),
        ("deploy shop.yml --vms-only --release r", "cannot be used with"),
        ("deploy shop.yml --canaries some", "--canaries"),
        ("stop --hard --soft", "cannot be used with"),
        ("-d shop completion bash", "takes none of the options"),
    ] {
        assert_has(&site.ending(2, line)?.stderr, &[named]);
    }
    Ok(())
}

#[test]
fn the_variables_of_the_bosh_cli_stand_in_for_flags() -> Result<()> {
    let site = Site::deployed()?;
    let delete = |line, answer| {
        let output =
            site.command(line).envs([("BOSH_DEPLOYMENT", "shop"), ("BOSH_NON_INTERACTIVE", answer)]).output()?;
        Ok::<_, anyhow::Error>((output.status.code(), site.cpi.vms().len()))
    };
    assert_eq!(delete("deld", "perhaps")?, (Some(2), 3));
    assert_eq!(delete("deld", "false")?, (Some(1), 3));
    assert_eq!(delete("deld -d other", "true")?, (Some(0), 3));
    assert_eq!(delete("deld", "true")?, (Some(0), 0));
    Ok(())
}

#[test]
fn the_store_defaults_to_the_home_directory() -> Result<()> {
    let site = Site::new()?;
    assert!(site.command(crate::site::DEPLOY).env_remove("VMUSTER_STATE").output()?.status.success());
    assert!(site.path(".local/share/vmuster/state.db").is_file());
    Ok(())
}

#[test]
fn completions_offer_what_works_and_not_what_is_refused() -> Result<()> {
    let site = Site::new()?;
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = site.run(&format!("completion {shell}"))?.stdout;
        assert_has(&script, &["attach-disk", "vms-only", "non-interactive"]);
        assert!(!script.contains("vitals"));
    }
    Ok(())
}
