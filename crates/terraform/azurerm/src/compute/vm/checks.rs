//! Checks on single values of a VM. No message quotes the value.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::common::must;
use crate::compute::{Check, is_plain_name};

const RESERVED_USERS: &str = "1 123 a actuser adm admin admin1 admin2 administrator aspnet backup console david guest \
    john owner root server sql support support_388945a0 sys test test1 test2 test3 user user1 user2 user3 user4 user5";
const BANNED_PASSWORDS: &str =
    "abc@123 iloveyou! P@$$w0rd P@ssw0rd P@ssword123 Pa$$word pass@word1 Password! Password1 Password22";
const NOT_IN_HOST_NAMES: &str = r#"\/"[]:|<>+=;,?*@&~!#$%^()_{}'"#;
const FEWEST_RSA_BITS: usize = 2048;

fn length(text: &str, min: usize, max: usize) -> Check {
    must(!text.trim().is_empty() && (min..=max).contains(&text.len()), &format!("have {min} to {max} characters"))
}

fn not_a_number(text: &str) -> Check {
    must(!text.bytes().all(|byte| byte.is_ascii_digit()), "not consist of digits alone")
}

pub(super) fn vm_name(name: &str) -> Check {
    is_plain_name(name).and(not_a_number(name))
}

pub(super) fn linux_host_name(name: &str) -> Check {
    length(name, 1, 64)?;
    must(!name.ends_with(['.', '-']), "not end with a period or a hyphen")?;
    must(!name.contains(|it| NOT_IN_HOST_NAMES.contains(it)), &format!("contain none of {NOT_IN_HOST_NAMES}"))
}

pub(super) fn windows_host_name(name: &str) -> Check {
    length(name, 1, 15)?;
    must(name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-'), "be letters, digits and hyphens")?;
    must(!name.ends_with('-'), "not end with a hyphen").and(not_a_number(name))
}

fn user(name: &str, longest: usize) -> Check {
    length(name, 1, longest)?;
    must(!RESERVED_USERS.split(' ').any(|reserved| reserved == name), "not be a name that Azure reserves")
}

pub(super) fn linux_user(name: &str) -> Check {
    user(name, 64)
}

pub(super) fn windows_user(name: &str) -> Check {
    user(name, 20).and(must(!name.ends_with('.'), "not end with a period"))
}

pub(super) fn password(shortest: usize, longest: usize) -> impl Fn(&str) -> Check {
    move |password| {
        length(password, shortest, longest)?;
        must(!BANNED_PASSWORDS.split(' ').any(|banned| banned == password), "not be a password that Azure bans")?;
        let is_special = |it: &u8| !it.is_ascii_alphanumeric() && *it != b'_';
        let kinds: [fn(&u8) -> bool; 4] =
            [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit, is_special];
        must(
            kinds.into_iter().filter(|kind| password.as_bytes().iter().any(kind)).count() >= 3,
            "have three of these: lower case, upper case, a digit, and a special character other than `_`",
        )
    }
}

/// Line breaks are allowed, as `base64` writes them.
pub(super) fn base64(text: &str) -> Check {
    let is_valid = !text.is_empty() && STANDARD.decode(text.replace(['\r', '\n'], "")).is_ok();
    must(is_valid, "be in base64, as `base64encode` or `filebase64` gives it")
}

pub(super) fn web_address(text: &str) -> Check {
    let is_valid = url::Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
    must(is_valid, "be an http or https URL")
}

pub(super) fn vault_item(text: &str) -> Check {
    let segments = url::Url::parse(text).ok().map(|url| url.path().trim_matches('/').split('/').count());
    must(segments == Some(3), "be the URL of one version of a Key Vault secret")
}

pub(super) fn image_id(id: &str) -> Check {
    let id = id.to_ascii_lowercase();
    let is_valid = ["/subscriptions/", "/communitygalleries/", "/sharedgalleries/"].iter().any(|it| id.starts_with(it));
    must(is_valid && id.contains("/images/"), "be the id of a managed image or of an image in a gallery")
}

/// An ISO 8601 duration, whose bounds are in minutes.
pub(super) fn duration(shortest: i64, longest: i64) -> impl Fn(&str) -> Check {
    move |text| {
        let span = text.parse::<Span>().ok().filter(|_| text.starts_with('P'));
        let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let allowed = SignedDuration::from_mins(shortest)..=SignedDuration::from_mins(longest);
        let message = format!("be an ISO 8601 duration of {shortest} to {longest} minutes, such as PT{shortest}M");
        must(duration.is_some_and(|duration| allowed.contains(&duration)), &message)
    }
}

pub(super) fn ssh_key(line: &str) -> Check {
    let key = line.split_whitespace().nth(1).and_then(|blob| STANDARD.decode(blob).ok());
    match key.and_then(|bytes| ssh_key::PublicKey::from_bytes(&bytes).ok()).as_ref().map(ssh_key::PublicKey::key_data) {
        Some(ssh_key::public::KeyData::Ed25519(_)) => Ok(()),
        Some(ssh_key::public::KeyData::Rsa(key)) => must(
            key.n.as_positive_bytes().is_some_and(|modulus| modulus.len() * 8 >= FEWEST_RSA_BITS),
            &format!("have at least {FEWEST_RSA_BITS} bits"),
        ),
        _ => must(false, "be an RSA or Ed25519 public key, as in a `.pub` file"),
    }
}

/// Azure may return a key with other line breaks.
pub(super) fn is_same_key(a: &str, b: &str) -> bool {
    let joined = |key: &str| key.lines().map(str::trim).collect::<String>();
    joined(a) == joined(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";

    fn rsa_key(bytes: usize) -> String {
        let parts = [b"ssh-rsa".to_vec(), vec![1, 0, 1], [vec![0], vec![0xff; bytes]].concat()];
        let framed = parts.map(|part| [u32::try_from(part.len()).unwrap().to_be_bytes().to_vec(), part].concat());
        format!("ssh-rsa {} me@host", STANDARD.encode(framed.concat()))
    }

    #[track_caller]
    fn assert_splits(check: impl Fn(&str) -> Check, good: &[&str], bad: &[&str]) {
        let passed: Vec<_> = [good, bad].concat().into_iter().filter(|text| check(text).is_ok()).collect();
        assert_eq!(passed, good);
    }

    #[test]
    fn each_check_draws_the_official_line() {
        assert_splits(vm_name, &["a", "web-1.x_"], &["", "123", "-a", "a.", "a/b", &"a".repeat(81)]);
        assert_splits(linux_host_name, &["web-1.lab", "7"], &["web_1", "web-", " "]);
        assert_splits(windows_host_name, &["fifteen-letters"], &["sixteen--letters", "7", "a.b"]);
        assert_splits(windows_user, &["ops", "Admin"], &["admin", "ops.", "user5", "john"]);
        assert_splits(password(8, 123), &["abcdEF12", "abcd12!!"], &["P@ssw0rd", "abcd12__", "aB1!"]);
        assert_splits(base64, &["aGk=", "aG\r\nk=\n"], &["", "#!/bin/sh", "aGk"]);
        assert_splits(duration(15, 120), &["PT15M", "PT1H30M", "PT2H"], &["PT14M", "PT2H1S", "90m", "P1Y"]);
        assert_splits(ssh_key, &[KEY, &format!("{KEY} me\r\n"), &rsa_key(256)], &["", &KEY[..60], &rsa_key(128)]);
        assert!(is_same_key(KEY, &format!("{KEY}\r\n")) && !is_same_key(KEY, &format!("{KEY} me")));
    }
}
