//! Whether the engine leaves resources out of its plan, which the protocol does not tell.
//!
//! The engine's command line does. A saved plan is applied by another command, so the process that plans leaves a file.

use std::path::PathBuf;

use vmuster_plugin::Command;

pub(crate) fn is_targeted() -> bool {
    Command::of_engine().is_targeted() || file().exists()
}

/// Call it at the end of a process that has planned changes and applied none.
pub(crate) fn record_plan() {
    let _ = if Command::of_engine().is_targeted() {
        std::fs::create_dir_all(vmuster_plugin::workspace_dir()).and_then(|()| std::fs::write(file(), ""))
    } else {
        std::fs::remove_file(file())
    };
}

fn file() -> PathBuf {
    vmuster_plugin::workspace_dir().join("targeted-plan")
}
