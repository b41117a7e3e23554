//! Reading an answer's body within a size, and at a least rate.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use hyper::body::{Body, Frame};
use object_store::client::{HttpError, HttpErrorKind, HttpResponseBody};
use tokio::time::{Instant, Sleep};

use super::failure;

/// How much of a body must come within its reader's patience. Nothing else limits the time of a transfer.
const LEAST_BYTES: usize = 10 << 10;

/// A body, or as soon as it is longer than `limit`, what has come of it.
pub async fn read_up_to(body: HttpResponseBody, limit: usize) -> Result<Vec<u8>, HttpError> {
    let mut pieces = body.bytes_stream();
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(piece) = pieces.next().await
    {
        bytes.extend_from_slice(&piece?);
    }
    Ok(bytes)
}

/// A body that fails when it comes too slowly. Only the time spent waiting for it counts.
pub struct LeastRate {
    body: HttpResponseBody,
    patience: Duration,
    /// What must still come, and within how much waiting.
    due: usize,
    left: Duration,
    deadline: Option<Pin<Box<Sleep>>>,
}

impl LeastRate {
    pub fn new(body: HttpResponseBody, patience: Duration) -> Self {
        Self { body, patience, due: LEAST_BYTES, left: patience, deadline: None }
    }
}

impl Body for LeastRate {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, HttpError>>> {
        let this = self.get_mut();
        let Poll::Ready(frame) = Pin::new(&mut this.body).poll_frame(context) else {
            let deadline = this.deadline.get_or_insert_with(|| Box::pin(tokio::time::sleep(this.left)));
            ready!(deadline.as_mut().poll(context));
            let why = format!("the transfer is slower than {} KiB in {} s", LEAST_BYTES >> 10, this.patience.as_secs());
            return Poll::Ready(Some(Err(failure(HttpErrorKind::Timeout, &why))));
        };
        if let Some(deadline) = this.deadline.take() {
            this.left = deadline.deadline().saturating_duration_since(Instant::now());
        }
        let size = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum();
        this.due = this.due.saturating_sub(size);
        if this.due == 0 {
            this.due = LEAST_BYTES;
            this.left = this.patience;
        }
        Poll::Ready(frame)
    }
}
