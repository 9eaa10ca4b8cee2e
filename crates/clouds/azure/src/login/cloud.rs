//! The endpoints of a cloud, by its name or from its metadata host.

use reqwest::Method;
use serde_json::Value;
use url::Url;
use vmuster_runtime::{Pace, http};

use super::{fetch, patiently};
use crate::settings::wrong;
use crate::{Error, Fields, Settings};

#[derive(Debug)]
pub(super) struct Cloud {
    pub(super) manager: Url,
    pub(super) authority: Url,
}

impl Cloud {
    pub(super) async fn find(settings: &Settings, pool: &http::Pool, pace: Pace) -> Result<Self, Error> {
        let Some(host) = settings.text("metadata_host") else {
            return Self::named(settings.text("environment").unwrap_or("public"));
        };
        let url = secure(&format!("https://{host}/metadata/endpoints?api-version=2022-09-01"))
            .filter(|url| url.path() == "/metadata/endpoints")
            .ok_or_else(|| wrong("metadata_host", "must be a host name, with no https:// and no path"))?;
        let http = pool.client(&url);
        Self::described(&patiently(pace, || fetch(&http, http.request(Method::GET, url.clone()))).await?)
    }

    fn named(name: &str) -> Result<Self, Error> {
        let [manager, authority] = match name.to_ascii_lowercase().as_str() {
            "public" | "global" => ["management.azure.com", "login.microsoftonline.com"],
            "china" => ["management.chinacloudapi.cn", "login.chinacloudapi.cn"],
            "usgovernment" | "usgovernmentl4" | "usgovernmentl5" | "dod" => {
                ["management.usgovcloudapi.net", "login.microsoftonline.us"]
            }
            _ => return Err(wrong("environment", "must be public, usgovernment or china")),
        };
        let url = |host| secure(&format!("https://{host}")).expect("it is a host name");
        Ok(Self { manager: url(manager), authority: url(authority) })
    }

    fn described(metadata: &Value) -> Result<Self, Error> {
        if metadata["name"] == "AzureStackCloud" || metadata["authentication"]["identityProvider"] == "ADFS" {
            return Err(wrong("metadata_host", "names an Azure Stack, which has other versions of the APIs"));
        }
        let url = |pointer| {
            secure(metadata.text(pointer))
                .ok_or_else(|| wrong("metadata_host", &format!("gave no HTTPS URL at {pointer}")))
        };
        Ok(Self { manager: url("/resourceManager")?, authority: url("/authentication/loginEndpoint")? })
    }

    /// Resource Manager as the audience of a token.
    pub(super) fn audience(&self) -> &str {
        self.manager.as_str().trim_end_matches('/')
    }

    pub(super) fn scope(&self) -> String {
        format!("{}/.default", self.audience())
    }
}

pub(super) fn secure(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| url.scheme() == "https" && url.username().is_empty() && url.password().is_none())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sovereign_clouds_have_their_own_endpoints() {
        let china = Cloud::named("China").unwrap();
        assert_eq!(china.scope(), "https://management.chinacloudapi.cn/.default");
        assert_eq!(china.authority.as_str(), "https://login.chinacloudapi.cn/");
        assert_eq!(Cloud::named("usgovernment").unwrap().authority.as_str(), "https://login.microsoftonline.us/");
        assert!(Cloud::named("germany").unwrap_err().to_string().contains("ARM_ENVIRONMENT"));
    }

    #[test]
    fn metadata_cannot_send_credentials_in_the_clear() {
        let metadata =
            |login| json!({"resourceManager": "https://arm.test/", "authentication": {"loginEndpoint": login}});
        assert_eq!(Cloud::described(&metadata("https://login.test")).unwrap().audience(), "https://arm.test");
        assert!(Cloud::described(&metadata("http://login.test")).is_err());
    }
}
