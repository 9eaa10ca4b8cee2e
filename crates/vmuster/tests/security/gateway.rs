//! A proxy in front of a simulator, which opens its TLS and can answer as a careless or hostile server would.
//!
//! Its certificate is the only one that the product is told to trust, so a request that works has come through it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use anyhow::{Context, Result};
use fs_err as fs;
use reqwest::blocking::Client;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use tempfile::NamedTempFile;
use vmuster_testkit::Simulator;
use vmuster_testkit::simulator::Options;

use crate::support::VMUSTER;

/// Begins each refusal that quotes a request.
pub(super) const QUOTE: &str = "cannot accept";

/// Each but the first two concerns the requests that hold the text, in any letter case.
#[derive(Clone, Copy, Default)]
pub(super) enum Manner {
    #[default]
    Faithful,
    /// Every link, in a header or a body, leads to another server.
    Relinking,
    Quoting(&'static str),
    Redirecting(&'static str),
    /// Answers with these headers, and no more.
    Heading(&'static str, &'static str),
}

#[derive(Default)]
pub(super) struct State {
    pub(super) manner: Manner,
    pub(super) requests: usize,
    /// The requests that got the manner's treatment.
    pub(super) struck: usize,
    /// Each token that a request has shown.
    pub(super) tokens: BTreeSet<String>,
    /// Runs during each request that is not a read.
    pub(super) meanwhile: Option<Box<dyn Fn() + Send>>,
    was_asked_for_another_server: bool,
}

pub(super) struct Gateway {
    pub(super) cloud: Simulator,
    address: String,
    certificate: NamedTempFile,
    relay: Arc<Relay>,
}

struct Relay {
    state: Mutex<State>,
    tls: Arc<ServerConfig>,
    upstream: Client,
    /// The simulator's host and port.
    host: String,
    /// Stands for any other server, and never answers.
    elsewhere: TcpListener,
}

struct Message {
    first_line: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl Gateway {
    pub(super) fn to(cloud: &'static str, options: impl FnOnce(Options) -> Options) -> Result<Self> {
        let cloud = Simulator::start(VMUSTER.as_ref(), &options(Options::new(cloud)))?;
        let env = cloud.env();
        let host = env.values().find_map(|value| value.strip_prefix("https://")?.split('/').next());
        let trusted = reqwest::Certificate::from_pem_bundle(&fs::read(&env["SSL_CERT_FILE"])?)?;
        let mut upstream = Client::builder().no_proxy().tls_certs_only(trusted).timeout(None);
        if let Some(pem) = env.get("VMUSTER_SIM_MANAGEMENT_CERTIFICATE") {
            upstream = upstream.identity(reqwest::Identity::from_pem(pem.as_bytes())?);
        }

        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let (certificate, key) = (NamedTempFile::new()?, PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into()));
        fs::write(&certificate, own.cert.pem())?;
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![own.cert.into()], key)?;

        let (listener, elsewhere) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
        elsewhere.set_nonblocking(true)?;
        let relay = Arc::new(Relay {
            state: Mutex::default(),
            tls: tls.into(),
            upstream: upstream.redirect(reqwest::redirect::Policy::none()).build()?,
            host: host.context("the simulator gives no URL")?.into(),
            elsewhere,
        });
        let (address, serving) = (listener.local_addr()?.to_string(), relay.clone());
        thread::spawn(move || {
            for (stream, relay) in listener.incoming().flatten().zip(std::iter::repeat(serving)) {
                thread::spawn(move || relay.serve(stream));
            }
        });
        Ok(Self { cloud, address, certificate, relay })
    }

    /// Those of someone to whom the cloud is a real one, behind a proxy.
    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        let mut variables = self.cloud.env().clone();
        variables.retain(|name, _| !name.starts_with("VMUSTER_SIM") && !name.to_uppercase().ends_with("_PROXY"));
        variables.insert("SSL_CERT_FILE".into(), self.certificate.path().display().to_string());
        variables.insert("HTTPS_PROXY".into(), format!("http://{}", self.address));
        variables
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.relay.state()
    }

    /// Runs `work` in a manner, which must strike, and must lead no request to another server.
    #[track_caller]
    pub(super) fn behaving<T>(&self, manner: Manner, work: impl FnOnce() -> T) -> T {
        self.state().manner = manner;
        let outcome = work();
        let mut state = self.state();
        state.manner = Manner::Faithful;
        assert!(std::mem::take(&mut state.struck) > 0, "no request met the gateway's manner");
        assert!(!state.was_asked_for_another_server && self.relay.elsewhere.accept().is_err(), "a link was followed");
        outcome
    }
}

