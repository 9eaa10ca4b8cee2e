//! The variables that point a client at the simulator and away from any real cloud.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

#[derive(Default)]
pub(crate) struct Environment {
    pub exported: Vec<(&'static str, String)>,
    /// Credentials and endpoints that would win over the exported ones.
    pub removed: &'static [&'static str],
    /// Offered through the controls only.
    pub unexported: Vec<(&'static str, String)>,
}

impl Environment {
    pub(crate) fn set(&mut self, name: &'static str, value: impl Display) {
        self.exported.push((name, value.to_string()));
    }

    /// Clients disagree on which spelling wins, so both get the hosts of both.
    pub(crate) fn keep_loopback_off_proxies(&mut self) {
        const NAMES: [&str; 2] = ["NO_PROXY", "no_proxy"];
        let hosts = with_loopback(&NAMES.map(|name| std::env::var(name).unwrap_or_default()).join(","));
        for name in NAMES {
            self.set(name, &hosts);
        }
    }

    pub(crate) fn give_to(&self, command: &mut std::process::Command) {
        command.envs(self.exported.iter().cloned());
        for name in self.removed {
            command.env_remove(name);
        }
    }

    pub(crate) fn all(&self) -> BTreeMap<&'static str, String> {
        self.exported.iter().chain(&self.unexported).cloned().collect()
    }
}

fn with_loopback(hosts: &str) -> String {
    let hosts = hosts.split(',').map(str::trim).filter(|host| !host.is_empty());
    let hosts: indexmap::IndexSet<_> = hosts.chain(["127.0.0.1", "localhost"]).collect();
    // Most clients honour `*` only when it stands alone.
    if hosts.contains("*") { "*".to_owned() } else { Vec::from_iter(hosts).join(",") }
}

/// Lines for a POSIX shell.
impl Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "unset {}", self.removed.join(" "))?;
        for (name, value) in &self.exported {
            writeln!(f, "export {name}='{}'", value.replace('\'', r"'\''"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_lines_quote_their_values() {
        let mut environment = Environment { removed: &["A", "B"], ..Environment::default() };
        environment.set("ORG", "Ada's $lab");
        environment.unexported.push(("TOKEN", "secret".into()));
        assert_eq!(environment.to_string(), "unset A B\nexport ORG='Ada'\\''s $lab'\n");
    }

    #[test]
    fn proxy_exceptions_gain_loopback_once() {
        assert_eq!(with_loopback(","), "127.0.0.1,localhost");
        assert_eq!(with_loopback(".corp, localhost,.corp"), ".corp,localhost,127.0.0.1");
        assert_eq!(with_loopback("*,"), "*");
    }
}
