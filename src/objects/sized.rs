//! Gives every answer of a web server a `Content-Length`.
//!
//! object_store refuses an answer without one, and proxies and CDNs often send theirs in chunks.

use futures::StreamExt;
use futures::future::BoxFuture;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use reqwest::header::{CONTENT_LENGTH, ETAG};

use super::MAX_FILE_BYTES;
use super::download::Streamed;

#[derive(Debug)]
pub struct SizedConnector;

impl HttpConnector for SizedConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(SizedAnswers(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct SizedAnswers(HttpClient);

impl HttpService for SizedAnswers {
    fn call<'s: 'f, 'f>(&'s self, request: HttpRequest) -> BoxFuture<'f, Result<HttpResponse, HttpError>> {
        Box::pin(async move {
            let is_streamed = request.extensions().get::<Streamed>().is_some();
            let mut response = self.0.execute(request).await?;
            if !response.status().is_success() || response.headers().contains_key(CONTENT_LENGTH) {
                return Ok(response);
            }
            if is_streamed {
                // The store passes the body on whatever its length, which it needs only to resume by the ETag.
                response.headers_mut().remove(ETAG);
                response.headers_mut().insert(CONTENT_LENGTH, 0.into());
                return Ok(response);
            }
            let (mut head, body) = response.into_parts();
            let (mut chunks, mut bytes) = (body.bytes_stream(), Vec::new());
            // A length past the limit is enough for the store to refuse the file.
            while bytes.len() <= MAX_FILE_BYTES
                && let Some(chunk) = chunks.next().await
            {
                bytes.extend_from_slice(&chunk?);
            }
            head.headers.insert(CONTENT_LENGTH, bytes.len().into());
            Ok(HttpResponse::from_parts(head, bytes.into()))
        })
    }
}
