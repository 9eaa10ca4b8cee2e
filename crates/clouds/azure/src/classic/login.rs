//! The management certificate, from PEM or from a `.publishsettings` file. No error quotes either.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use url::Url;
use vmuster_runtime::Secret;

use super::xml;
use crate::Error;

const PUBLIC_URL: &str = "https://management.core.windows.net";
/// A subscription takes about 4 KB of a `.publishsettings` file.
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// The arguments of the provider. The first of the three secrets that is set is used.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub publish_settings: Option<Secret>,
    /// A path, or the contents.
    pub settings_file: Option<Secret>,
    /// In PEM, with its key.
    pub certificate: Option<Secret>,
    pub subscription_id: Option<String>,
    pub management_url: Option<String>,
}

#[derive(Debug)]
pub(super) struct Access {
    /// The subscription's URL.
    pub base: Url,
    pub identity: reqwest::Identity,
}

fn wrong(argument: &str, problem: &str) -> Error {
    Error::Login(format!("`{argument}` (AZURE_{}) {problem}", argument.to_uppercase()))
}

impl Login {
    pub(super) fn access(&self) -> Result<Access, Error> {
        let (argument, found) = match (&self.publish_settings, &self.settings_file, &self.certificate) {
            (Some(settings), ..) => ("publish_settings", self.published(settings.expose())),
            (_, Some(file), _) => ("settings_file", contents(file.expose()).and_then(|text| self.published(&text))),
            (.., Some(pem)) => {
                let id = self.subscription_id.clone().ok_or_else(|| wrong("subscription_id", "must be set"))?;
                ("certificate", Ok([id, String::new(), pem.expose().trim_start_matches('\u{feff}').into()]))
            }
            _ => {
                let problem = "`use_asm_api = true` needs `publish_settings` (AZURE_PUBLISH_SETTINGS), or else \
                               `subscription_id` and `certificate`. A login to Resource Manager does not serve";
                return Err(Error::Login(problem.into()));
            }
        };
        let [subscription, url, pem] = found.map_err(|problem| wrong(argument, &problem))?;
        let identity = reqwest::Identity::from_pem(pem.as_bytes())
            .map_err(|_| wrong(argument, "must hold a certificate and its unencrypted key, in PEM"))?;

        let url = self.management_url.as_deref().unwrap_or(if url.is_empty() { PUBLIC_URL } else { &url });
        let base = Url::parse(url).ok().filter(|url| url.scheme() == "https");
        let argument = if self.management_url.is_some() { "management_url" } else { argument };
        let mut base = base.ok_or_else(|| wrong(argument, "must give an https URL"))?;
        base.path_segments_mut().expect("an https URL has a path").pop_if_empty().push(subscription.trim());
        Ok(Access { base, identity })
    }

    /// The subscription's id, its URL, and its certificate in PEM. Schema 1 has the last two on the profile.
    fn published(&self, settings: &str) -> Result<[String; 3], String> {
        if settings.len() as u64 > MAX_SETTINGS_BYTES {
            return Err(too_large());
        }
        let root = xml::parse(settings)
            .map_err(|problem| format!("{problem}. It takes the contents of a .publishsettings file"))?;
        let profiles = root.all("PublishProfile");
        let offered: Vec<_> =
            profiles.iter().flat_map(|&it| it.all("Subscription").into_iter().map(move |own| (it, own))).collect();
        let ids: Vec<_> = offered.iter().map(|(_, own)| own.value_of("Id").trim()).collect();
        if ids.contains(&"") {
            return Err("has a Subscription with no Id".into());
        }
        let place = match (&self.subscription_id, &ids[..]) {
            (_, []) => return Err("holds no subscription".into()),
            (None, _) => 0,
            (Some(wanted), _) => (ids.iter().position(|id| id.eq_ignore_ascii_case(wanted.trim())))
                .ok_or_else(|| format!("lacks the subscription {wanted}. It holds {}", ids.join(", ")))?,
        };
        let (profile, own) = offered[place];
        let either = |new, old| Some(own.value_of(new)).filter(|it| !it.is_empty()).unwrap_or(profile.value_of(old));
        let pem = to_pem(either("ManagementCertificate", "ManagementCertificate"))
            .ok_or("has no ManagementCertificate that is PKCS#12 in base64, with a key and no password")?;
        Ok([ids[place].into(), either("ServiceManagementUrl", "Url").into(), pem])
    }
}

fn too_large() -> String {
    format!("is over the limit of {} MiB", MAX_SETTINGS_BYTES >> 20)
}

fn contents(path_or_contents: &str) -> Result<String, String> {
    if path_or_contents.contains('<') {
        return Ok(path_or_contents.into());
    }
    let in_home = path_or_contents.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    // Not by `fs_err`: what was taken for a path may be a secret in the wrong place.
    let (file, mut bytes) = (std::fs::File::open(in_home.unwrap_or_else(|| path_or_contents.into())), Vec::new());
    (file.and_then(|file| file.take(MAX_SETTINGS_BYTES + 1).read_to_end(&mut bytes)))
        .map_err(|cause| format!("cannot be read: {cause}"))?;
    if bytes.len() as u64 > MAX_SETTINGS_BYTES {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|_| "is not UTF-8 text. Save it as that".into())
}

