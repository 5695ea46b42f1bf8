//! Single requests to a registry, and what it means when one fails.

use crate::outcome::{Blob, IoContext, IoError};
use plan::Digest;
use plan::limits::{FILE_BYTES, STORED_BYTES};
use reqwest::blocking::{ClientBuilder, RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Method, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const USER_HEADER: &str = "x-qcrbox-user";
const JSON: &str = "application/json";

#[derive(Clone, Default)]
pub struct Server {
    pub urls: Vec<String>,
    /// Their values are secrets.
    pub headers: Vec<(String, String)>,
    pub ca_file: Option<PathBuf>,
}

/// None repeats the URL or a header, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum ServerSettingsError {
    #[error("the QCrBox URL must look like http://127.0.0.1:11000")]
    Url,
    #[error(
        "a header for QCrBox has a name or a value that HTTP does not allow, such as one with a line break"
    )]
    Header,
    #[error(transparent)]
    CaUnreadable(#[from] IoError),
    #[error("the CA file {} holds no PEM certificate", .0.display())]
    CaEmpty(PathBuf),
    #[error("cannot set up HTTP: {0}")]
    Client(String),
}

pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    /// The address as configured, which may hold a password.
    pub base: String,
    /// The address to show.
    pub label: String,
    /// The user that our requests say they come from.
    pub user: Option<String>,
    headers: Vec<(String, String)>,
    secrets: Vec<String>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    /// The request was never sent.
    #[error("no connection ({0})")]
    Unreached(String),
    /// It may or may not have taken effect.
    #[error("{0}")]
    Lost(String),
    /// It may also still be going to.
    #[error("no reply in time")]
    TimedOut,
    #[error("HTTP {status}: {message}")]
    Refused { status: u16, message: String },
}

impl Failure {
    pub fn is_transient(&self) -> bool {
        !matches!(self, Failure::Refused { status: ..=407 | 409..=428 | 430..=499, .. })
    }

    pub fn may_have_taken_effect(&self) -> bool {
        self.is_transient() && !matches!(self, Failure::Unreached(_))
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Failure::Refused { status: 404, .. })
    }
}

#[derive(Deserialize)]
struct Success<T> {
    payload: T,
}

