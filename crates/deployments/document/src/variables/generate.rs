//! Values for the entries of a manifest's `variables`, in the forms that the BOSH CLI stores.

use aws_lc_rs::rsa::KeySize;

use super::keys::KeyPool;
use super::{Variables, certificate};
use crate::{Field, Node, Problems, Reader};

const KEYS: &[&str] = &["name", "type", "options", "update_mode", "update", "consumes"];
const PASSWORD_LENGTH: usize = 20;
const KEY_SIZE: KeySize = KeySize::Rsa2048;

pub(super) fn value(definition: &Node, variables: &Variables, keys: &mut KeyPool) -> Result<Node, Problems> {
    let reader = Reader::default();
    let value = generate(reader.root(definition, "a variable"), variables, keys);
    reader.problems().or_some(value)
}

/// The size of the key that a definition will probably need.
pub(super) fn key_size(definition: &Node) -> Option<KeySize> {
    match definition.get("type")?.as_str()? {
        "rsa" | "ssh" => Some(KEY_SIZE),
        "certificate" => certificate::key_size(Reader::default().root(definition.get("options")?, "").map()?),
        _ => None,
    }
}

/// Checks a definition, and refuses one that asks a config server to replace a value.
pub(super) fn refuse_renewal(definition: Field) -> Option<()> {
    const MODES: &[&str] = &["no-overwrite", "overwrite", "converge"];
    const STRATEGIES: &[&str] = &["on-deploy", "on-stemcell-change"];
    let fields = definition.fields("a variable", KEYS)?;
    fields.require("name").and_then(|name| name.text());
    let update = fields.get("update").and_then(|update| update.fields("a variable's `update`", &["strategy"]));
    let strategy = update.and_then(|update| update.get("strategy"));
    for (field, choices) in [(fields.get("update_mode"), MODES), (strategy, STRATEGIES)] {
        let usual = choices[0];
        if let Some(field) = field.filter(|field| field.choice("way to update", choices).is_some_and(|it| it != usual))
        {
            let message = format!("{} of a variable is supported only as `{usual}`", field.label());
            field.refuse(message, "remove it, and delete a value from the vars store to have it made again");
        }
    }
    Some(())
}

fn generate(definition: Field, variables: &Variables, keys: &mut KeyPool) -> Option<Node> {
    // `update_mode` and `update` are about later deploys, and are left to `refuse_renewal`.
    let fields = definition.fields("a variable", KEYS)?;
    fields.refuse("consumes", "list the names under `alternative_names`");
    let origin = definition.origin;
    let parts = match fields.require("type")?.choice("variable type", &["password", "rsa", "ssh", "certificate"])? {
        "password" => {
            let options = fields.get("options").and_then(|options| options.fields("a password's options", &["length"]));
            let length =
                options.and_then(|options| options.get("length")?.number(0..=4096)).filter(|&length| length > 0);
            return Some(Node::string(password(length.unwrap_or(PASSWORD_LENGTH)), origin));
        }
        "certificate" => certificate::generate(fields.require("options")?, variables, keys)?,
        kind => {
            if let Some(options) = fields.get("options") {
                options.fields("a key's options", &[]);
            }
            let key = keys.take(KEY_SIZE);
            let mut parts = vec![("private_key", key.private_pem())];
            if kind == "rsa" {
                parts.push(("public_key", key.public_pem()));
            } else {
                let (public_key, fingerprint) = key.public_for_ssh();
                parts.extend([("public_key", public_key), ("public_key_fingerprint", fingerprint)]);
            }
            parts
        }
    };
    Some(Node::map(
        parts.into_iter().map(|(key, text)| (Node::string(key, origin), Node::string(text, origin))),
        origin,
    ))
}

fn password(length: usize) -> String {
    let random_bytes = || {
        let mut bytes = [0; 256];
        aws_lc_rs::rand::fill(&mut bytes).expect("the system has a source of randomness");
        bytes
    };
    // Drawing again, where a remainder would be quicker, keeps all characters equally likely.
    let bytes = std::iter::repeat_with(random_bytes).flatten();
    let characters = bytes.filter(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    characters.take(length).map(char::from).collect()
}
