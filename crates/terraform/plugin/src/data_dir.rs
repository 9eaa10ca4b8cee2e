//! Where a provider may keep files of its own.

use std::path::PathBuf;

/// A folder inside the engine's data directory, for the selected workspace alone. It is not created.
///
/// No call names either of them, so they are found as the engine finds them.
pub fn workspace_dir() -> PathBuf {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let data = PathBuf::from(variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()));
    let selected = variable("TF_WORKSPACE").or_else(|| std::fs::read_to_string(data.join("environment")).ok());
    let workspace = selected.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("default");
    data.join("vmuster")
        .join(format!("workspace-{}", url::form_urlencoded::byte_serialize(workspace.as_bytes()).collect::<String>()))
}