impl Client {
    pub fn new(address: &str, server: &Server) -> Result<Self, ServerSettingsError> {
        let address = address.trim().trim_end_matches('/');
        let address = address.strip_suffix("/api").unwrap_or(address);
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https") && url.has_host();
        let url = Url::parse(address).ok().filter(is_web).ok_or(ServerSettingsError::Url)?;
        crate::backend::use_tls();
        let mut builder = reqwest::blocking::Client::builder()
            .default_headers(header_map(&server.headers)?)
            // A redirect leads to a login page, and would carry our headers there.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(4))
            // The server closes idle connections after 5 s, which would make a POST fail ambiguously.
            .pool_idle_timeout(Duration::from_secs(2));
        if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            builder = builder.no_proxy();
        }
        builder = match &server.ca_file {
            // Loading the system's certificates takes longer than a cached run.
            _ if url.scheme() == "http" => builder.tls_certs_only([]),
            Some(path) => trusting(builder, path)?,
            None => builder,
        };
        let user = server.headers.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(USER_HEADER));
        Ok(Client {
            http: builder
                .build()
                .map_err(|error| ServerSettingsError::Client(root_cause(&error)))?,
            base: address.into(),
            label: format!(
                "{}{}",
                url.origin().ascii_serialization(),
                url.path().trim_end_matches('/')
            ),
            user: user.map(|(_, user)| user.clone()),
            headers: server.headers.clone(),
            secrets: secrets(&server.headers, &url),
            url,
        })
    }

    /// Whether the server, or a proxy in front of it, could take us for a user.
    pub fn has_credentials(&self) -> bool {
        !self.headers.is_empty() || self.url.password().is_some()
    }

    pub fn credentials_digest(&self) -> Digest {
        Digest::of_parts(
            self.headers.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]),
        )
    }

    /// Each part of the path is escaped, since ids come from the server.
    pub fn request(&self, method: Method, path: &[&str], timeout: Duration) -> RequestBuilder {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("it has a host").pop_if_empty().push("api").extend(path);
        self.http.request(method, url).timeout(timeout)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &[&str], timeout: Duration) -> Result<T, Failure> {
        self.payload(self.request(Method::GET, path, timeout))
    }

    pub fn delete(&self, path: &[&str], timeout: Duration) -> Result<(), Failure> {
        self.send(self.request(Method::DELETE, path, timeout), JSON).map(drop)
    }

    /// The `payload` of a successful reply.
    pub fn payload<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let parsed: Result<Success<T>, _> =
            serde_json::from_slice(&read(self.send(request, JSON)?)?);
        let unreadable = |_| Failure::Lost("a reply that is cut short, or not from QCrBox".into());
        parsed.map(|reply| reply.payload).map_err(unreadable)
    }

    pub fn file(&self, request: RequestBuilder) -> Result<Blob, Failure> {
        let response = self.send(request, "application/octet-stream")?;
        let is_too_large = response.content_length().is_some_and(|length| length > FILE_BYTES);
        let received = if is_too_large {
            Err(plan::disk::too_large(FILE_BYTES))
        } else {
            Blob::receive(response)
        };
        received.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::StorageFull => {
                Failure::Refused { status: 200, message: error.to_string() }
            }
            _ => cut_short(),
        })
    }

    /// A successful reply, which must be of this type and not, say, a login page.
    fn send(&self, request: RequestBuilder, content_type: &str) -> Result<Response, Failure> {
        let request = request.build().map_err(|error| self.transport(&error))?;
        let (method, path, sent) =
            (request.method().clone(), request.url().path().to_owned(), Instant::now());
        let reply = self.http.execute(request).map_err(|error| self.transport(&error));
        let status = reply.as_ref().map(Response::status);
        tracing::debug!(server = %self.label, %method, path, ?status, took = ?sent.elapsed(), "request");
        let response = reply?;
        let given_type = response.headers().get(CONTENT_TYPE);
        let is_expected =
            given_type.is_some_and(|given| given.as_bytes().starts_with(content_type.as_bytes()));
        match response.status().as_u16() {
            204 => Ok(response),
            200..300 if is_expected => Ok(response),
            status => Err(self.refusal(status, &read(response)?)),
        }
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Failure {
        let envelope = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default();
        let error = &envelope["error"];
        match error["message"].as_str() {
            Some(message) => {
                // The reason for a 400 is only in the traceback.
                let mut traceback = error["details"].as_str().unwrap_or_default().lines();
                let reason = traceback.find_map(|line| line.split_once("ClientException: 400: "));
                Failure::Refused {
                    status,
                    message: self.redact(reason.map_or(message, |(_, reason)| reason)),
                }
            }
            None if status < 400 || matches!(status, 401 | 403 | 407) => Failure::Lost(format!(
                "HTTP {status} with a page that is not from QCrBox, probably a login; check the URL, or set QCRBOX_COOKIE or `qcrbox_headers`"
            )),
            None => Failure::Refused { status, message: "a reply that is not from QCrBox".into() },
        }
    }

    fn transport(&self, error: &reqwest::Error) -> Failure {
        let cause = self.redact(&root_cause(error));
        match error {
            _ if error.is_connect() && cause.contains("certificate") => {
                Failure::Unreached(format!("{cause}; for a private CA, set QCRBOX_CA_FILE"))
            }
            _ if error.is_connect() => Failure::Unreached(cause),
            _ if error.is_timeout() => Failure::TimedOut,
            _ => Failure::Lost(format!("a lost reply ({cause})")),
        }
    }

    /// For any text from the server, which may repeat our request.
    pub fn redact(&self, text: &str) -> String {
        let text = self
            .secrets
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"));
        // A password in the URL travels encoded.
        match self
            .url
            .password()
            .and_then(|_| regex::Regex::new(r"(?i)(basic )[a-z0-9+/=]{8,}").ok())
        {
            Some(encoded) => encoded.replace_all(&text, "${1}[secret]").into_owned(),
            None => text,
        }
    }
}

fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, ServerSettingsError> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(ServerSettingsError::Header);
        };
        value.set_sensitive(true);
        map.insert(name, value);
    }
    Ok(map)
}

fn trusting(builder: ClientBuilder, ca_file: &Path) -> Result<ClientBuilder, ServerSettingsError> {
    let bundle = plan::disk::read(ca_file).cannot("read the CA file", ca_file.display())?;
    match Certificate::from_pem_bundle(&bundle) {
        Ok(certificates) if !certificates.is_empty() => Ok(builder.tls_certs_only(certificates)),
        Ok(_) | Err(_) => Err(ServerSettingsError::CaEmpty(ca_file.into())),
    }
}

fn secrets(headers: &[(String, String)], url: &Url) -> Vec<String> {
    let mut secrets = Vec::from_iter(url.password());
    for (_, value) in headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(USER_HEADER)) {
        secrets.push(value);
        // A header such as `Bearer abc` or `session=abc` is also given away by its last part.
        secrets.extend(
            value
                .split(';')
                .filter_map(|part| part.trim_end_matches('=').rsplit([' ', '=']).next()),
        );
    }
    secrets.into_iter().filter(|secret| secret.len() >= 4).map(String::from).collect()
}

fn read(response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    response.take(STORED_BYTES).read_to_end(&mut body).map_err(|_| cut_short())?;
    Ok(body)
}

fn cut_short() -> Failure {
    Failure::Lost("a reply that was cut short".into())
}

/// The outer errors repeat the URL.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
