//! One request of every kind, with every setting, for checks against the schemas.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::edits::{Action, Edits};
use super::errands::errands;
use super::job::{Goal, Phase};
use super::recipe::{Recipe, items};
use super::target::Target;
use super::tests::{UUID, create, job, recipe, target, vapp};
use super::{Attachment, InternalDiskWish, Media, NicWish, Presence, VmWish};
use crate::api::Change;
use crate::model::{Descriptor, Template};
use crate::ops::founding::Founding;
use crate::ops::requests;
use crate::xml::{Element, Vcloud};
use crate::{
    Allocation, BootOptions, Customization, DiskId, DiskSlot, Lease, MediaId, Metadata, MetadataEntry, MetadataWish,
    StartStep, Vapp,
};

fn every_setting() -> Target {
    let text = || Some("R&D <é>\r\n".to_owned());
    let nic = NicWish {
        network: Some("net".into()),
        mode: "MANUAL".into(),
        ip: Some("10.0.0.9".into()),
        secondary_mode: Some("MANUAL".into()),
        secondary_ip: Some("fd00::9".into()),
        mac: Some("00:50:56:01:02:03".into()),
        adapter: Some("E1000E".into()),
        ..NicWish::default()
    };
    let yes = Some(true);
    let allocation =
        Allocation { reservation: Some(1), limit: Some(2), shares: Some(3), priority: Some("CUSTOM".into()) };
    let slot = DiskSlot { bus_type: "sas".into(), bus: 0, unit: 1 };
    let wish = VmWish {
        description: text(),
        cpus: Some(8),
        cores_per_socket: Some(4),
        memory_mb: Some(4096),
        cpu_hot_add: yes,
        cpu_allocation: allocation.clone(),
        memory_allocation: allocation,
        os_type: Some("debian11_64Guest".into()),
        hardware_version: Some("vmx-20".into()),
        boot: BootOptions { delay_ms: Some(5), enter_setup: yes, ..BootOptions::default() },
        media: Some(Media::Nothing),
        storage_profile: Some("fast".into()),
        sizing_policy: Some("urn:policy".into()),
        disks: vec![InternalDiskWish {
            slot,
            presence: Presence::Added,
            size_mb: 8,
            iops: Some(5),
            storage_profile: Some("fast".into()),
        }],
        attached_disks: Some(vec![Attachment { name: "data".into(), bus: 1, unit: 0 }]),
        properties: Some([("key".into(), "R&D".into())].into()),
        nics: Some(vec![nic, NicWish { mode: "NONE".into(), ..NicWish::default() }]),
        customization: Customization {
            enabled: yes,
            change_sid: yes,
            join_domain: yes,
            join_org_domain: yes,
            domain_name: text(),
            domain_user: text(),
            domain_password: text().map(Into::into),
            domain_ou: text(),
            admin_password_enabled: yes,
            admin_password_generated: yes,
            admin_password: text().map(Into::into),
            auto_logon: yes,
            auto_logon_count: Some(1),
            must_change_password: yes,
            script: text(),
            computer_name: text(),
        },
        ..VmWish::default()
    };
    let id = format!("{UUID}0");
    Target {
        profiles: [("fast".into(), "https://h/api/vdcStorageProfile/1".into())].into(),
        independent_disks: [("data".into(), DiskId::parse(&id).unwrap())].into(),
        media: MediaId::parse(&id),
        ..target(wish)
    }
}

pub(crate) fn sample_requests(recorded: &Vapp, template: &Template, descriptor: &Descriptor) -> Vec<Change> {
    let lab = vapp(&[8]);
    let grown_disks = descriptor.disks.iter().filter_map(|disk| disk.grown_to(99_999)).collect::<Vec<_>>();
    assert!(!grown_disks.is_empty());
    let copy = || Recipe {
        grown_disks: grown_disks.clone(),
        ..recipe("copy", every_setting(), Some(template.vms[0].clone()))
    };
    let empty = || recipe("empty", every_setting(), None);

    let order = [("copy".to_owned(), StartStep { order: Some(2), delay: Some(5) })];
    let networks = Element::section("NetworkConfigSection")
        .children(template.networks.iter().map(|network| network.element.clone()));
    let sections = [
        networks,
        Lease { runtime: 0, storage: 3600 }.to_element(),
        recorded.startup.to_element(&["copy", "Web Server VM"], &order),
    ];
    let founding = |action, root, source: Option<Element>, recipes: &[(&Recipe, &str)]| {
        let body = requests::composition(root, "lab", "text")
            .children(requests::instantiation(sections.clone()))
            .children(source)
            .children(items(recipes));
        Founding { action, body, holds_vms: true, sources: BTreeSet::new() }.request("vdc")
    };
    let entry = MetadataEntry {
        key: "k".into(),
        value: "1".into(),
        kind: "MetadataNumberValue".into(),
        visibility: "READONLY".into(),
        system: true,
    };
    let mut all = vec![
        founding("composeVApp", "ComposeVAppParams", None, &[(&empty(), "1"), (&copy(), "2")]),
        founding(
            "instantiateVAppTemplate",
            "InstantiateVAppTemplateParams",
            Some(Element::reference("Source", &template.href)),
            &[(&copy(), "1")],
        ),
        requests::recompose(&lab, "text", []),
        requests::deploy_and_customize("vm"),
        requests::undeploy("vm"),
    ];
    all.extend(MetadataWish { entries: vec![entry], removes: Arc::new(|_| true) }.changes("vm", &Metadata::default()));
    all.extend(
        [copy(), empty()]
            .map(|recipe| recipe.standalone())
            .map(|(_, kind, body)| Change::post(String::new()).body(kind, body)),
    );

    let (add, remove) = (create(&lab, copy(), "nonce"), job(&lab, Some(0), Goal::Delete(Box::default())));
    let merged =
        [(Phase::Add, &add), (Phase::Remove, &remove)].map(|(phase, job)| errands(&lab, phase, &[(0, job), (1, job)]));
    let edits = Edits::between(&every_setting(), &lab.vms[0], false).unwrap();
    let actions = merged.into_iter().flatten().flat_map(|errand| errand.actions).chain(edits.actions);
    all.extend(actions.filter_map(|action| {
        if let Action::Task(change) | Action::Serial(change) = action { Some(change) } else { None }
    }));
    all
}
