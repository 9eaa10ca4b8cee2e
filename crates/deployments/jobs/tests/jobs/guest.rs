//! The guest's scripts, run in a folder that stands for `/var/vcap`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use vmuster_jobs::{Fate, Guest, Script, Stop};

use super::*;

const STOP: Stop = Stop { fate: Fate::Restarted, files_change: true, skip_drain: false, disk: 8, next_disk: 16 };

struct Vm {
    folder: TempDir,
    root: PathBuf,
    guest: Guest,
}

impl Vm {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("it's $here");
        Self { guest: Guest::at(root.to_str().unwrap()), root, folder }
    }

    /// Installs jobs whose scripts have these bodies. Each first notes its job and name in the file `trace`.
    fn install(&self, jobs: &[(&str, &[(&str, &str)])]) {
        let release = Release::new();
        for (job, scripts) in jobs {
            let script = |(name, body): &(&str, &str)| {
                (format!("bin/{name}"), format!("#!/bin/sh\necho {job} {name} \"$@\" >>trace\n{body}\n"))
            };
            let scripts: Vec<(String, String)> = scripts.iter().map(script).collect();
            release.job(job, "", &scripts.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
        }
        let names: Vec<&str> = jobs.iter().map(|job| job.0).collect();
        self.run(&self.guest.install(&release.render(&[group("web", 1, &names, "")]).unwrap()[0])).unwrap();
    }

    /// On failure, its stderr and stdout.
    fn run(&self, script: &Script) -> Result<(), (String, String)> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &script.text]).current_dir(self.folder.path());
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&script.input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(self.root.to_str().unwrap(), "");
        if output.status.success() { Ok(()) } else { Err((text(output.stderr), text(output.stdout))) }
    }

    /// What ran since the last time.
    fn trace(&self) -> Vec<String> {
        let path = self.folder.path().join("trace");
        let trace = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        trace.lines().map(Into::into).collect()
    }
}

#[test]
fn scripts_run_in_the_order_of_bosh() {
    let vm = Vm::new();
    vm.run(&vm.guest.stop(&STOP)).unwrap();
    let scripts =
        ["pre-start", "post-start", "post-deploy", "pre-stop", "drain", "post-stop"].map(|name| (name, "echo 0"));
    vm.install(&[("app", &scripts)]);
    for script in [vm.guest.start(), vm.guest.post_deploy(), vm.guest.stop(&STOP)] {
        vm.run(&script).unwrap();
    }
    let drain = "app drain job_changed hash_changed";
    assert_eq!(
        vm.trace(),
        ["app pre-start", "app post-start", "app post-deploy", "app pre-stop", drain, "app post-stop"]
    );
    assert_eq!(fs::read_to_string(vm.root.join("sys/log/app/pre-start.stdout.log")).unwrap(), "0\n");
    vm.run(&vm.guest.stop(&Stop { skip_drain: true, ..STOP })).unwrap();
    assert_eq!(vm.trace(), ["app post-stop"]);
}

#[test]
fn jobs_run_side_by_side_and_may_leave_daemons() {
    let vm = Vm::new();
    let meet = |own, other| {
        format!("touch {own}; until [ -e {other} ]; do sleep 0.05; done; while [ -e {own} ]; do sleep 0.2; done &")
    };
    vm.install(&[
        ("a", &[("pre-start", &meet("a", "b"))]),
        ("b", &[("pre-start", &meet("b", "a")), ("post-start", "")]),
    ]);
    vm.run(&vm.guest.start()).unwrap();
    assert_eq!(vm.trace()[2], "b post-start");
}

#[test]
fn a_failing_script_stops_the_sequence_and_shows_its_latest_output() {
    let vm = Vm::new();
    vm.install(&[
        ("a", &[("pre-start", "echo out; echo err >&2; exit 7")]),
        ("b", &[("pre-start", ""), ("post-start", "")]),
    ]);
    let reason = "pre-start of job 'a' exited with 7; its logs are in /sys/log/a\n";
    for _ in 0..2 {
        assert_eq!(vm.run(&vm.guest.start()), Err((reason.into(), "out\nerr\n".into())));
        assert_eq!(vm.trace().len(), 2);
    }
}

#[test]
fn drain_is_asked_again_after_a_negative_answer() {
    let vm = Vm::new();
    vm.install(&[("app", &[("drain", "if [ $1 = job_check_status ]; then echo 0; else echo -1; fi")])]);
    vm.run(&vm.guest.stop(&Stop { fate: Fate::Stopped, files_change: false, ..STOP })).unwrap();
    assert_eq!(vm.trace(), ["app drain job_shutdown hash_unchanged", "app drain job_check_status hash_unchanged"]);
    for body in ["", "echo done", "echo 0; echo 0", "echo 1 0", "echo -"] {
        vm.install(&[("app", &[("drain", body)])]);
        assert!(vm.run(&vm.guest.stop(&STOP)).unwrap_err().0.contains("must print one whole number"), "{body}");
    }
}

#[test]
fn stop_scripts_learn_what_comes_next() {
    let vm = Vm::new();
    let show =
        "echo $BOSH_VM_NEXT_STATE $BOSH_INSTANCE_NEXT_STATE $BOSH_DEPLOYMENT_NEXT_STATE $BOSH_JOB_NEXT_STATE >trace";
    vm.install(&[("app", &[("pre-stop", show)])]);
    for (fate, expected) in [
        (Fate::Stopped, r#"keep keep keep {"persistent_disk":16}"#),
        (Fate::VmDeleted, r#"delete keep keep {"persistent_disk":16}"#),
        (Fate::InstanceDeleted, r#"delete delete keep {"persistent_disk":0}"#),
        (Fate::DeploymentDeleted, r#"delete delete delete {"persistent_disk":0}"#),
    ] {
        vm.run(&vm.guest.stop(&Stop { fate, ..STOP })).unwrap();
        assert_eq!(vm.trace(), [expected]);
    }
}

#[test]
fn an_install_replaces_everything_or_nothing() {
    let vm = Vm::new();
    let long = "n".repeat(150);
    vm.install(&[("old", &[("run", "")])]);
    vm.install(&[("new", &[(&long, "")])]);
    let broken = Script { input: vec![b'x'; 1024], ..vm.guest.install(&Files::default()) };
    vm.run(&broken).unwrap_err();
    assert_eq!(fs::metadata(vm.root.join("jobs/new/bin").join(long)).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(!vm.root.join("jobs/old").exists() && vm.root.join("sys/run/new").is_dir());
    vm.run(&vm.guest.install(&Files::default())).unwrap();
    assert_eq!(fs::read_dir(vm.root.join("jobs")).unwrap().count(), 0);
}
