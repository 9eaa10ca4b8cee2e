//! Where a vRA is, and how to talk to it.

use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::Credentials;

#[derive(Clone, Debug)]
pub struct Settings {
    /// From [`parse_url`].
    pub url: Url,
    /// A rehearsal needs none.
    pub credentials: Option<Credentials>,
    pub verify_tls: bool,
    /// The longest that one exchange may take.
    pub timeout: Duration,
    /// The age at which a login is renewed without waiting for it to be refused.
    pub login_lifetime: Option<Duration>,
    /// The folder of the journal.
    pub journal: PathBuf,
    /// Whether the run may leave out some of the deployments that its state holds.
    pub is_targeted: bool,
}

/// Reads the address of a vRA. The error follows the name of the setting.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let url = if text.contains("://") { text.parse() } else { format!("https://{text}").parse() };
    let url: Url = url.map_err(|cause| format!("is not an address such as https://vra.example.com ({cause})"))?;
    if !matches!(url.scheme(), "https" | "http") {
        return Err("must start with https://".into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or a password".into());
    }
    if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
        let origin = url.origin().ascii_serialization();
        return Err(format!("is the address of a page of the portal. The API needs the server alone: {origin}"));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_is_an_address() {
        for text in ["vra.test:8443", " https://VRA.test:8443/\n"] {
            assert_eq!(parse_url(text).unwrap().as_str(), "https://vra.test:8443/");
        }
        for portal in ["https://vra.test/vcac/org/lab", "vra.test/automation-ui/#/home", "https://vra.test/#csp"] {
            assert!(parse_url(portal).unwrap_err().ends_with("alone: https://vra.test"));
        }
        assert!(!parse_url("https://me:hunter2@vra.test").unwrap_err().contains("hunter2"));
        assert!(parse_url("ftp://vra.test").is_err() && parse_url("").is_err());
    }
}
