//! Blocks that are known by a key, and that share the fields of a base.

use super::{plan, plan_as_new, replacement_paths, replacing_changes};
use crate::{Attr, Block, Path, block};

block! {
    struct Group {
        member: Vec<Member> = list_block().keyed_by("name"),
    }

    struct Member(machine: Machine) {
        name: String = required(),
    }

    struct Machine {
        image: String = optional().default("linux").replace(),
        address: String = computed(),
        password: String = optional().sensitive(),
    }
}

fn member(name: &str, image: Attr<String>, address: Attr<String>) -> Member {
    Member { name: name.into(), machine: Machine { image, address, ..Machine::default() } }
}

fn written(name: &str) -> Member {
    member(name, Attr::Null, Attr::Null)
}

fn stored(name: &str) -> Member {
    member(name, "linux".into(), format!("{name}.example").into())
}

/// The planned members, and the paths that replace the group, when it holds `a` and `b`.
fn planned(members: Vec<Member>) -> (Attr<Vec<Member>>, Vec<Path>) {
    let [prior, config] = [vec![stored("a"), stored("b")], members].map(|it| Group { member: it.into() }.to_object());
    let planned = plan(Group::declaration(), &config, Some(&prior));
    (Group::from_object(&planned).unwrap().member, replacement_paths(Group::declaration(), &config, &prior, &planned))
}

#[test]
fn a_base_lends_its_attributes_and_their_rules() {
    let mut original = stored("a");
    original.machine.password = "hunter2".into();
    assert_eq!(original.to_object().attribute("image").as_str(), Some("linux"));
    assert!(!format!("{original:?}").contains("hunter2"));
    assert_eq!(Member::from_object(&original.to_object()), Ok(original));
}

#[test]
fn reordering_changes_nothing() {
    assert_eq!(planned(vec![written("b"), written("a")]), (vec![stored("a"), stored("b")].into(), vec![]));
}

#[test]
fn a_new_block_comes_last_and_inherits_nothing() {
    let new = member("c", "linux".into(), Attr::Unknown);
    assert_eq!(plan_as_new(&written("c")), Ok(new.clone()));
    assert_eq!(planned(vec![written("c"), written("b")]), (vec![stored("b"), new].into(), vec![]));
}

#[test]
fn an_unknown_key_makes_the_list_unknown() {
    assert_eq!(planned(vec![written("a"), Member { name: Attr::Unknown, ..written("") }]), (Attr::Unknown, vec![]));
}

#[test]
fn a_replacing_change_concerns_its_block_alone() {
    let config = member("a", "windows".into(), Attr::Null);
    let (members, paths) = planned(vec![config.clone(), written("b")]);
    assert_eq!(paths, []);
    assert_eq!(replacing_changes(&stored("a"), &config, &members.items()[0]), [Path::attribute("image")]);
    assert_eq!(replacing_changes(&stored("b"), &written("b"), &members.items()[1]), []);
}
