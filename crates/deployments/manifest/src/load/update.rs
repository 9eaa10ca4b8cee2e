//! `update`, of a deployment or a group.

use std::time::Duration;

use vmuster_document::{Field, Fields};

use crate::{Update, WatchTime};

const KEYS: &[&str] = &[
    "canaries",
    "max_in_flight",
    "canary_watch_time",
    "update_watch_time",
    "serial",
    "vm_strategy",
    "initial_deploy_az_update_strategy",
];

/// `base`, with each key of the parent's `update` laid over it.
pub(super) fn read(parent: Fields, base: &Update) -> Update {
    let Some(fields) = parent.get("update").and_then(|field| field.fields("`update`", KEYS)) else {
        return base.clone();
    };
    // Whether the second of two strategies is chosen.
    let is_second =
        |key, choices: [&'static str; 2]| Some(fields.get(key)?.choice("strategy", &choices)? == choices[1]);
    let amount = |key| fields.get(key)?.parse("a whole number or a percentage", "write it like 2 or 25%");
    let watch = |key| watch_time(fields.get(key)?);
    Update {
        canaries: amount("canaries").unwrap_or(base.canaries),
        max_in_flight: amount("max_in_flight").unwrap_or(base.max_in_flight),
        canary_watch_time: watch("canary_watch_time").unwrap_or(base.canary_watch_time),
        update_watch_time: watch("update_watch_time").unwrap_or(base.update_watch_time),
        serial: fields.boolean("serial").unwrap_or(base.serial),
        create_swap_delete: is_second("vm_strategy", ["delete-create", "create-swap-delete"])
            .unwrap_or(base.create_swap_delete),
        parallel_first_deploy: is_second("initial_deploy_az_update_strategy", ["serial", "parallel"])
            .unwrap_or(base.parallel_first_deploy),
    }
}

fn watch_time(field: Field) -> Option<WatchTime> {
    let text = field.text()?;
    let (min, max) = text.split_once('-').unwrap_or((&text, &text));
    match [min, max].map(|millis| millis.trim().parse::<u32>().map(|millis| Duration::from_millis(millis.into()))) {
        [Ok(min), Ok(max)] if min <= max => Some(WatchTime { min, max }),
        [Ok(_), Ok(_)] => {
            field.fail(format!("{} has its minimum above its maximum", field.label()), "put the lower first")
        }
        _ => field.fail(
            format!("{} is not a whole number or a range", field.label()),
            "write milliseconds, like 5000 or 1000-60000",
        ),
    }
}
