//! A VM's image, operating system and identity.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{CUSTOM_DATA, IMAGE, OS_DISK, USER_DATA};
use crate::azure::Azure;
use crate::azure::http::{Error, Result, require};
use crate::azure::json::Document;
use crate::azure::writes::Draft;

const MAX_DATA_BYTES: usize = 65535;

const RESERVED_USERS: &str = "1 123 a actuser adm admin admin1 admin2 administrator aspnet backup console david guest \
    john owner root server sql support support_388945a0 sys test test1 test2 test3 user user1 user2 user3 user4 user5";

/// A guess, for an image that is not in the marketplace.
pub(crate) fn system_of_image(image: &str) -> &'static str {
    if image.to_lowercase().contains("windows") { "Windows" } else { "Linux" }
}

/// In GiB.
pub(crate) fn image_size(system: &str) -> i64 {
    if system == "Windows" { 127 } else { 30 }
}

pub(super) fn complete(azure: &Azure, draft: &mut Draft) -> Result {
    complete_identity(&mut draft.doc)?;
    let (doc, name) = (&mut draft.doc, &draft.id.name);
    for path in [CUSTOM_DATA, USER_DATA] {
        let decodes = |text| BASE64_STANDARD.decode(text).is_ok_and(|bytes| bytes.len() <= MAX_DATA_BYTES);
        require(doc.text(path).is_none_or(decodes), || Error::parameter(path, "not Base64 of under 64 KiB."))?;
    }
    let os_type = format!("{OS_DISK}.osType");
    if doc.at(OS_DISK).at("createOption") == "Attach" {
        require(!doc.has("properties.osProfile") && !doc.has(IMAGE), || {
            Error::parameter("osProfile", "a VM on an existing disk has neither it nor an imageReference.")
        })?;
        let disk = doc.at(OS_DISK).text("managedDisk.id").and_then(|id| azure.store.get(id));
        doc.fill(&os_type, disk.map(|disk| disk.doc.at("properties.osType").clone()));
        return require(doc.has(&os_type), || Error::missing("osDisk.osType"));
    }

    let image = doc.at(IMAGE);
    let is_by_id = ["id", "communityGalleryImageId", "sharedGalleryImageId"].iter().any(|field| image.has(field));
    for field in ["publisher", "offer", "sku", "version"] {
        require(is_by_id != image.has(field), || {
            Error::parameter("imageReference", "give an id, or else all four names.")
        })?;
    }
    let (profile, known) = (doc.at("properties.osProfile"), azure.outside.system_of(image));
    let system = match (profile.has("windowsConfiguration"), profile.has("linuxConfiguration")) {
        (true, true) => return Err(Error::parameter("osProfile", "it configures both Windows and Linux.")),
        (true, false) => "Windows",
        (false, true) => "Linux",
        (false, false) => known.unwrap_or(system_of_image(doc.text(&os_type).unwrap_or(&image.to_string()))),
    };
    require(known.is_none_or(|known| known == system), || {
        Error::parameter("osProfile", format!("it is for {system}, and the image is not."))
    })?;
    doc.fill(&os_type, system);
    require(doc.at(&os_type) == system, || {
        Error::parameter("osDisk.osType", format!("the osProfile is for {system}."))
    })?;
    complete_profile(&mut doc["properties"]["osProfile"], name, system == "Windows")
}

