//! The planned actions, carried out on a naive model, reach any wish with nothing to spare.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;

use super::actions::Form;
use super::goal::{Goal, Stage};
use super::{CLUSTER, Components, Deployment, Instance, Wish};
use crate::{Deployed, Power};

/// One name is the start of the other, as dotted keys must cope with.
const COMPONENTS: [&str; 2] = ["web", "web.db"];

/// The CPUs of each machine and whether it is on, by component.
type Model = BTreeMap<&'static str, Vec<(u32, bool)>>;

fn deployment(model: &Model) -> Deployment {
    let instances = model.iter().flat_map(|(component, machines)| {
        machines.iter().enumerate().map(move |(at, (cpus, is_on))| {
            let data =
                json!({"Component": component, "MachineCPU": cpus, "MachineStatus": if *is_on { "On" } else { "Off" }});
            Instance::new(format!("{component} {at}"), String::new(), String::new(), String::new(), data)
        })
    });
    Deployment { instances: instances.collect(), ..Deployment::default() }
}

fn component() -> impl Strategy<Value = (Vec<(u32, bool)>, Option<usize>, Option<u32>)> {
    (prop::collection::vec((1..4_u32, any::<bool>()), 1..4), prop::option::of(1..5_usize), prop::option::of(1..4_u32))
}

proptest! {
    #![proptest_config(crate::arbitrary::seeded())]

    #[test]
    fn the_stages_reach_the_wish_and_each_action_changes_something(
        components in [component(), component()],
        power in prop::option::of(prop::sample::select(&[Power::On, Power::Off][..])),
    ) {
        let mut model: Model = COMPONENTS.into_iter().zip(&components).map(|(name, it)| (name, it.0.clone())).collect();
        let mut keys = BTreeMap::new();
        for (name, (_, size, cpus)) in COMPONENTS.iter().zip(&components) {
            keys.extend(size.map(|size| (format!("{name}.{CLUSTER}"), size.to_string())));
            keys.insert(format!("{name}.cpu"), cpus.map(|cpus| cpus.to_string()).unwrap_or_default());
        }
        let wish = Wish { components: Components::Dotted(keys), power, ..Wish::default() };
        let prior = Wish::default();
        let goal = Goal::new([&prior, &wish], &deployment(&model), json!({}), json!(null)).unwrap();

        for stage in Stage::ORDER {
            for action in goal.actions(stage, &deployment(&model)) {
                let before = model.clone();
                if let Form::Scale(sizes) = &action.form {
                    for (name, size) in sizes {
                        let machines = model.get_mut(name.as_str()).unwrap();
                        prop_assert_eq!(*size > machines.len(), action.name == "Scale Out");
                        machines.resize(*size, (1, true));
                    }
                } else {
                    let (name, at) = action.resource.split_once(' ').unwrap();
                    let machine = &mut model.get_mut(name).unwrap()[at.parse::<usize>().unwrap()];
                    match &action.form {
                        Form::Reconfigure { changes, .. } => machine.0 = changes["cpu"].as_ref().unwrap().parse().unwrap(),
                        _ => machine.1 = action.name == "Power On",
                    }
                }
                prop_assert_ne!(&before, &model);
            }
            prop_assert_eq!(goal.unmet(stage, &deployment(&model)), None);
        }

        for (name, (machines, size, cpus)) in COMPONENTS.iter().zip(&components) {
            prop_assert_eq!(model[name].len(), size.unwrap_or(machines.len()));
            prop_assert!(cpus.is_none_or(|cpus| model[name].iter().all(|machine| machine.0 == cpus)));
        }
        prop_assert!(power.is_none_or(|power| deployment(&model).machines().all(|machine| machine.power == power)));
    }
}
