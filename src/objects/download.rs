//! Single tries at objects of any size, for a caller that has other stores to turn to.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::StreamExt;
use object_store::{Error, GetOptions, GetRange, GetResult, ObjectStoreExt};

use super::{Objects, collect, explain};
use crate::error::{Cause, Fault, Service, fault};

impl Objects {
    /// An object's length, if it is there. It is 0 if the server does not say.
    pub async fn size_once(&self, key: &str) -> Result<Option<u64>> {
        let answer = self.0.store.head(&self.path(key)?).await;
        Ok(self.judge(key, answer).await?.map(|meta| meta.size))
    }

    /// An object of at most `limit` bytes, if it is there.
    pub async fn get_once(&self, key: &str, limit: usize) -> Result<Option<Bytes>> {
        let Some(object) = self.judge(key, self.start(key, 0).await?).await? else { return Ok(None) };
        let admit = |size| self.check_size(key, size, limit);
        collect(object, &admit).await.map_err(|error| self.outage(key, error))?.map(Some)
    }

    /// Adds to `file` what it lacks of an object, and tells `progress` its length as it grows, until that fails.
    /// Returns whether the object is there. Writing blocks the thread.
    pub async fn download(
        &self,
        key: &str,
        mut file: &File,
        mut progress: impl FnMut(u64) -> Result<()>,
    ) -> Result<bool> {
        let cannot_write = || format!("cannot store {} in the cache", self.describe(key));
        let mut length = file.metadata().with_context(cannot_write)?.len();
        if length > 0 {
            match self.size_once(key).await? {
                Some(size) if size == length => return Ok(true),
                Some(size) if size > length => {}
                _ => length = 0,
            }
        }
        let mut answer = self.start(key, length).await?;
        if matches!(answer, Err(Error::NotSupported { .. })) {
            // The server serves no ranges.
            length = 0;
            answer = self.start(key, 0).await?;
        }
        let Some(object) = self.judge(key, answer).await? else { return Ok(false) };
        file.set_len(length).and_then(|()| file.seek(SeekFrom::Start(length))).with_context(cannot_write)?;
        let mut pieces = object.into_stream();
        while let Some(piece) = pieces.next().await {
            let piece = piece.map_err(|error| self.outage(key, error))?;
            file.write_all(&piece).with_context(cannot_write)?;
            length += piece.len() as u64;
            progress(length)?;
        }
        Ok(true)
    }

    async fn start(&self, key: &str, offset: u64) -> Result<object_store::Result<GetResult>> {
        let options = GetOptions { range: (offset > 0).then_some(GetRange::Offset(offset)), ..Default::default() };
        Ok(self.0.store.get_opts(&self.path(key)?, options).await)
    }

    async fn judge<T>(&self, key: &str, answer: object_store::Result<T>) -> Result<Option<T>> {
        match self.if_present(answer).await? {
            Ok(found) => Ok(found),
            Err(error @ (Error::PermissionDenied { .. } | Error::Unauthenticated { .. })) => {
                fault!(Denied(Source), "{}: {}", self.describe(key), explain(&error.into()); "check the credentials")
            }
            Err(error) => Err(self.outage(key, error)),
        }
    }

    fn outage(&self, key: &str, error: Error) -> anyhow::Error {
        Fault::new(Cause::Down(Service::Source), format!("{}: {}", self.describe(key), explain(&error.into()))).into()
    }
}
