//! Reading folders and tarballs.

use std::os::unix::fs::PermissionsExt;

use vmuster_manifest::ReleaseUrl;
use vmuster_tarball::pack;

use super::*;

fn web() -> [String; 1] {
    [group("web", 1, &["app"], "")]
}

#[test]
fn a_tarball_renders_like_its_folder() {
    let (spec, template, binary) =
        ("name: app\ntemplates: {a.erb: bin/a, b: ./lib//b}", "<%= spec.release.version %>", b"\xff\0%>");
    let release = Release::new();
    release.file("jobs/app/spec", spec).file("jobs/app/templates/a.erb", template).file("jobs/app/templates/b", binary);
    let job =
        pack(&[("./job.MF", spec.as_bytes()), ("./templates/a.erb", template.as_bytes()), ("./templates/b", binary)])
            .unwrap();
    let deployment = deployment(&web());
    let tarball = |manifest: &str| {
        release.file("r.tgz", pack(&[("./release.MF", manifest.as_bytes()), ("./jobs/app.tgz", &job)]).unwrap());
        resolve(&release.path().join("r.tgz"), &deployment).map(|jobs| jobs.render(&place(&deployment)).unwrap())
    };
    let rendered = tarball("{name: r, version: 7, jobs: [{name: app}]}").unwrap();
    assert_eq!(rendered, release.render(&web()).unwrap());
    assert_eq!((text(&rendered[0], "app/bin/a"), rendered[0].get("app/lib/b")), ("7", Some(&binary[..])));

    let folder = release.path().join("out");
    rendered[0].write_to(&folder).unwrap();
    let mode = |path| fs::metadata(folder.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("app/bin/a"), mode("app/lib/b")), (0o700, 0o600));

    for (manifest, expected) in [
        ("{name: r, version: 8, jobs: [{name: app}]}", "R is version 8, not 7"),
        ("{name: q, version: 7, jobs: [{name: app}]}", "the release `r` was not given, only `q` [give its folder"),
        ("{name: r, version: 7, jobs: [{name: app}, {name: lost}]}", "lacks `jobs/lost.tgz`"),
        ("{version: 7}", "this release has no `name`"),
    ] {
        assert_lines(&tarball(manifest).unwrap_err(), &[expected]);
    }
}

#[test]
fn a_release_is_held_to_its_checksum() {
    let (release, mut deployment) = (Release::new(), deployment(&[group("web", 1, &[], "")]));
    let archive = pack(&[("./release.MF", &b"{name: r, version: 7}"[..])]).unwrap();
    let checksum = format!("sha256:{:x}", <sha2::Sha256 as sha2::Digest>::digest(&archive));
    deployment.releases[0].checksum = Some((checksum.parse().unwrap(), deployment.releases[0].origin.clone()));
    let tarball = release.job("app", "", &[]).file("r.tgz", archive).path().join("r.tgz");
    assert!(resolve(&tarball, &deployment).is_ok());

    release.file("r.tgz", pack(&[("./release.MF", &b"{version: 7, name: r}"[..])]).unwrap());
    assert_lines(&resolve(&tarball, &deployment).err().unwrap(), &["R does not have this `sha1`"]);
    assert_lines(&release.resolve(&deployment).err().unwrap(), &["`sha1` is for a tarball, and R is a folder"]);
}

#[test]
fn a_release_that_is_not_given_comes_from_a_local_url() {
    let (release, other) = (Release::new(), Release::new());
    release.job("app", "", &[("out", "pointed at")]);
    other.job("app", "", &[("out", "given")]);
    let render = |path: Option<&Path>, given: &[&Release]| {
        let mut deployment = deployment(&web());
        let origin = deployment.releases[0].origin.clone();
        deployment.releases[0].url = Some(ReleaseUrl { path: path.map(Path::to_owned), origin });
        let given = Releases::load(&given.iter().map(|it| it.path().to_owned()).collect::<Vec<_>>()).unwrap();
        let jobs = Jobs::resolve(&deployment, &given).map_err(|problems| shown(&problems, release.path()));
        jobs.map(|jobs| text(&jobs.render(&place(&deployment)).unwrap()[0], "app/out").to_owned())
    };
    assert_eq!(render(Some(release.path()), &[]).unwrap(), "pointed at");
    assert_eq!(render(Some(release.path()), &[&other]).unwrap(), "given");
    assert_lines(&render(None, &[]).unwrap_err(), &["m.yml:4: the release `r` was not given, and its `url` is not"]);
    assert_lines(&render(Some(&release.path().join("x")), &[]).unwrap_err(), &["names R/x, which does not exist"]);
    release.file("config/final.yml", "name: q");
    assert_lines(&render(Some(release.path()), &[]).unwrap_err(), &["names R, which is the release `q`, not `r`"]);
}

