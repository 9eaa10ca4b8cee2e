//! All that differs between operating systems, behind one interface.
//!
//! `unix` and `windows` give the same names, and the first says what each means. What a system cannot do soundly is a
//! [`Feature`] that it refuses. The local cloud has Unix code of its own, and is left out elsewhere.

mod feature;
mod programs;
mod supervise;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use self::feature::{Feature, Unsupported};
pub use self::os::files::{
    check_private_place, copy_access, create_private_folder, file_stamp, link, lock_folder, make_private,
    private_options, private_temp_folder, sync_file, sync_folder,
};
pub use self::os::folders::{ENGINE_FILES, cache_folder, data_folder, engine_home};
pub use self::os::process::{Parent, Signals, Tether, become_command, become_command_in, kill_group, lead_own_group};
pub use self::os::programs::{command, is_executable, link_own_executable, program_name};
pub use self::os::socket::{Listener, Stream, connect, socket_folder};
pub use self::programs::{executable_name, find_in, find_on_path, search_path};
pub use self::supervise::{run_to_end, supervise};
#[cfg(unix)]
use self::unix as os;
#[cfg(windows)]
use self::windows as os;

/// What the engines call their own configuration, in [`engine_home`].
pub struct EngineFiles {
    pub terraform: &'static str,
    pub opentofu: &'static str,
    /// Holds logins, more configuration, and the mirror that both engines search.
    pub folder: &'static str,
    /// Names one more folder that OpenTofu looks in.
    pub opentofu_variable: Option<&'static str>,
}
