//! Small files that stand for a great deal, under a cap on memory and on processor time.

use std::process::Command;

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};

use crate::site::{DEPLOY, Site, assert_has};

const CAP_KIB: u32 = 300_000;
/// For a debug build.
const CAP_SECONDS: u32 = 20;

/// What the command printed.
fn capped(site: &Site, line: &str, status: i32) -> Result<String> {
    capped_at(CAP_KIB, site, line, status)
}

fn capped_at(kib: u32, site: &Site, line: &str, status: i32) -> Result<String> {
    let inner = site.command(line);
    let mut command = Command::new("sh");
    let script = format!("ulimit -d {kib} && ulimit -t {CAP_SECONDS} && exec \"$@\" 2>&1");
    command.args(["-c", &script, "sh"]).current_dir(site.path(""));
    command.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // Each thread's stack counts, and there is one for each core.
    let output = command.env("TOKIO_WORKER_THREADS", "2").arg(inner.get_program()).args(inner.get_args()).output()?;
    let text = String::from_utf8(output.stdout)?;
    assert_eq!(output.status.code(), Some(status), "{line}: {text}");
    Ok(text)
}

#[test]
fn a_document_that_would_grow_without_bound_is_refused() -> Result<()> {
    let site = Site::new()?;
    let doublings: Vec<String> = (0..60).map(|n| format!("&a{} [*a{n}, *a{n}]", n + 1)).collect();
    let deep_lines = format!("{}&a \"{}\", *a, *a{}", "[".repeat(99), "x\\n".repeat(200_000), "]".repeat(99));
    let ops = format!("- &a {{type: replace, path: /-, value: {}}}\n{}", "x".repeat(100_000), "- *a\n".repeat(1000));
    site.write("ops.yml", ops)?;
    site.write("vars.yml", format!("v: [{}]", "1, ".repeat(1000)))?;
    for (text, flags, words) in [
        (format!("[&a0 x, {}]", doublings.join(", ")), "", "grows past 1000000 values or 64 MiB"),
        (deep_lines, "", "grows past"),
        ("[]".to_owned(), "-o ops.yml", "grows past"),
        ("- ((v))\n".repeat(10_000), "-l vars.yml", "grows past"),
        ("[]".to_owned(), "-l /dev/zero", "larger than 16 MiB"),
    ] {
        site.write("file.yml", text)?;
        assert_has(&capped(&site, &format!("interpolate file.yml {flags}"), 1)?, &[words]);
    }
    Ok(())
}

#[test]
fn a_range_of_any_size_costs_nothing() -> Result<()> {
    let (site, dry_run) = (Site::new()?, format!("{DEPLOY} --dry-run"));
    site.edit(&[
        (
            "10.0.0.0/29, gateway: 10.0.0.1",
            "11.0.0.0/8, gateway: 11.0.0.1, reserved: 11.0.0.0/9, static: 11.128.0.0/10",
        ),
        ("10.1.0.0/20, gateway: 10.1.0.1", "'fd00::/64', gateway: 'fd00::1', reserved: 'fd00::/65'"),
    ])?;
    assert_has(&capped(&site, &dry_run, 0)?, &["11.192.0.0", "fd00::8000:0:0:0", "Plan: 3 to create."]);
    site.edit(&[("[{name: private}]", "[{name: private, static_ips: '::/0'}]")])?;
    assert_has(&capped(&site, &dry_run, 1)?, &["but `instances` is 3"]);
    site.edit(&[("instances: 3", "instances: 4_000_000_000")])?;
    assert_has(&capped(&site, &dry_run, 1)?, &["use 0 to 100000"]);
    Ok(())
}

#[test]
fn a_vars_store_does_not_grow_past_what_can_be_read() -> Result<()> {
    let site = Site::new()?;
    let store = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 18), "*a, ".repeat(64));
    site.write("creds.yml", &store)?;
    site.edit(&[("name: shop", "name: shop\nvariables: [{name: new, type: password}]")])?;
    let refusal = capped(&site, &format!("{DEPLOY} --vars-store creds.yml"), 1)?;
    assert_has(&refusal, &["the vars store would grow past 16 MiB", "creds.yml"]);
    assert!(fs::read_to_string(site.path("creds.yml"))? == store && site.changes().is_empty());
    Ok(())
}

#[test]
fn the_templates_of_a_job_and_of_all_jobs_are_held_to_their_totals() -> Result<()> {
    let site = Site::new()?;
    site.write("release/config/final.yml", "name: r")?;
    for (jobs, mib_each, kib, words) in [
        (1, 100, 150_000, "this job's templates are past the limit of 64 MiB"),
        (20, 60, 450_000, "the jobs' templates are past the limit of 256 MiB"),
    ] {
        let names: Vec<String> = (0..jobs).map(|number| format!("j{number}")).collect();
        for name in &names {
            let uses: Value = (0..mib_each).map(|number| ("./".repeat(number) + "t", format!("f{number}"))).collect();
            site.write(&format!("release/jobs/{name}/spec"), json!({"name": name, "templates": uses}).to_string())?;
            site.write(&format!("release/jobs/{name}/templates/t"), "<%\n".to_owned() + &" ".repeat(1 << 20))?;
        }
        site.edit(&[("[{name: web}]", &format!("[{{name: {}}}]", names.join("}, {name: ")))])?;
        assert_has(&capped_at(kib, &site, "render shop.yml --release release", 1)?, &[words]);
    }
    assert!(!site.path("rendered").exists());
    Ok(())
}

/// The first network fits any zone, and the others differ in one. A search learns that from each set of the rest.
#[test]
fn the_pairing_of_static_addresses_gives_up() -> Result<()> {
    const ZONES: u32 = 30;
    let site = Site::new()?;
    let zones: Vec<String> = (0..ZONES).map(|zone| format!("z{zone}")).collect();
    let subnet = |net: &str, azs: &[String]| {
        let [range, gateway, statics] = ["0/24", "1", "128/26"].map(|end| format!("{net}.{end}"));
        json!({"range": range, "gateway": gateway, "static": statics, "azs": azs})
    };
    let narrow =
        |first: u32| zones.chunks(1).zip(0..).map(|(az, at)| subnet(&format!("{first}.0.{at}"), az)).collect::<Value>();
    let ips = |first: u32, last_zone: u32| {
        (0..ZONES).map(|at| format!("{first}.0.{}.{}", at.min(last_zone), 130 + at)).collect::<Value>()
    };
    let manifest = json!({
        "name": "shop",
        "azs": zones.iter().map(|name| json!({"name": name})).collect::<Value>(),
        "networks": [
            {"name": "a", "subnets": [subnet("10.0.0", &zones)]},
            {"name": "b", "subnets": narrow(11)},
            {"name": "c", "subnets": narrow(12)},
        ],
        "vm_types": [{"name": "small"}],
        "stemcells": [{"alias": "default", "os": "linux", "version": 1}],
        "instance_groups": [{
            "name": "web", "instances": ZONES, "vm_type": "small", "stemcell": "default",
            "networks": [
                {"name": "a", "static_ips": ips(10, 0), "default": ["dns", "gateway"]},
                {"name": "b", "static_ips": ips(11, ZONES - 1)},
                {"name": "c", "static_ips": ips(12, ZONES - 2)},
            ],
        }],
    });
    site.write("shop.yml", format!("{manifest:#}"))?;
    assert_has(&capped(&site, DEPLOY, 1)?, &["were not paired by zone within the limit of 200000 tries", "shop.yml:"]);
    assert!(site.changes().is_empty());
    Ok(())
}
