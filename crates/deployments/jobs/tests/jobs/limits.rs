//! What is too large or too slow. The totals of templates are tested under a cap on memory, with the whole program.

use std::time::{Duration, Instant};

use vmuster_jobs::Limits;

use super::*;

fn render(template: &str, instances: u32, limits: Limits) -> Result<Vec<Files>, String> {
    let (release, deployment) = (Release::new(), deployment(&[group("web", instances, &["app"], "")]));
    let mut jobs = release.job("app", "", &[("t", template)]).resolve(&deployment)?;
    jobs.limits = limits;
    jobs.render(&place(&deployment)).map_err(|problems| shown(&problems, release.path()))
}

#[test]
fn a_template_that_does_not_end_is_stopped_once_for_all_instances() {
    let started = Instant::now();
    let refused = render("\n<% sleep %>", 60, Limits { seconds: 1, ..Limits::default() }).unwrap_err();
    assert_lines(&refused, &["templates/t:2: cannot render for web/id0 and 59 more: it ran past the limit of 1 s"]);
    assert!(started.elapsed() < Duration::from_mins(1));
}

#[test]
fn a_template_that_ruby_cannot_stop_is_killed() {
    let limits = Limits { seconds: 1, grace: Duration::from_secs(1), ..Limits::default() };
    let refused = render("<% begin; sleep; ensure; sleep 20; end %>", 2, limits).unwrap_err();
    assert_lines(&refused, &["templates/t:0: cannot render for web/id0: it ran past the limit of 1 s"]);
}

#[test]
fn rendered_files_count_together_unless_they_are_the_same() {
    let render = |template| render(template, 4, Limits { total_mib: 1, ..Limits::default() });
    assert_eq!(render("<%= 'x' * 400_000 %>").unwrap().len(), 4);
    let refused = render("<%= index.to_s * 400_000 %>").unwrap_err();
    assert_lines(&refused, &["cannot render for web/id2: the rendered files are past the limit of 1 MiB"]);
}

#[test]
fn a_spec_is_held_to_its_limits() {
    let (release, [longest, deepest]) = (Release::new(), ["x".repeat(255), ["a"; 32].join(".")]);
    let spec = format!(
        "name: app\ntemplates:\n  t: {longest}\n  ./t: {longest}x\n  large: large
properties:\n  {deepest}: {{}}\n  b.{deepest}: {{}}"
    );
    release.file("jobs/app/spec", spec).file("jobs/app/templates/t", "");
    release.file("jobs/app/templates/large", vec![0; (16 << 20) + 1]);
    assert_lines(
        &release.render(&[group("web", 1, &["app"], "")]).unwrap_err(),
        &[
            "spec:4: this path is past the limit of 255 bytes",
            "large:0: this file is past the limit of 16 MiB",
            "spec:8: this property is nested too deeply [use at most 32 parts]",
        ],
    );
}

#[test]
fn a_release_that_is_too_large_is_refused_unread() {
    let release = Release::new();
    release.file("r.tgz", vmuster_tarball::header_alone("packages/p.tgz", 32 << 30).unwrap());
    let refused = resolve(&release.path().join("r.tgz"), &deployment(&[group("web", 1, &["app"], "")])).err().unwrap();
    assert_lines(&refused, &["it unpacks to more than the limit of 32768 MiB"]);
}
