//! Files on HTTP servers, read with `Range` requests.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use gawky_kernels::cancel::POLL_INTERVAL;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use super::remote::{MAX_CONCURRENT_REQUESTS, READ_AHEAD, Remote, failure};
use super::{ByteSource, Contents, changed, read_to_end};
use crate::cancellation;
use crate::error::{Error, Result, error, fail};
use crate::io::file::io_error;

/// How long a server may be silent, unless `GAWKY_HTTP_TIMEOUT` gives other seconds.
const TIMEOUT: Duration = Duration::from_secs(15);
/// The waits before each further attempt. A time-out uses up two, so a dead server is given up after half a minute.
const BACKOFF: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1600)];
/// A range's body may take this many time-outs, so that a server cannot drip it for ever.
const TIMEOUTS_PER_BODY: u32 = 20;

/// Where requests go.
#[derive(Clone)]
struct Resource(Uri);

/// What differs once a file has changed.
#[derive(Clone, PartialEq)]
struct Version {
    size: u64,
    /// Its `ETag`, or else its `Last-Modified`.
    validator: Option<Vec<u8>>,
}

struct HttpFile {
    resource: Resource,
    version: Version,
}

/// Bytes from the start of the range that was asked for. A server may send fewer, or ignore the range and send all.
struct Reply {
    version: Version,
    bytes: Bytes,
}

/// A failed attempt, and how many of the retries it uses up. `None` if another attempt would fail alike.
struct Failed(Error, Option<usize>);

impl From<Error> for Failed {
    fn from(error: Error) -> Failed {
        Failed(error, None)
    }
}

pub(super) fn open(url: &Path) -> Result<Contents> {
    // The client sends a user and a password in the URL as basic authentication.
    let resource =
        Resource(url.to_string_lossy().parse().map_err(|cause| error!(Value, "the URL is malformed: {cause}"))?);
    let Reply { version, bytes } =
        resource.get(0..READ_AHEAD, None).map_err(|error| failure(url, &io::Error::other(error)))?;
    if bytes.len() as u64 == version.size {
        return Ok(Contents::Memory(bytes));
    }
    Ok(Contents::Remote(Remote::new(url, Box::new(HttpFile { resource, version }), Some((0, bytes)))?.into()))
}

impl ByteSource for HttpFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.version.size)
    }

    fn read_at(&self, mut start: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        while !buffer.is_empty() {
            let range = start..start + buffer.len() as u64;
            let Reply { bytes, .. } = self.resource.get(range, Some(&self.version)).map_err(io::Error::other)?;
            // Tiny parts would take a request each.
            if bytes.len() < buffer.len().min(512) {
                return Err(io::Error::other("the server sends far less than is asked for"));
            }
            start += io::Write::write(&mut buffer, &bytes)? as u64;
        }
        Ok(())
    }
}

impl Resource {
    /// With retries. `known` is the version that the first reply had.
    fn get(&self, range: Range<u64>, known: Option<&Version>) -> Result<Reply> {
        let (mut retries, mut delay) = (0, Duration::ZERO);
        loop {
            let (resource, range, known) = (self.clone(), range.clone(), known.cloned());
            let attempt = move || {
                std::thread::sleep(delay);
                resource.attempt(range, known.as_ref())
            };
            match unless_cancelled(attempt)? {
                Ok(reply) => return Ok(reply),
                Err(Failed(_, Some(cost))) if retries + cost <= BACKOFF.len() => {
                    (delay, retries) = (BACKOFF[retries], retries + cost);
                }
                Err(Failed(error, _)) => return Err(error),
            }
        }
    }

    fn attempt(&self, range: Range<u64>, known: Option<&Version>) -> Result<Reply, Failed> {
        let mut response = self.send(&range, known.is_some())?;
        let text = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let validator = [header::ETAG, header::LAST_MODIFIED].iter().find_map(|name| response.headers().get(name));
        let validator = validator.map(|value| value.as_bytes().to_vec());
        let (sent, size) = match (response.status().as_u16(), response.body().content_length()) {
            (206, _) => text(header::CONTENT_RANGE)
                .and_then(content_range)
                .filter(|(sent, size)| sent.contains(&range.start) && sent.end <= *size)
                .ok_or_else(|| error!(Io, "the server sent another range than was asked for, or did not say which"))?,
            (200, length) if let Some(known) = known => (0..known.size, length.unwrap_or(known.size)),
            (200, _) => {
                let bytes = read_to_end(response.body_mut().as_reader(), broken_off)?;
                return Ok(Reply { version: Version { size: bytes.len() as u64, validator }, bytes });
            }
            // No range fits an empty file.
            (416, _) if known.is_none() => {
                return Ok(Reply { version: Version { size: 0, validator }, bytes: Bytes::new() });
            }
            (416, _) => return Err(changed().into()),
            (status, _) => {
                let is_passing = matches!(status, 408 | 429 | 500 | 502 | 503 | 504);
                return Err(Failed(error!(Io, "the server answered {}", response.status()), is_passing.then_some(1)));
            }
        };
        let version = Version { size, validator };
        if known.is_some_and(|known| *known != version) {
            return Err(changed().into());
        }
        let (skipped, wanted) = (range.start - sent.start, sent.end.min(range.end) - range.start);
        let (mut body, mut bytes) = (response.body_mut().as_reader(), vec![0; wanted as usize]);
        let read =
            io::copy(&mut body.by_ref().take(skipped), &mut io::sink()).and_then(|_| body.read_exact(&mut bytes));
        read.map_err(broken_off)?;
        // Reading to the end also lets the connection be used again.
        if sent.end <= range.end && body.read(&mut [0]).is_ok_and(|more| more > 0) {
            return Err(error!(Io, "the server sent more bytes than the range that it named").into());
        }
        Ok(Reply { version, bytes: bytes.into() })
    }

