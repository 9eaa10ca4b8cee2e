//! Keeps the password of the deployment store from an engine, its providers and its provisioners.

use std::env;

use url::Url;
use vmuster_store::Location;

const VARIABLE: &str = "VMUSTER_STATE";

/// The variable as the command gets it, if that differs. Without it, a `vmuster deploy` below would use another store.
pub(super) fn without_password() -> Option<(&'static str, String)> {
    let text = env::var_os(VARIABLE).filter(|text| !text.is_empty())?;
    let url = match Location::from_environment() {
        Ok(Location::File(_)) => return None,
        Ok(Location::Postgres(_)) => Url::parse(&text.to_string_lossy()).ok(),
        Err(_) => None,
    };
    // In a malformed URL the password may be anywhere. What replaces it is as unusable.
    Some((VARIABLE, url.map_or_else(|| "postgres:malformed".into(), stripped)))
}

fn stripped(mut url: Url) -> String {
    _ = url.set_password(None);
    let is_kept = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).all(|(name, _)| name != "password");
    let query = url.query().unwrap_or_default().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_password_goes() {
        let stripped = |text| stripped(Url::parse(text).unwrap());
        assert_eq!(stripped("postgres://ann:hunter2@db:1/state"), "postgres://ann@db:1/state");
        assert_eq!(
            stripped("postgres:///s?host=/run&%70assword=hunter2&user=a%20b"),
            "postgres:///s?host=/run&user=a%20b"
        );
    }
}