impl Relay {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    fn serve(&self, mut stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        if !Message::read(&mut BufReader::new(&stream))?.first_line.starts_with(&format!("CONNECT {} ", self.host)) {
            self.state().was_asked_for_another_server = true;
            return Ok(stream.write_all(b"HTTP/1.1 403 No\r\n\r\n")?);
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(self.tls.clone())?, stream));
        loop {
            let reply = self.answer(&Message::read(&mut stream)?)?;
            stream.get_mut().write_all(reply.as_bytes())?;
        }
    }

    fn answer(&self, request: &Message) -> Result<String> {
        let whole = format!("{} {:?} {}", request.first_line, request.headers, request.body).replace('\n', " ");
        let (holds, elsewhere) = (|text: &str| whole.to_lowercase().contains(text), self.elsewhere.local_addr()?);
        let mut state = self.state();
        state.requests += 1;
        let credentials = request.headers.iter().filter(|(name, _)| name.contains("authorization"));
        state.tokens.extend(credentials.filter_map(|(_, value)| Some(value.rsplit(' ').next()?.to_owned())));
        state.meanwhile.iter().filter(|_| !request.first_line.starts_with("GET")).for_each(|look| look());
        let reply = match state.manner {
            Manner::Quoting(text) if holds(text) => quotation(&format!("{QUOTE} {whole}"), holds("x-ms-version")),
            Manner::Redirecting(text) if holds(text) => reply(307, &format!("location: https://{elsewhere}/\r\n"), ""),
            Manner::Heading(text, headers) if holds(text) => format!("HTTP/1.1 200 OK\r\n{headers}\r\n\r\n"),
            // Azure's metadata is what names its servers.
            Manner::Relinking if !holds("/metadata/endpoints") => {
                state.struck += 1;
                drop(state);
                return self.pass_on(request, &elsewhere.to_string());
            }
            _ => {
                drop(state);
                return self.pass_on(request, &self.host);
            }
        };
        state.struck += 1;
        Ok(reply)
    }

    /// The reply calls the simulator `alias`.
    fn pass_on(&self, request: &Message, alias: &str) -> Result<String> {
        let [method, target, _] = request.first_line.split(' ').collect::<Vec<_>>()[..] else {
            anyhow::bail!("no request")
        };
        let mut sent = self.upstream.request(method.parse()?, format!("https://{}{target}", self.host));
        for (name, value) in request.headers.iter().filter(|(name, _)| name != "content-length") {
            sent = sent.header(name, value);
        }
        let body = request.body.replace(alias, &self.host);
        let response = sent.header("content-length", body.len()).body(body).send()?;
        let is_kept = |name: &str| !["content-length", "transfer-encoding", "retry-after"].contains(&name);
        let mut headers = String::new();
        for (name, value) in response.headers().iter().filter(|(name, _)| is_kept(name.as_str())) {
            headers.extend([name.as_str(), ": ", &value.to_str()?.replace(&self.host, alias), "\r\n"]);
        }
        if alias != self.host && !response.headers().contains_key("location") {
            headers.extend(["location: https://", alias, "/\r\n"]);
        }
        let (status, mut body) = (response.status().as_u16(), response.text()?);
        if alias != self.host && body.starts_with(r#"{"value":"#) {
            body.insert_str(1, &format!(r#""nextLink":"https://{alias}/next","#));
        }
        Ok(reply(status, &headers, &body.replace(&self.host, alias)))
    }
}

fn reply(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

/// A refusal in the form that each cloud reads.
fn quotation(text: &str, is_classic: bool) -> String {
    let body = if is_classic {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<Error><Code>BadRequest</Code><Message>{text}</Message></Error>")
    } else {
        json!({"minorErrorCode": "BAD_REQUEST", "message": text, "error": {"code": "Bad", "message": text}}).to_string()
    };
    reply(400, "", &body)
}

impl Message {
    fn read(stream: &mut impl BufRead) -> Result<Self> {
        let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first_line = lines.next().context("the client has gone")?;
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: Vec<_> = lines.filter_map(header).collect();
        let length = headers.iter().find(|(name, _)| name == "content-length").map_or(Ok(0), |(_, it)| it.parse())?;
        let mut body = String::new();
        stream.take(length).read_to_string(&mut body)?;
        Ok(Self { first_line, headers, body })
    }
}