#[test]
fn a_spec_with_any_value_anywhere_resolves_or_has_problems_with_lines() {
    let spec = "templates: {t: bin/t}\npackages: [a]\nproperties: {a.b: {default: 1}, a: {}}
provides: [{name: l, type: t, properties: [a.b]}]\nconsumes: [{name: l, type: t, optional: true}]";
    let (release, deployment) = (Release::new(), deployment(&[group("web", 1, &["app"], "properties: {a: {b: [1]}}")]));
    release.file("jobs/app/templates/t", "");
    let whole = Node::parse("", spec).unwrap().to_json();
    let mut pending = vec![String::new()];
    while let Some(pointer) = pending.pop() {
        match whole.pointer(&pointer).unwrap() {
            serde_json::Value::Object(map) => pending.extend(map.keys().map(|key| format!("{pointer}/{key}"))),
            serde_json::Value::Array(_) => pending.push(format!("{pointer}/0")),
            _ => {}
        }
        for value in ["null", "[]", "{}", "[[]]", "[{}]", r#"{"": {}, "..": 1}"#, "-1", "true", r#""""#, r#""a..b/""#] {
            let mut spoilt = whole.clone();
            spoilt["name"] = "app".into();
            *spoilt.pointer_mut(&pointer).unwrap() = value.parse().unwrap();
            let shown = release.file("jobs/app/spec", spoilt.to_string()).resolve(&deployment).err();
            assert!(shown.as_ref().is_none_or(|it| !it.is_empty() && !it.contains(":0:")), "{spoilt}: {shown:?}");
        }
    }
}

#[test]
fn what_is_not_a_release_is_named() {
    let release = Release::new();
    release.file("text.tgz", "text").file("source.tgz", pack(&[("r-1/README", b"")]).unwrap()).file("bare/jobs/x", "");
    let paths = ["text.tgz", "source.tgz", "none", "config", "bare"].map(|name| release.path().join(name));
    assert_lines(
        &shown(&Releases::load(&paths).err().unwrap(), release.path()),
        &[
            "R/text.tgz:0: cannot read this release: it is not a gzipped tar archive",
            "R/source.tgz:0: this archive has no `release.MF`",
            "R/none:0: cannot read this release",
            "R/config:0: cannot read this release's `jobs` folder",
            "R/bare/config/final.yml:0: this release has no name",
        ],
    );
}

#[test]
fn every_mistake_in_a_used_job_is_reported() {
    let release = Release::new();
    let spec = "name: other\ntemplates:\n  a: ../../etc/x\n  ../spec: up\n  b: /x\n  gone: z\n  c: conf\n  d: conf/d
packages: ruby\nconsumes: [{name: db}]\nproperties: {port: 80}";
    release.file("jobs/app/spec", spec).file("jobs/app/templates/c", "").file("jobs/unused/spec", "[");
    assert_lines(
        &release.render(&[group("web", 1, &["app", "apps"], "")]).unwrap_err(),
        &[
            "spec:1: a job's spec must have the name of its folder",
            "spec:3: this path does not stay inside the job",
            "spec:4: this path does not stay inside the job",
            "spec:5: this path does not stay inside the job",
            "spec:6: the job `app` has no file `templates/gone`",
            "spec:8: `conf/d` collides",
            "spec:9: `packages` must be a list",
            "spec:10: this needs `type`",
            "spec:11: `port` must be a map",
            "m.yml:2: the release `r` has no job `apps` [did you mean `app`?]",
        ],
    );
}

#[test]
fn files_as_editors_save_them_work_or_name_the_cause() {
    let release = Release::new();
    let render = |destination: &str, template: &[u8]| {
        release.file("jobs/app/spec", format!("\u{feff}name: app\r\ntemplates:\r\n  t: {destination}\r\n"));
        release.file("jobs/app/templates/t", template).render(&web())
    };
    assert_eq!(
        text(&render("conf", b"<% if true -%>\r\n<%= index %>\r\n<% end -%>\r\n").unwrap()[0], "app/conf"),
        "0\r\n"
    );
    assert_eq!(text(&render("conf", b"\xef\xbb\xbf<%= index %>").unwrap()[0], "app/conf"), "0");
    for (destination, template, cause) in [
        ("bin/run", &b"#!/bin/sh\r\n"[..], "has CRLF line ends"),
        ("bin/run", b"\xef\xbb\xbf#!/bin/sh\n", "starts with a byte order mark"),
        ("conf", b"\xe9 <%= 1 %>", "is not UTF-8"),
        ("conf", b"\xff\xfe<\0%\0", "is not UTF-8"),
    ] {
        assert_lines(&render(destination, template).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_job_that_needs_the_agent_renders_but_does_not_deploy() {
    let release = Release::new();
    release.job("app", "packages: [java]", &[]).file("jobs/app/monit", "check process <%= name %>");
    release.job("more", "", &[("extra.monit", "check process more")]).job("errand", "packages: [go]", &[]);
    release.job("plain", "packages: []", &[]).file("jobs/plain/monit", "# nothing\n");
    let groups = [
        group("web", 1, &["app", "more", "plain"], ""),
        group("again", 1, &["app"], ""),
        group("once", 1, &["errand"], "lifecycle: errand"),
    ];
    assert_eq!(text(&release.render(&groups).unwrap()[0], "app/monit"), "check process web");
    let refused = release.resolve(&deployment(&groups)).unwrap().check_deployable().unwrap_err();
    assert_lines(
        &shown(&refused, release.path()),
        &[
            "m.yml:2: the job `app` needs packages (java) and monit, which only BOSH's agent provides [`--vms-only`",
            "the job `more` needs monit",
        ],
    );
}
