//! X.509 certificates: roots, intermediates and leaves.

use std::time::{Duration, SystemTime};

use aws_lc_rs::rsa::KeySize;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};

use super::Variables;
use super::keys::{KeyPool, pem};
use crate::{Field, Fields};

const OPTIONS: &[&str] = &[
    "common_name",
    "organization",
    "alternative_names",
    "is_ca",
    "ca",
    "extended_key_usage",
    "duration",
    "key_length",
];

pub(super) fn generate(
    options: Field,
    variables: &Variables,
    keys: &mut KeyPool,
) -> Option<Vec<(&'static str, String)>> {
    let (params, size, authority) = options.reader.flawless(|| {
        let options = options.fields("a certificate's options", OPTIONS)?;
        let is_ca = options.boolean("is_ca") == Some(true);
        if !is_ca && options.get("ca").is_none() {
            options.whole.report("a certificate needs a `ca` to sign it", "name one, or set `is_ca: true`");
        }
        let authority = options.get("ca").and_then(|name| Authority::named(name, variables));
        Some((params(options, is_ca)?, key_size(options)?, authority))
    })?;
    let private_key = keys.take(size).private_pem();
    let signed = KeyPair::from_pem(&private_key).and_then(|key| match &authority {
        Some(authority) => params.signed_by(&key, &authority.issuer),
        None => params.self_signed(&key),
    });
    let certificate = match signed {
        Ok(certificate) => pem("CERTIFICATE", certificate.der()),
        Err(error) => return options.fail(format!("cannot sign the certificate: {error}"), "check its `ca`"),
    };
    let ca = authority.map_or_else(|| certificate.clone(), |authority| authority.certificate);
    Some(vec![("ca", ca), ("certificate", certificate), ("private_key", private_key)])
}

pub(super) fn key_size(options: Fields) -> Option<KeySize> {
    let Some(length) = options.get("key_length") else { return Some(KeySize::Rsa3072) };
    Some(match length.choice("key length", &["2048", "3072", "4096"])? {
        "2048" => KeySize::Rsa2048,
        "3072" => KeySize::Rsa3072,
        _ => KeySize::Rsa4096,
    })
}

fn params(options: Fields, is_ca: bool) -> Option<CertificateParams> {
    let names: Vec<String> = options.list("alternative_names").iter().filter_map(Field::text).collect();
    let Ok(mut params) = CertificateParams::new(names) else {
        return options.require("alternative_names")?.fail("an alternative name is not ASCII", "write it in Punycode");
    };
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CountryName, "US");
    let organization = options.text("organization").unwrap_or_else(|| "Cloud Foundry".to_owned());
    params.distinguished_name.push(DnType::OrganizationName, organization);
    if let Some(name) = options.text("common_name") {
        params.distinguished_name.push(DnType::CommonName, name);
    }

    let days = options.get("duration").and_then(|days| days.number(1..=365_000)).unwrap_or(365);
    params.not_before = SystemTime::now().into();
    params.not_after = params.not_before + Duration::from_hours(24) * days;
    params.use_authority_key_identifier_extension = true;

    let usages = options.list("extended_key_usage");
    let usages = usages.iter().filter_map(|usage| usage.choice("key usage", &["client_auth", "server_auth"]));
    params.extended_key_usages = usages
        .map(|usage| match usage {
            "client_auth" => ExtendedKeyUsagePurpose::ClientAuth,
            _ => ExtendedKeyUsagePurpose::ServerAuth,
        })
        .collect();
    if is_ca {
        // On a CA these would limit what it may sign, and the BOSH CLI leaves them out.
        params.extended_key_usages.clear();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    } else {
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyEncipherment];
        if params.extended_key_usages.is_empty() {
            params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        }
    }
    Some(params)
}

struct Authority {
    issuer: Issuer<'static, KeyPair>,
    certificate: String,
}

impl Authority {
    fn named(name: Field, variables: &Variables) -> Option<Self> {
        let Some(value) = variables.get(&name.text()?) else {
            return name.fail(format!("no variable {} holds a CA", name.quoted()), "define it, with `is_ca: true`");
        };
        let read = || {
            let der = pem::parse(value.get("certificate")?.as_str()?).ok()?.into_contents();
            let key = KeyPair::from_pem(value.get("private_key")?.as_str()?).ok()?;
            let certificate = pem("CERTIFICATE", &der);
            Some(Self { issuer: Issuer::from_ca_cert_pem(&certificate, key).ok()?, certificate })
        };
        read().or_else(|| {
            name.fail(
                format!("variable {} is not a CA", name.quoted()),
                "it needs `certificate` and `private_key`, as PEM",
            )
        })
    }
}
