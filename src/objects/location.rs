//! Where a lake, or a folder of exports, is.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use url::Url;

use super::Access;
use super::http::Throttle;
use crate::error::{Fault, fault};
use crate::observe::secrets;

#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    Folder(PathBuf),
    S3 { bucket: String, prefix: String },
    Gcs { bucket: String, prefix: String },
    Http { url: Url, credentials: Option<(String, String)> },
}

impl Location {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let Some((scheme, rest)) = text.split_once("://") else {
            if text.is_empty() {
                fault!(Usage, "a location is empty: give a folder or a URL");
            }
            return Ok(Self::Folder(text.into()));
        };
        let invalid = |why: &dyn fmt::Display| Fault::usage(format!("{} is not valid: {why}", secrets::scrub(text)));
        let in_bucket = || match rest.split_once('/').unwrap_or((rest, "")) {
            (bucket, _) if bucket.is_empty() || bucket.contains(['@', ':', ' ']) => {
                Err(invalid(&"a bucket's name must follow the scheme; credentials come from the environment"))
            }
            (bucket, path) => {
                Ok((bucket.to_owned(), path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")))
            }
        };
        Ok(match scheme.to_ascii_lowercase().as_str() {
            "s3" | "s3a" => in_bucket().map(|(bucket, prefix)| Self::S3 { bucket, prefix })?,
            "gs" | "gcs" => in_bucket().map(|(bucket, prefix)| Self::Gcs { bucket, prefix })?,
            "file" => {
                let url = Url::parse(text).map_err(|error| invalid(&error))?;
                Self::Folder(url.to_file_path().map_err(|()| invalid(&"a file URL needs an absolute path"))?)
            }
            "http" | "https" => {
                let mut url = Url::parse(text).map_err(|error| invalid(&error))?;
                let credentials = secrets::take_credentials(&mut url);
                let path = url.path().trim_end_matches('/').to_owned();
                url.set_path(&path);
                Self::Http { url, credentials }
            }
            _ => Err(invalid(&"use a folder, or file://, s3://, gs://, http:// or https://"))?,
        })
    }

    /// The throttle that all requests to its server share.
    pub fn throttle(&self, access: &Access) -> Arc<Throttle> {
        let (address, name) = match self {
            Self::S3 { bucket, .. } => (format!("s3://{bucket}"), None),
            Self::Gcs { bucket, .. } => (format!("gs://{bucket}"), None),
            // Until it is open, it may be an RPC server with a key in its path.
            Self::Http { url, .. } => (self.to_string(), Some(url.origin().ascii_serialization())),
            Self::Folder(_) => (self.to_string(), None),
        };
        Throttle::of(&address, name.unwrap_or_else(|| address.clone()), None, access.longest_pause())
    }
}

/// Without credentials, and without a final slash.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Folder(path) => path.display().to_string(),
            Self::S3 { bucket, prefix } => format!("s3://{bucket}/{prefix}"),
            Self::Gcs { bucket, prefix } => format!("gs://{bucket}/{prefix}"),
            Self::Http { url, .. } => url[..url::Position::AfterPath].to_owned(),
        };
        f.write_str(if text == "/" { &text } else { text.trim_end_matches('/') })
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_are_read_as_people_type_them() {
        for (typed, read) in [
            ("s3://bucket", "s3://bucket"),
            (" S3://bucket//a b/c/ \n", "s3://bucket/a b/c"),
            ("gs://bucket/", "gs://bucket"),
            ("file:///data/my%20lake/", "/data/my lake"),
            ("my lake/", "my lake"),
            ("https://ann:secret@host/v1/?token=abc", "https://host/v1"),
        ] {
            assert_eq!(Location::parse(typed).unwrap().to_string(), read);
        }
    }

    #[test]
    fn bad_roots_are_usage_errors_without_their_passwords() {
        for typed in ["", "s3://", "ftp://ann:hunter2@host", "s3://ann:hunter2@bucket", "http://ann:hunter2@"] {
            let error = Location::parse(typed).unwrap_err();
            assert_eq!(crate::error::exit_status(&error), 2);
            assert!(!error.to_string().contains("hunter2"), "{error}");
        }
    }
}
