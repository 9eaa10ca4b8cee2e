//! Reads `cloud_properties` for every cloud but a CPI's. A key that nothing takes is refused.

use std::collections::{BTreeSet, HashMap};

use serde::de::DeserializeOwned;

use crate::{DiskRequest, DriverError, Marks, Properties, Refusal, Subject, VmRequest};

/// Collects all that is wrong with some requests.
pub(crate) struct Reader<'a> {
    cloud: &'static str,
    /// Names of properties that were written for another cloud.
    ignored: &'a BTreeSet<String>,
    pub(crate) refusals: Vec<Refusal>,
}

/// Whose properties they are.
#[derive(Clone, Copy)]
pub(crate) enum Of<'a> {
    Vm(usize),
    Network(usize, &'a str),
    Disk(usize),
}

/// One map of properties.
pub(crate) struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    properties: &'r Properties,
    of: Of<'r>,
    known: Vec<&'static str>,
}

impl Of<'_> {
    pub(crate) fn whole(self) -> Subject {
        match self {
            Self::Vm(vm) => Subject::Vm(vm),
            Self::Network(vm, network) => Subject::Network { vm, network: network.into() },
            Self::Disk(disk) => Subject::Disk(disk),
        }
    }

    pub(crate) fn key(self, key: &str) -> Subject {
        let key = key.to_owned();
        match self {
            Self::Vm(vm) => Subject::VmProperty { vm, key },
            Self::Network(vm, network) => Subject::NetworkProperty { vm, network: network.into(), key },
            Self::Disk(disk) => Subject::DiskProperty { disk, key },
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Vm(_) => "VM",
            Self::Network(..) => "network",
            Self::Disk(_) => "disk",
        }
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(cloud: &'static str, ignored: &'a BTreeSet<String>) -> Self {
        Self { cloud, ignored, refusals: Vec::new() }
    }

    pub(crate) fn refuse(&mut self, subject: Subject, message: String) {
        self.refusals.push(Refusal { subject, message, hint: None });
    }

    /// Refuses something that the cloud cannot honour, unless the user has waived `name`.
    pub(crate) fn refuse_unless_ignored(&mut self, name: &str, subject: Subject, message: String) {
        if !self.ignored.contains(name) {
            self.refuse_with_hint(subject, message, format!("`--cloud-option ignore={name}` goes on without it"));
        }
    }

    pub(crate) fn refuse_with_hint(&mut self, subject: Subject, message: String, hint: String) {
        self.refusals.push(Refusal { subject, message, hint: Some(hint) });
    }

    pub(crate) fn refuse_env(&mut self, vm: usize, request: &VmRequest) {
        if let Some(key) = request.env.keys().next() {
            let message = format!("{} cannot apply `env.{key}`: its guests have no BOSH agent", self.cloud);
            self.refuse_unless_ignored("env", Subject::Vm(vm), message);
        }
    }

    /// `most` tells how many persistent disks the VM of an instance takes, if that is known.
    pub(crate) fn refuse_excess_disks(&mut self, requests: &[DiskRequest], most: impl Fn(&Marks) -> Option<usize>) {
        let mut counts = HashMap::new();
        for (disk, DiskRequest { marks, .. }) in requests.iter().enumerate() {
            let before = counts.entry(&marks.id).or_insert(0);
            if most(marks) == Some(*before) {
                let message = format!("on {}, this VM takes at most {before} persistent disks", self.cloud);
                self.refuse(Subject::Disk(disk), message);
            }
            *before += 1;
        }
    }

    pub(crate) fn fields<'r>(&'r mut self, properties: &'r Properties, of: Of<'r>) -> Fields<'r, 'a> {
        Fields { reader: self, properties, of, known: Vec::new() }
    }

    /// What was read, if nothing was refused.
    pub(crate) fn accept<T>(mut self, read: T) -> Result<T, DriverError> {
        self.refusals.pop().map_or(Ok(read), |refusal| Err(DriverError::Failed(refusal.message)))
    }
}

impl Fields<'_, '_> {
    fn value(&self, key: &str) -> Option<&serde_json::Value> {
        self.properties.get(key).filter(|value| !value.is_null() && !self.reader.ignored.contains(key))
    }

    /// `wanted` completes "must be". No value is quoted back, since it may be a secret.
    pub(crate) fn take_if<T: DeserializeOwned>(
        &mut self,
        key: &'static str,
        wanted: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Option<T> {
        self.known.push(key);
        let read = T::deserialize(self.value(key)?).ok().filter(fits);
        if read.is_none() {
            self.reader.refuse(self.of.key(key), format!("`{key}` must be {wanted}"));
        }
        read
    }

    pub(crate) fn take<T: DeserializeOwned>(&mut self, key: &'static str, wanted: &str) -> Option<T> {
        self.take_if(key, wanted, |_| true)
    }

    pub(crate) fn name(&mut self, key: &'static str) -> Option<String> {
        self.take_if(key, "a name", |name: &String| !name.is_empty() && !name.contains(char::is_control))
    }

    pub(crate) fn required_name(&mut self, key: &'static str) -> String {
        if self.value(key).is_none() {
            let message = format!("{} needs the {} property `{key}`", self.reader.cloud, self.of.noun());
            self.reader.refuse(self.of.whole(), message);
        }
        self.name(key).unwrap_or_default()
    }

    pub(crate) fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.take(key, "true or false")
    }

    pub(crate) fn one_of(&mut self, key: &'static str, words: &[&str]) -> Option<String> {
        self.take_if(key, &format!("one of {}", words.join(", ")), |word: &String| words.contains(&word.as_str()))
    }

    /// Refuses the keys that were not asked for.
    pub(crate) fn finish(self) {
        let Self { reader, properties, of, known } = self;
        let (cloud, ignored) = (reader.cloud, reader.ignored);
        for key in properties.keys().filter(|key| !known.contains(&key.as_str()) && !ignored.contains(*key)) {
            let has = if known.is_empty() { "none".into() } else { format!("`{}`", known.join("`, `")) };
            let hint = format!("it has {has}; `--cloud-option ignore={key},...` skips what is for another cloud");
            reader.refuse_with_hint(of.key(key), format!("{cloud} has no {} property `{key}`", of.noun()), hint);
        }
    }
}
