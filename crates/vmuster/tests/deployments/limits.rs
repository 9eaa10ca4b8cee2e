//! Small files that stand for a great deal, under a cap on memory.

use std::process::Command;

use anyhow::Result;

use crate::site::{DEPLOY, Site, assert_has};

const CAP_KIB: u32 = 300_000;

/// What the command printed.
fn capped(site: &Site, line: &str, status: i32) -> Result<String> {
    let inner = site.command(line);
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit -d {CAP_KIB} && exec \"$@\" 2>&1"), "sh"]).current_dir(site.path(""));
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