    fn send(&self, range: &Range<u64>, is_bounded: bool) -> Result<Response<Body>, Failed> {
        let request = agent()?
            .get(&self.0)
            .header(header::RANGE, format!("bytes={}-{}", range.start, range.end - 1))
            .header(header::ACCEPT_ENCODING, "identity");
        let timeout = Some(timeout());
        let mut config = request.config().timeout_resolve(timeout).timeout_connect(timeout);
        config = config.timeout_recv_response(timeout).timeout_per_read(timeout).timeout_per_write(timeout);
        config = config.timeout_recv_body(timeout.filter(|_| is_bounded).map(|it| it * TIMEOUTS_PER_BODY));
        // A proxy's loopback address is not this machine's.
        if matches!(self.0.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            config = config.proxy(None);
        }
        config.build().call().map_err(|cause| match cause {
            ureq::Error::Timeout(_) => Failed(error!(Io, "the server did not answer in time"), Some(2)),
            // This one quotes the address, whose query may be signed.
            ureq::Error::BadUri(_) => error!(Io, "the server redirects to a malformed URL").into(),
            ureq::Error::Io(_) | ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => {
                Failed(error!(Io, "the request failed: {cause}"), Some(1))
            }
            cause => error!(Io, "the request failed: {cause}").into(),
        })
    }
}

fn broken_off(cause: io::Error) -> Failed {
    let cause = ureq::Error::from(cause);
    let cost = if matches!(cause, ureq::Error::Timeout(_)) { 2 } else { 1 };
    Failed(error!(Io, "the server's reply broke off: {cause}"), Some(cost))
}

/// The range and the size in `bytes 0-99/1000`.
fn content_range(text: &str) -> Option<(Range<u64>, u64)> {
    let (range, size) = text.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, size.parse().ok()?))
}

/// A socket cannot be interrupted, so the request has a thread of its own, which is left to its time-out.
fn unless_cancelled<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (sender, outcome) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work()))).map_err(io_error)?;
    loop {
        cancellation::check()?;
        match outcome.recv_timeout(POLL_INTERVAL) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => fail!(Io, "the HTTP client has failed"),
        }
    }
}

fn timeout() -> Duration {
    let seconds = std::env::var("GAWKY_HTTP_TIMEOUT").ok().and_then(|text| text.parse::<f64>().ok());
    seconds.filter(|seconds| (0.001..1e6).contains(seconds)).map_or(TIMEOUT, Duration::from_secs_f64)
}

/// All files share one pool of connections. A forked process must not share its parent's.
fn agent() -> Result<Agent> {
    static SHARED: Mutex<Option<(u32, Agent)>> = Mutex::new(None);
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, agent)) = shared.as_ref().filter(|(process, _)| *process == std::process::id()) {
        return Ok(agent.clone());
    }
    // The other provider adds post-quantum key exchange, and minutes to every build.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into()).root_certs(root_certificates()?);
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .max_idle_connections(2 * MAX_CONCURRENT_REQUESTS)
        .max_idle_connections_per_host(MAX_CONCURRENT_REQUESTS)
        .user_agent(concat!("gawky/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build());
    Ok(shared.insert((std::process::id(), config.build().into())).1.clone())
}

/// Mozilla's, unless `SSL_CERT_FILE` names others, as it must for the grid's servers.
fn root_certificates() -> Result<RootCerts> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE") else { return Ok(RootCerts::WebPki) };
    let pem = std::fs::read(path).map_err(|cause| error!(Io, "cannot read the file in SSL_CERT_FILE: {cause}"))?;
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    Ok(parse_pem(&pem).filter_map(certificate).into())
}
