//! Single requests to a registry, and what it means when one fails.

use crate::settings::Server;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Method, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::io::Read;
use std::time::Duration;

pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    /// The address as configured, which may hold a password.
    pub base: String,
    /// The address to show.
    pub label: String,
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

    pub fn is_not_found(&self) -> bool {
        matches!(self, Failure::Refused { status: 404, .. })
    }
}

#[derive(Deserialize)]
struct Success<T> {
    payload: T,
}

impl Client {
    pub fn new(address: &str, server: &Server) -> Result<Self, String> {
        let address = address.trim().trim_end_matches('/');
        let address = address.strip_suffix("/api").unwrap_or(address);
        let url = Url::parse(address)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
        // The text is not repeated, since it may hold a password.
        let url = url.ok_or("the QCrBox URL must look like http://127.0.0.1:11000")?;
        let mut headers = HeaderMap::new();
        for (name, value) in &server.headers {
            let (Ok(key), Ok(mut value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(value))
            else {
                return Err("a header for QCrBox has a name or a value that HTTP does not allow, such as one with a line break".into());
            };
            value.set_sensitive(true);
            headers.insert(key, value);
        }
        let mut builder = reqwest::blocking::Client::builder()
            .default_headers(headers)
            // A redirect leads to a login page, and would carry our headers there.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(4))
            // The server closes idle connections after 5 s, which would make a POST fail ambiguously.
            .pool_idle_timeout(Duration::from_secs(2));
        if matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            builder = builder.no_proxy();
        }
        builder =
            match &server.ca_file {
                // Loading the system's certificates takes longer than a cached run.
                _ if url.scheme() == "http" => builder.tls_certs_only([]),
                None => builder,
                Some(path) => {
                    let bundle = plan::disk::read(path).map_err(|error| {
                        format!("cannot read the CA file {}: {error}", path.display())
                    })?;
                    let certificates = Certificate::from_pem_bundle(&bundle)
                        .ok()
                        .filter(|certificates| !certificates.is_empty());
                    builder.tls_certs_only(certificates.ok_or(format!(
                        "the CA file {} holds no PEM certificate",
                        path.display()
                    ))?)
                }
            };
        // A header such as `Bearer abc` or `session=abc` is also given away by its last part.
        let values = server
            .headers
            .iter()
            .filter(|(name, _)| !name.eq_ignore_ascii_case("x-qcrbox-user"))
            .map(|(_, value)| value.as_str());
        let parts = values.flat_map(|value| {
            [value].into_iter().chain(
                value
                    .split(';')
                    .filter_map(|part| part.trim_end_matches('=').rsplit([' ', '=']).next()),
            )
        });
        let secrets = parts
            .chain(url.password())
            .filter(|secret| secret.len() >= 4)
            .map(String::from)
            .collect();
        let label =
            format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        let http = builder
            .build()
            .map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))?;
        Ok(Client { http, url, base: address.into(), label, secrets })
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

    /// The `payload` of a successful reply.
    pub fn payload<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let body = self.body(request, "application/json")?;
        let parsed: Result<Success<T>, _> = serde_json::from_slice(&body);
        parsed
            .map(|reply| reply.payload)
            .map_err(|_| Failure::Lost("a reply that is cut short, or not from QCrBox".into()))
    }

    /// The body of a successful reply, which must be of this type and not, say, a login page.
    pub fn body(&self, request: RequestBuilder, content_type: &str) -> Result<Vec<u8>, Failure> {
        let response = request.send().map_err(|error| self.transport(&error))?;
        let status = response.status();
        let is_expected = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|given| given.as_bytes().starts_with(content_type.as_bytes()));
        let body = self.read(response)?;
        if status.is_success() && (is_expected || status == 204) {
            return Ok(body);
        }
        let error = serde_json::from_slice::<serde_json::Value>(&body).unwrap_or_default();
        let status = status.as_u16();
        Err(match error["error"]["message"].as_str() {
            Some(message) => {
                // The reason for a 400 is only in the traceback.
                let reason = error["error"]["details"].as_str().and_then(|details| {
                    details.lines().find_map(|line| line.split_once("ClientException: 400: "))
                });
                Failure::Refused {
                    status,
                    message: self.redact(reason.map_or(message, |(_, reason)| reason)),
                }
            }
            None if status < 400 || matches!(status, 401 | 403 | 407) => Failure::Lost(format!(
                "HTTP {status} with a page that is not from QCrBox, probably a login; check the URL, or set QCRBOX_COOKIE or `qcrbox_headers`"
            )),
            None => Failure::Refused { status, message: "a reply that is not from QCrBox".into() },
        })
    }

    fn read(&self, response: Response) -> Result<Vec<u8>, Failure> {
        let limit = plan::limits::FILE_BYTES;
        let mut body = Vec::new();
        if response.content_length().is_none_or(|length| length <= limit) {
            response
                .take(limit + 1)
                .read_to_end(&mut body)
                .map_err(|_| Failure::Lost("a reply that was cut short".into()))?;
            if body.len() as u64 <= limit {
                return Ok(body);
            }
        }
        Err(Failure::Refused {
            status: 200,
            message: "a file larger than the limit of 1 GiB".into(),
        })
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

/// The outer errors repeat the URL.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
