//! HTTP for uploads, which are given up only when they stop moving. The client's own timeouts count
//! from the start of a request, and so would cut a large one off.

use http_body_util::BodyExt;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
    HttpResponseBody, HttpService,
};
use object_store::{ClientOptions, PutPayload};
use plan::sync::lock;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

const STALL: Duration = Duration::from_secs(10);
const PIECE_BYTES: usize = 64 << 10;
/// The system may have taken this much from us and not yet sent it, which we cannot see moving.
const BUFFERED_BYTES: usize = 6 << 20;
/// Each so many bytes of that earn another [`STALL`] of patience.
const BYTES_PER_STALL: f64 = 1e6;

#[derive(Debug)]
pub struct StallWatch;

#[derive(Debug)]
struct Uploader {
    client: reqwest::Client,
    stall: Duration,
}

/// Progress shows only from one piece to the next.
pub fn in_pieces(bytes: Vec<u8>) -> PutPayload {
    let whole = bytes::Bytes::from(bytes);
    whole.chunks(PIECE_BYTES).map(|piece| whole.slice_ref(piece)).collect()
}

impl HttpConnector for StallWatch {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        let client =
            reqwest::Client::builder().connect_timeout(Duration::from_secs(3)).http1_only().build();
        let client = client
            .map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        Ok(HttpClient::new(Uploader { client, stall: STALL }))
    }
}

#[async_trait::async_trait]
impl HttpService for Uploader {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let buffered = request.body().content_length().min(BUFFERED_BYTES);
        let patience = self.stall.mul_f64(1.0 + buffered as f64 / BYTES_PER_STALL);
        let deadline = Arc::new(Mutex::new(Instant::now() + patience));
        let postponed = deadline.clone();
        let request = request.map(|body| {
            reqwest::Body::wrap(body.map_frame(move |piece| {
                *lock(&postponed) = Instant::now() + patience;
                piece
            }))
        });
        let failed = |error| HttpError::new(HttpErrorKind::Request, error);
        let mut exchange = std::pin::pin!(async {
            let response = http::Response::from(self.client.execute(request.try_into()?).await?);
            let (head, body) = response.into_parts();
            Ok::<_, reqwest::Error>(HttpResponse::from_parts(
                head,
                HttpResponseBody::from(body.collect().await?.to_bytes()),
            ))
        });
        loop {
            let until = *lock(&deadline);
            match timeout_at(until, &mut exchange).await {
                Ok(response) => return response.map_err(failed),
                Err(elapsed) if *lock(&deadline) == until => {
                    return Err(HttpError::new(HttpErrorKind::Timeout, elapsed));
                }
                Err(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{Read, Write};

    const BYTES: usize = 40 << 20;

    /// To a server that reads in pauses which add up to more than the patience, and stops at `read`.
    fn upload(read: usize) -> Result<HttpResponse, HttpError> {
        crate::backend::use_tls();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let request = http::Request::put(format!("http://{}/", listener.local_addr().unwrap()))
            .header("content-length", BYTES);
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            for _ in 0..read >> 20 {
                stream.read_exact(&mut vec![0; 1 << 20]).unwrap();
                std::thread::sleep(Duration::from_millis(100));
            }
            if read == BYTES {
                stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
            }
            stream
        });
        let uploader = Uploader {
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            stall: Duration::from_millis(400),
        };
        let sent = uploader.call(request.body(in_pieces(vec![0; BYTES]).into()).unwrap());
        let response = tokio::runtime::Runtime::new().unwrap().block_on(sent);
        server.join().unwrap();
        response
    }

    #[test]
    fn a_slow_upload_goes_on_and_a_stalled_one_ends() {
        assert!(upload(BYTES).is_ok());
        assert_eq!(upload(1 << 20).unwrap_err().kind(), HttpErrorKind::Timeout);
    }
}