fn to_pem(base64: &str) -> Option<String> {
    let pkcs12 = BASE64_STANDARD.decode(base64.replace(char::is_whitespace, "")).ok()?;
    let store = KeyStore::from_pkcs12(&pkcs12, "", Pkcs12ImportPolicy::Strict).ok()?;
    let (_, chain) = store.private_key_chain()?;
    let sections = [("CERTIFICATE", chain.certs().first()?.as_der()), ("PRIVATE KEY", chain.key().as_der())];
    let section =
        |(name, der)| format!("-----BEGIN {name}-----\n{}\n-----END {name}-----\n", BASE64_STANDARD.encode(der));
    Some(sections.map(section).concat())
}

#[cfg(test)]
mod tests {
    use p12_keystore::{Certificate, KeyStoreEntry, PrivateKey, PrivateKeyChain};

    use super::*;

    /// A file of schema 2, as the portal wrote it.
    fn settings() -> String {
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap();
        let chain = [Certificate::from_der(certificate.der()).unwrap()];
        let chain = PrivateKeyChain::new(vec![1], PrivateKey::from_der(&key.serialize_der()).unwrap(), chain);
        let mut store = KeyStore::new();
        store.add_entry("lab", KeyStoreEntry::PrivateKeyChain(chain));
        let pkcs12 = store.writer("").encryption_iterations(1).mac_iterations(1).write().unwrap();
        format!(
            "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<PublishData>\n<PublishProfile SchemaVersion=\"2.0\">\n\
             <Subscription ServiceManagementUrl=\"https://manage.invalid\" Id=\"abc\" Name=\"Lab\"\n\
             ManagementCertificate=\"{}\" />\n</PublishProfile>\n</PublishData>\n",
            BASE64_STANDARD.encode(pkcs12)
        )
    }

    /// The subscription's URL, or the complaint.
    fn opened(bytes: impl AsRef<[u8]>) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let login = Login { settings_file: file.path().to_str().map(Into::into), ..Login::default() };
        login.access().map(|access| access.base.into()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_however_it_is_saved_opens_or_names_the_cause() {
        let clean = settings();
        for text in [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            format!("\n  {}\n\n", clean.replace('"', "'")),
            clean.replace("Lab", "Läb &amp; Co").replace("abc", " abc "),
            clean.replace("<PublishData>", "<!-- ours --><PublishData xmlns=\"urn:x\">"),
        ] {
            assert_eq!(opened(text).unwrap(), "https://manage.invalid/abc");
        }
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, complaint) in [
            (utf16, "is not UTF-8"),
            (clean.replace("Id=", "id=").into_bytes(), "with no Id"),
            (clean.replace("</PublishData>", "").into_bytes(), "ends before"),
            (clean.replace("<PublishData>", &"<PublishData>".repeat(200)).into_bytes(), "nested over the limit"),
            ((clean + &" ".repeat(1 << 20)).into_bytes(), "over the limit of 1 MiB"),
        ] {
            let told = opened(bytes).unwrap_err();
            assert!(told.contains(complaint), "{told}");
        }
    }

    #[test]
    fn no_damage_to_a_file_makes_an_error_quote_its_certificate() {
        let (clean, mut dice) = (settings(), fastrand::Rng::with_seed(1));
        let certificate = clean.split('"').nth_back(1).unwrap();
        for _ in 0..500 {
            let (mut text, place) = (clean.clone(), dice.usize(..clean.len() - 3));
            text.replace_range(
                place..place + dice.usize(1..=3),
                dice.choice(["", "A", "/", "\"", "<", "&", "é"]).unwrap(),
            );
            if let Err(error) = (Login { publish_settings: Some(text.into()), ..Login::default() }).access() {
                let told = error.to_string();
                assert!(
                    (0..certificate.len() - 12).all(|start| !told.contains(&certificate[start..start + 12])),
                    "{told}"
                );
            }
        }
    }

    #[test]
    fn a_bad_login_names_its_argument_and_quotes_no_secret() {
        let secret = |text: &str| Some(Secret::from(text));
        let file = |own| secret(&format!("<PublishData><PublishProfile>{own}</PublishProfile></PublishData>"));
        let one = "<Subscription Id='a' ManagementCertificate='hunter22'/>";
        let (none, other) = (Login::default, || Some("b".to_owned()));
        for (login, complaint) in [
            (none(), "needs `publish_settings`"),
            (Login { publish_settings: secret("hunter22.publishsettings"), ..none() }, "is not XML"),
            (Login { publish_settings: file(""), ..none() }, "holds no subscription"),
            (Login { publish_settings: file(one), ..none() }, "PKCS#12"),
            (Login { settings_file: file(one), subscription_id: other(), ..none() }, "subscription b. It holds a"),
            (Login { settings_file: secret("hunter22"), ..none() }, "AZURE_SETTINGS_FILE) cannot be read"),
            (Login { certificate: secret("hunter22"), ..none() }, "`subscription_id`"),
            (Login { certificate: secret("hunter22"), subscription_id: other(), ..none() }, "in PEM"),
        ] {
            let told = format!("{} {login:?}", login.access().unwrap_err());
            assert!(told.contains(complaint) && !told.contains("hunter"), "{told}");
        }
    }
}
