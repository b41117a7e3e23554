//! What an export does in its bucket besides uploading: small records, parts of files, and deletions.

use std::ops::Range;

use anyhow::Result;
use bytes::Bytes;
use object_store::{Error, ObjectStoreExt, PutMode};

use super::{Objects, status_is_among};

/// The answer to a request that an export can do without.
#[derive(Debug, PartialEq, Eq)]
pub enum Allowed<T> {
    Yes(T),
    /// The credentials lack the right, so the request is not retried.
    No,
}

impl Objects {
    /// Whether the store says that it has no such bucket. Some make one at its first upload.
    pub async fn lacks_bucket(&self) -> bool {
        self.can_list().await.is_err_and(|error| status_is_among(&error, &[404]))
    }

    /// The bytes that `choose` picks by the object's length, if the object is there.
    pub async fn get_part(&self, key: &str, choose: impl Fn(u64) -> Range<u64>) -> Result<Allowed<Option<Bytes>>> {
        let path = self.path(key)?;
        self.if_allowed(key, || async {
            let length = match self.0.store.head(&path).await {
                Err(Error::NotFound { .. }) => return Ok(None),
                found => found?.size,
            };
            match choose(length) {
                part if part.is_empty() => Ok(Some(Bytes::new())),
                part if part == (0..length) => self.0.store.get(&path).await?.bytes().await.map(Some),
                part => self.0.store.get_range(&path, part).await.map(Some),
            }
        })
        .await
    }

    /// Stores a small object, in place of any that is there.
    pub async fn put(&self, key: &str, bytes: Bytes) -> Result<Allowed<()>> {
        let path = self.path(key)?;
        self.if_allowed(key, || async { self.0.store.put(&path, bytes.clone().into()).await.map(drop) }).await
    }

    /// Tries once to store a small object where none is, and says whether it did.
    pub async fn put_if_absent(&self, key: &str, bytes: Bytes) -> Result<bool> {
        Ok(self.0.store.put_opts(&self.path(key)?, bytes.into(), PutMode::Create.into()).await.is_ok())
    }

    /// An object that is not there counts as deleted.
    pub async fn delete(&self, key: &str) -> Result<Allowed<()>> {
        let path = self.path(key)?;
        self.if_allowed(key, || async {
            match self.0.store.delete(&path).await {
                Err(Error::NotFound { .. }) => Ok(()),
                outcome => outcome,
            }
        })
        .await
    }

    async fn if_allowed<T, F>(&self, key: &str, request: impl Fn() -> F) -> Result<Allowed<T>>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        self.retrying(key, || async {
            match request().await {
                Err(Error::PermissionDenied { .. } | Error::Unauthenticated { .. }) => Ok(Allowed::No),
                outcome => Ok(Allowed::Yes(outcome?)),
            }
        })
        .await
    }
}
