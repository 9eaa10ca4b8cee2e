//! From a URL to the way to a server. No message quotes the URL, which may hold a password in any place.

use std::collections::HashMap;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::time::Duration;
use std::{env, fmt};

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::{ParseError, Url};

const PARAMETERS: [&str; 14] = [
    "application_name",
    "connect_timeout",
    "dbname",
    "host",
    "hostaddr",
    "lease",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];
const ESCAPE: &str = "write `@`, `/`, `?`, `#` and `&` in a user name or password as %40, %2F, %3F, %23 and %26";

/// A PostgreSQL database, and how to log in to it.
#[derive(Clone)]
pub struct Server {
    pub(super) options: PgConnectOptions,
    pub(super) connect_timeout: Duration,
    /// How long a silent holder keeps its locks.
    pub(crate) lease: Duration,
}

/// The parameters of a URL, over libpq's environment variables.
struct Settings(HashMap<String, String>);

impl Server {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let url = read_url(text)?;
        let settings = Settings::of(&url)?;
        let mut options = PgConnectOptions::from_url(&url).map_err(|_| {
            "its `port`, `hostaddr` or `sslmode` is not valid, or one of its %-escapes is not UTF-8".to_owned()
        })?;
        if options.get_application_name().is_none() {
            options = options.application_name("vmuster");
        }
        match settings.get("sslrootcert").as_deref() {
            None => {}
            // The system's roots are always trusted.
            Some("system") => options = options.ssl_root_cert_from_pem(Vec::new()),
            Some(path) => {
                let pem = fs_err::read(path).map_err(|cause| format!("`sslrootcert`: {cause}"))?;
                options = options.ssl_root_cert_from_pem(pem);
            }
        }
        let mode = settings.ssl_mode(&options)?;
        Ok(Self {
            options: options.ssl_mode(mode),
            connect_timeout: settings.seconds("connect_timeout", 30)?,
            lease: settings.seconds("lease", 60)?,
        })
    }
}

fn read_url(text: &str) -> Result<Url, String> {
    if !["postgres://", "postgresql://"].iter().any(|scheme| text.trim().to_lowercase().starts_with(scheme)) {
        return Err("it must be a file's path, or begin with `postgres://` or `postgresql://`".into());
    }
    let url = match Url::parse(text) {
        // libpq lets a user go with no host, for a parameter to name one.
        Err(ParseError::EmptyHost) if text.contains("host=") => Url::parse(&text.replacen("@/", "@localhost/", 1)),
        url => url,
    };
    let mut url = url.map_err(|cause| format!("{cause}; {ESCAPE}"))?;
    // The start of such a password would pass for the host, and its end for the database.
    if url.fragment().is_some() || url[url::Position::BeforePath..].contains('@') {
        return Err(ESCAPE.into());
    }
    // To libpq a `+` is no space.
    url.set_query(url.query().map(|query| query.replace('+', "%2B")).as_deref());
    Ok(url)
}

impl Settings {
    fn of(url: &Url) -> Result<Self, String> {
        let given: HashMap<String, String> = url.query_pairs().into_owned().collect();
        match given.keys().find(|name| !PARAMETERS.contains(&name.as_str())) {
            None => Ok(Self(given)),
            Some(_) if given.contains_key("password") => Err(format!("it has an unknown parameter; {ESCAPE}")),
            Some(name) => Err(format!("it has the parameter `{name}`, and vmuster knows {}", PARAMETERS.join(", "))),
        }
    }

    fn get(&self, name: &str) -> Option<String> {
        let inherited = || env::var(format!("PG{}", name.to_uppercase())).ok();
        self.0.get(name).cloned().or_else(inherited).filter(|value| !value.is_empty())
    }

    fn seconds(&self, name: &str, default: u16) -> Result<Duration, String> {
        let given = self.get(name).map(|text| text.parse::<NonZeroU16>()).transpose();
        let given = given.map_err(|_| format!("`{name}` must be a number of seconds from 1 to 65535"))?;
        Ok(Duration::from_secs(given.map_or(default, NonZeroU16::get).into()))
    }