fn complete_profile(profile: &mut Value, name: &str, is_windows: bool) -> Result {
    let user = profile.text("adminUsername").ok_or_else(|| Error::missing("osProfile.adminUsername"))?.to_owned();
    require(!RESERVED_USERS.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(&user)), || {
        Error::parameter("adminUsername", format!("'{user}' is reserved."))
    })?;
    profile.fill("computerName", name);
    let computer = profile.text("computerName").unwrap_or_default();
    let longest = if is_windows { 15 } else { 64 };
    let is_plain = computer.chars().all(|c| c.is_alphanumeric() || c == '-' || (c == '.' && !is_windows));
    require(is_plain && computer.chars().count() <= longest, || {
        Error::parameter("computerName", format!("'{computer}' is over {longest} characters, or has a special one."))
    })?;
    profile.fill("secrets", json!([]));
    profile.fill("allowExtensionOperations", true);
    profile.fill("requireGuestProvisionSignal", true);

    let password = profile.text("adminPassword").map(str::to_owned);
    let settings = &mut profile[if is_windows { "windowsConfiguration" } else { "linuxConfiguration" }];
    settings.fill("provisionVMAgent", true);
    settings.fill("patchSettings.assessmentMode", "ImageDefault");
    if is_windows {
        settings.fill("enableAutomaticUpdates", true);
        settings.fill("enableVMAgentPlatformUpdates", true);
        settings.fill(
            "patchSettings.patchMode",
            if settings.is("enableAutomaticUpdates") { "AutomaticByOS" } else { "Manual" },
        );
    } else {
        settings.fill("disablePasswordAuthentication", false);
        settings.fill("patchSettings.patchMode", "ImageDefault");
        check_keys(settings, &user)?;
    }
    if settings.at("patchSettings.patchMode") != "AutomaticByPlatform" {
        settings.pluck("patchSettings.automaticByPlatformSettings");
    }
    match password {
        Some(password) => check_password(&password, if is_windows { 8..=123 } else { 6..=72 }),
        None => require(settings.is("disablePasswordAuthentication"), || Error::missing("osProfile.adminPassword")),
    }
}

fn check_keys(linux: &Value, user: &str) -> Result {
    const PATH: &str = "linuxConfiguration.ssh.publicKeys";
    let keys = linux.items("ssh.publicKeys");
    require(!keys.is_empty() || !linux.is("disablePasswordAuthentication"), || Error::missing(PATH))?;
    keys.iter().try_for_each(|key| {
        let file = format!("/home/{user}/.ssh/authorized_keys");
        require(key.at("path") == &file, || Error::parameter(PATH, format!("the path must be {file}.")))?;
        let mut words = key.text("keyData").unwrap_or_default().split_whitespace();
        let is_key = matches!(words.next(), Some("ssh-rsa" | "ssh-ed25519"))
            && words.next().is_some_and(|data| BASE64_STANDARD.decode(data).is_ok());
        require(is_key, || Error::parameter(PATH, "the keyData is not an RSA or Ed25519 key."))
    })
}

pub(crate) fn check_password(password: &str, lengths: std::ops::RangeInclusive<usize>) -> Result {
    let classes: [fn(char) -> bool; 4] =
        [char::is_lowercase, char::is_uppercase, char::is_numeric, |c| !c.is_alphanumeric()];
    let is_varied = classes.into_iter().filter(|&class| password.contains(class)).count() >= 3;
    require(is_varied && lengths.contains(&password.chars().count()), || {
        let rule = format!("it needs {} to {} characters, of three kinds.", lengths.start(), lengths.end());
        Error::parameter("adminPassword", rule)
    })
}

fn complete_identity(doc: &mut Value) -> Result {
    let mut identity = doc.pluck("identity");
    let users = identity.pluck("userAssignedIdentities");
    let kind = match identity.text("type").unwrap_or("None").to_lowercase().replace(' ', "").as_str() {
        "none" => return Ok(()),
        "systemassigned" => "SystemAssigned",
        "userassigned" => "UserAssigned",
        "systemassigned,userassigned" => "SystemAssigned, UserAssigned",
        _ => return Err(Error::parameter("identity.type", "not a type of identity.")),
    };
    doc.set("identity.type", kind);
    if kind.ends_with("UserAssigned") {
        require(users.is_object(), || Error::missing("identity.userAssignedIdentities"))?;
        doc.set("identity.userAssignedIdentities", users);
    }
    Ok(())
}
