//! Copying a local file into a store.

use anyhow::Result;
use futures::TryStreamExt;
use futures::stream::FuturesUnordered;
use object_store::{MultipartUpload, ObjectStoreExt};
use parking_lot::Mutex;
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use super::{Objects, explain};

/// A larger file goes in parts of this size.
const PART_BYTES: u64 = 10 << 20;
const PARTS_AT_ONCE: usize = 2;

impl Objects {
    /// Copies a local file to `key`. The object appears whole or not at all.
    pub async fn upload(&self, file: &std::path::Path, key: &str) -> Result<()> {
        let path = self.path(key)?;
        // A store keeps the parts of an upload that is neither completed nor aborted, hides them, and bills for them.
        let unaborted = Mutex::new(Vec::new());
        let attempt = || async {
            let mut file = File::open(file).await?;
            if file.metadata().await?.len() <= PART_BYTES {
                self.0.store.put(&path, next_part(&mut file).await?.into()).await?;
                return Ok(());
            }
            let mut upload = self.0.store.put_multipart(&path).await?;
            let outcome = send_parts(&mut file, &mut *upload).await;
            if outcome.is_err() && upload.abort().await.is_err() {
                unaborted.lock().push(upload);
            }
            outcome
        };
        let outcome = self.retrying(key, attempt).await;
        // What failed the upload may have failed its abort too, and be over now.
        for mut upload in unaborted.into_inner() {
            match upload.abort().await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => tracing::warn!(
                    "cannot abort a failed upload to {}, so the bucket keeps its parts: {}",
                    self.describe(key),
                    explain(&error.into())
                ),
            }
        }
        outcome
    }
}

async fn next_part(file: &mut File) -> Result<Vec<u8>> {
    let mut part = Vec::new();
    file.take(PART_BYTES).read_to_end(&mut part).await?;
    Ok(part)
}

async fn send_parts(file: &mut File, upload: &mut dyn MultipartUpload) -> Result<()> {
    let mut sending = FuturesUnordered::new();
    loop {
        let part = next_part(file).await?;
        if part.is_empty() {
            break;
        }
        sending.push(upload.put_part(part.into()));
        if sending.len() == PARTS_AT_ONCE {
            sending.try_next().await?;
        }
    }
    sending.try_collect::<()>().await?;
    upload.complete().await?;
    Ok(())
}
