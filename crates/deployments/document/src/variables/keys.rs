//! RSA keys, and their encodings.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize, PublicKeyComponents};
use aws_lc_rs::signature::KeyPair as _;
use ssh_key::Mpint;
use ssh_key::public::{KeyData, PublicKey, RsaPublicKey};

const ENCODES: &str = "a key that was just made can be encoded";

/// Keys made ahead on every core, since a large manifest asks for a hundred and each takes a good part of a second.
pub(super) struct KeyPool(Vec<(KeySize, Key)>);

impl KeyPool {
    pub(super) fn filled(sizes: &[KeySize]) -> Self {
        if sizes.is_empty() {
            return Self(Vec::new());
        }
        let next = AtomicUsize::new(0);
        let work = || {
            let claimed = std::iter::from_fn(|| sizes.get(next.fetch_add(1, Ordering::Relaxed)));
            claimed.map(|&size| (size, Key::generate(size))).collect::<Vec<_>>()
        };
        let workers = thread::available_parallelism().map_or(1, NonZero::get).min(sizes.len());
        thread::scope(|scope| {
            let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            Self(workers.into_iter().flat_map(|worker| worker.join().expect("making keys does not panic")).collect())
        })
    }

    pub(super) fn take(&mut self, size: KeySize) -> Key {
        let ready = self.0.iter().position(|(made, _)| *made == size);
        ready.map_or_else(|| Key::generate(size), |position| self.0.swap_remove(position).1)
    }
}

pub(super) struct Key(KeyPair);

impl Key {
    fn generate(size: KeySize) -> Self {
        Self(KeyPair::generate(size).expect("the system has a source of randomness"))
    }

    /// PKCS #1, the only form in which the BOSH CLI reads a CA's key. It is what PKCS #8 wraps.
    pub(super) fn private_pem(&self) -> String {
        let wrapped = self.0.as_der().expect(ENCODES);
        let inner = yasna::parse_der(wrapped.as_ref(), |reader| {
            reader.read_sequence(|fields| {
                let _version_and_algorithm = (fields.next().read_der()?, fields.next().read_der()?);
                fields.next().read_bytes()
            })
        });
        pem("RSA PRIVATE KEY", &inner.expect(ENCODES))
    }

    pub(super) fn public_pem(&self) -> String {
        pem("PUBLIC KEY", self.0.public_key().as_der().expect(ENCODES).as_ref())
    }

    /// An `authorized_keys` line, and its MD5 fingerprint.
    pub(super) fn public_for_ssh(&self) -> (String, String) {
        let PublicKeyComponents { n, e } = PublicKeyComponents::<Vec<u8>>::from(self.0.public_key());
        let [n, e] = [n, e].map(|bytes| Mpint::from_positive_bytes(&bytes).expect(ENCODES));
        let key = PublicKey::from(KeyData::Rsa(RsaPublicKey { e, n }));
        let fingerprint = md5::compute(key.to_bytes().expect(ENCODES)).map(|byte| format!("{byte:02x}")).join(":");
        (key.to_openssh().expect(ENCODES) + "\n", fingerprint)
    }
}

pub(super) fn pem(label: &str, der: &[u8]) -> String {
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(label, der), config)
}