    fn ssl_mode(&self, options: &PgConnectOptions) -> Result<PgSslMode, String> {
        let address = self.get("hostaddr");
        let is_socket = address.is_none() && (options.get_socket().is_some() || options.get_host().starts_with('/'));
        let is_near = is_socket || is_loopback(address.as_deref().unwrap_or(options.get_host()));
        let has_root = self.get("sslrootcert").is_some();
        let mode = match self.get("sslmode").map(|mode| mode.to_lowercase()).as_deref() {
            Some("disable") => PgSslMode::Disable,
            Some("prefer") => PgSslMode::Prefer,
            None if is_near && !has_root => PgSslMode::Prefer,
            Some("require") if !has_root => PgSslMode::Require,
            // sqlx trusts the system's roots beside the given ones, so a check that left out the name would pass
            // anyone who has a public certificate.
            None | Some("require" | "verify-ca" | "verify-full") => PgSslMode::VerifyFull,
            Some(_) => return Err("`sslmode` must be disable, prefer, require, verify-ca or verify-full".into()),
        };
        Ok(if is_socket { PgSslMode::Disable } else { mode })
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (options, user) = (&self.options, self.options.get_username());
        let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
        write!(f, "postgres://{user}@{host}:{}/{}", options.get_port(), options.get_database().unwrap_or(user))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_verified_unless_the_server_is_on_this_machine_or_the_url_says_otherwise() {
        for (url, mode) in [
            ("db.example/state", "VerifyFull"),
            ("192.0.2.1/state", "VerifyFull"),
            ("localhost.example/state", "VerifyFull"),
            ("localhost/state?host=db.example", "VerifyFull"),
            ("localhost/state?hostaddr=192.0.2.1", "VerifyFull"),
            ("localhost/state?sslrootcert=system", "VerifyFull"),
            ("db.example/state?sslmode=verify-ca", "VerifyFull"),
            ("db.example/state?sslmode=require&sslrootcert=system", "VerifyFull"),
            ("db.example/state?sslmode=require", "Require"),
            ("db.example/state?sslmode=disable", "Disable"),
            ("localhost/state", "Prefer"),
            ("127.0.0.2/state", "Prefer"),
            ("[::1]/state", "Prefer"),
            ("ann@/state?host=/run/postgresql", "Disable"),
            ("%2Frun%2Fpostgresql/state", "Disable"),
        ] {
            let server = Server::parse(&format!("postgres://{url}")).unwrap();
            assert_eq!(format!("{:?}", server.options.get_ssl_mode()), mode, "{url}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (url, part) in [
            ("mysql://localhost/state", "`postgres://`"),
            ("postgres://localhost/state?ssl_mode=disable", "`ssl_mode`"),
            ("postgres://localhost/state?sslmode=allow", "`sslmode` must be"),
            ("postgres://localhost/state?lease=0", "`lease` must be"),
            ("postgres://localhost/state?sslrootcert=no-such.pem", "no-such.pem"),
        ] {
            let error = Server::parse(url).unwrap_err();
            assert!(error.contains(part), "{error}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown_however_it_is_written() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let pieces = ["xyzzy", "999", "@", "/", "?", "#", "&", "=", ":", "%", "%ff", "+", " ", "[", "\\"];
            let password: String = (0..random.usize(1..6)).filter_map(|_| random.choice(pieces)).collect();
            for url in [
                format!("postgres://ann:{password}@localhost/state"),
                format!("postgres://ann@localhost/state?password={password}"),
                format!("host=localhost password={password}"),
            ] {
                let shown = format!("{:?}", Server::parse(&url));
                assert!(!shown.contains("xyzzy") && !shown.contains("999"), "{url}: {shown}");
            }
        }
    }
}
