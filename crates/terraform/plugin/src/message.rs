//! Reads and amends single fields of an encoded message, and leaves the rest of its bytes alone.

use bytes::{Buf, Bytes};
use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::proto::provider as proto;

/// Every occurrence of a field that holds text, bytes or a message.
pub(crate) fn fields(message: &Bytes, number: u32) -> impl Iterator<Item = Bytes> + use<> {
    let mut rest = message.clone();
    std::iter::from_fn(move || {
        while rest.has_remaining() {
            let (tag, wire_type) = encoding::decode_key(&mut rest).ok()?;
            if tag == number && wire_type == WireType::LengthDelimited {
                let mut value = Bytes::new();
                encoding::bytes::merge(wire_type, &mut value, &mut rest, DecodeContext::default()).ok()?;
                return Some(value);
            }
            encoding::skip_field(wire_type, tag, &mut rest, DecodeContext::default()).ok()?;
        }
        None
    })
}

/// The value of such a field, which is empty if it is absent.
pub(crate) fn field(message: &Bytes, number: u32) -> Bytes {
    fields(message, number).last().unwrap_or_default()
}

/// Adds a field at the end, where it replaces earlier text, extends a list, and is merged into an earlier message.
/// An empty value adds nothing.
pub(crate) fn with_field(message: Bytes, number: u32, value: impl Into<Bytes>) -> Bytes {
    let value = value.into();
    if value.is_empty() {
        return message;
    }
    let mut amended = Vec::from(message);
    encoding::bytes::encode(number, &value, &mut amended);
    amended.into()
}

/// The field for diagnostics in the answer to each method that we know to have one answer.
pub(crate) fn diagnostics_field(method: &str) -> Option<u32> {
    match method {
        "Configure"
        | "ValidateResourceTypeConfig"
        | "ValidateDataSourceConfig"
        | "ValidateEphemeralResourceConfig"
        | "OpenEphemeralResource" => Some(1),
        "PrepareProviderConfig"
        | "UpgradeResourceState"
        | "ReadResource"
        | "ImportResourceState"
        | "ReadDataSource"
        | "MoveResourceState"
        | "GetResourceIdentitySchemas"
        | "UpgradeResourceIdentity" => Some(2),
        "ApplyResourceChange" => Some(3),
        "GetSchema" | "PlanResourceChange" => Some(4),
        _ => None,
    }
}

pub(crate) fn with_diagnostics(method: &str, answer: Bytes, diagnostics: Diagnostics) -> Bytes {
    let Some(number) = diagnostics_field(method) else { return answer };
    let encoded = Vec::<proto::Diagnostic>::from(diagnostics).into_iter().map(|it| it.encode_to_vec());
    encoded.fold(answer, |answer, diagnostic| with_field(answer, number, diagnostic))
}

/// The diagnostics of an answer, without their paths, which mean nothing in the answer to another call.
pub(crate) fn diagnostics_in(method: &str, answer: &Bytes) -> Diagnostics {
    let encoded = diagnostics_field(method).into_iter().flat_map(|number| fields(answer, number));
    (encoded.filter_map(|bytes| proto::Diagnostic::decode(bytes).ok()))
        .map(|it| match it.severity() {
            proto::Severity::Warning => Diagnostic::warning(it.summary, it.detail),
            _ => Diagnostic::error(it.summary, it.detail),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amended_answer_keeps_what_it_had() {
        let state = proto::DynamicValue { msgpack: vec![1], json: Vec::new() };
        let answer = proto::ApplyResponse { state: Some(state), legacy_type_system: true, ..Default::default() };
        let answer = with_field(answer.encode_to_vec().into(), 99, "from a later protocol");
        let warning = Diagnostics::from(Diagnostic::warning("a", "b"));
        let answer = with_field(with_diagnostics("ApplyResourceChange", answer, warning.clone()), 2, "private");

        assert_eq!(field(&answer, 99), "from a later protocol");
        assert_eq!(diagnostics_in("ApplyResourceChange", &answer), warning);
        let decoded = proto::ApplyResponse::decode(answer).unwrap();
        assert_eq!((decoded.private, decoded.legacy_type_system), (b"private".to_vec(), true));
        assert_eq!(decoded.state.unwrap().msgpack, [1]);
    }

    #[test]
    fn a_message_that_is_cut_short_has_no_further_fields() {
        let whole = with_field(with_field(Bytes::new(), 1, "one"), 1, "two");
        assert_eq!(fields(&whole.slice(..whole.len() - 1), 1).collect::<Vec<_>>(), ["one"]);
    }
}
