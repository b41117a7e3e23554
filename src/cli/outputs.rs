//! The flags that say where an export's files go.

use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use tempfile::TempDir;

use super::values;
use crate::error::{Fault, fault};
use crate::format::ExtraFields;
use crate::objects::{Access, Location, Objects};
use crate::sink::files::{Destination, Naming, Outputs};

/// The default output of `export_parquet`.
pub const PARQUET_FOLDER: &str = "exported_parquet/";
const NO_SCRATCH: &str = "cannot make a temporary folder";

#[derive(Args)]
#[command(next_help_heading = "Export")]
pub struct OutputArgs {
    /// The folder for JSON files, a gs:// or s3:// URL, or - for standard output [default: exported_TABLE/, exported_all/, exported_snapshot/, or changes_output/ for entries]
    #[arg(short, long, value_name = "DIR", allow_hyphen_values = true)]
    output: Option<String>,

    /// Write stellar-etl's Parquet files as well, whose amounts are floats. export_parquet writes exact ones
    #[arg(long)]
    write_parquet: bool,

    /// The folder or URL for --write-parquet; it does not follow --output [default: the folder that --output has by default]
    #[arg(long, value_name = "DIR")]
    parquet_output: Option<String>,

    /// Stop at input that cannot be converted. With =false, skip it and report it
    #[arg(long, default_value = "true")]
    strict_export: bool,

    /// Text fields to add to every JSON row; may be repeated
    #[arg(short = 'u', long, value_name = "KEY=VALUE,…")]
    extra_fields: Vec<String>,

    #[command(flatten)]
    cloud: CloudArgs,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Uploads")]
pub struct CloudArgs {
    /// Upload each finished file under its local path, and delete it here: gcp or aws
    #[arg(long, value_name = "NAME")]
    cloud_provider: Option<String>,

    /// The bucket that --cloud-provider needs
    #[arg(long, value_name = "BUCKET")]
    cloud_storage_bucket: Option<String>,

    /// A Google service account's file, for uploads
    #[arg(long, value_name = "FILE")]
    cloud_credentials: Option<String>,
}

/// Where files are made that go to a bucket's URL. It must outlive their upload.
pub struct Staging {
    state: Option<PathBuf>,
    scratch: OnceCell<TempDir>,
}

impl Staging {
    /// Beside a cursor, so that a run which dies can finish its uploads; or else in the temporary folder.
    pub fn new(state_folder: Option<&Path>) -> Self {
        Self { state: state_folder.map(|folder| folder.join("uploads")), scratch: OnceCell::new() }
    }

    fn folder(&self) -> Result<PathBuf> {
        match (&self.state, self.scratch.get()) {
            (Some(folder), _) => Ok(folder.clone()),
            (None, Some(scratch)) => Ok(scratch.path().to_owned()),
            (None, None) => {
                let scratch = tempfile::tempdir().context(NO_SCRATCH)?;
                Ok(self.scratch.get_or_init(|| scratch).path().to_owned())
            }
        }
    }

    /// A new folder in it, for a run that keeps no cursor.
    fn subfolder(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.folder()?).context(NO_SCRATCH)?.keep())
    }
}

impl OutputArgs {
    /// Refuses what is wrong whatever the source holds.
    pub fn check(&self) -> Result<()> {
        if self.write_parquet && given(&self.parquet_output) == Some("-") {
            fault!(Usage, "Parquet cannot go to standard output: give --parquet-output a folder or a URL");
        }
        if given(&self.parquet_output).is_some() && !self.write_parquet {
            tracing::warn!("no Parquet is written: --parquet-output needs --write-parquet");
        }
        extra_fields(&self.extra_fields).map(drop)
    }

    /// stellar-etl's files, one for each table and batch.
    pub fn etl(&self, default_folder: &str, access: &Access, staging: &Staging) -> Result<Outputs> {
        self.etl_with(|given, extension| {
            self.cloud.destination(given.unwrap_or(default_folder), Naming::Ranges(extension), access, staging)
        })
    }

    /// The same rows in one file for each output, which names it. `stem` leads the default names.
    pub fn single_file(&self, stem: &str, access: &Access, staging: &Staging) -> Result<Outputs> {
        let json = given(&self.output).map_or_else(|| format!("{stem}.txt"), str::to_owned);
        let parquet = given(&self.parquet_output).map_or_else(|| format!("{stem}.parquet"), str::to_owned);
        if self.write_parquet && resolved(&json) == resolved(&parquet) {
            fault!(Usage, "--output and --parquet-output name the same file");
        }
        self.etl_with(|_, extension| {
            let path = if extension == "txt" { &json } else { &parquet };
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            if matches!(name, "" | "." | "..") || folder.ends_with("://") {
                fault!(Usage, "with --single-file an output names a file, and {path} is a folder");
            }
            let folder = if folder.is_empty() { "." } else { folder };
            self.cloud.destination(folder, Naming::Single(name.to_owned()), access, staging)
        })
    }

    /// The files of `export_parquet`, for a command that also has stellar-etl's flags.
    pub fn exact(&self, default_folder: &str, access: &Access, staging: &Staging) -> Result<Outputs> {
        if self.write_parquet || given(&self.parquet_output).is_some() || !self.extra_fields.is_empty() {
            fault!(
                Usage,
                "exact Parquet goes to --output, and takes no --write-parquet, --parquet-output or --extra-fields"
            );
        }
        self.cloud.exact(given(&self.output).unwrap_or(default_folder), access, staging)
    }

    /// The first output that is taken for a folder although it ends like a file's name.
    pub fn file_like(&self) -> Option<&str> {
        let is_file_like = |text: &&str| {
            let extension = text.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
            matches!(extension.as_deref(), Some("txt" | "json" | "jsonl" | "ndjson" | "parquet"))
        };
        given(&self.output)
            .into_iter()
            .chain(given(&self.parquet_output).filter(|_| self.write_parquet))
            .find(is_file_like)
    }

    fn etl_with(&self, destination: impl Fn(Option<&str>, &'static str) -> Result<Destination>) -> Result<Outputs> {
        let output = given(&self.output);
        let json = (output != Some("-")).then(|| destination(output, "txt")).transpose()?;
        let parquet = self.write_parquet.then(|| destination(given(&self.parquet_output), "parquet")).transpose()?;
        Ok(Outputs::etl(json, parquet, extra_fields(&self.extra_fields)?, !self.strict_export))
    }
}

/// A file's path, spelt one way.
fn resolved(text: &str) -> PathBuf {
    let path = std::path::absolute(text).unwrap_or_else(|_| text.into());
    let through_links = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    through_links().unwrap_or(path)
}

fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|text| !text.is_empty())
}

impl CloudArgs {
    /// The files of `export_parquet`, under `output`.
    pub fn exact(&self, output: &str, access: &Access, staging: &Staging) -> Result<Outputs> {
        self.by_table(output, access, staging).map(Outputs::exact)
    }

    pub fn by_table(&self, output: &str, access: &Access, staging: &Staging) -> Result<Destination> {
        if output == "-" {
            fault!(Usage, "Parquet cannot go to standard output: give --output a folder or a URL");
        }
        self.destination(output, Naming::ByTable, access, staging)
    }

    fn destination(&self, text: &str, naming: Naming, access: &Access, staging: &Staging) -> Result<Destination> {
        let (folder, bucket) = match (Location::parse(text)?, given(&self.cloud_provider)) {
            (Location::Http { .. }, _) => {
                fault!(Usage, "files cannot be written over HTTP: give a folder, gs:// or s3://")
            }
            (Location::Folder(folder), None) => return Destination::in_folder(&folder, naming),
            (Location::Folder(folder), Some(provider)) => {
                let scheme = match provider {
                    "gcp" => "gs",
                    "aws" => "s3",
                    other => fault!(Usage, "--cloud-provider is gcp or aws, not {other}"),
                };
                let Some(bucket) = given(&self.cloud_storage_bucket) else {
                    fault!(Usage, "--cloud-provider needs a bucket"; "give --cloud-storage-bucket");
                };
                let bucket = Location::parse(&format!("{scheme}://{}/{}", bucket.trim(), object_prefix(&folder)))?;
                (folder, bucket)
            }
            // Two single files may have one name in different places, so each is made in a folder of its own.
            (bucket, _) if matches!(naming, Naming::Single(_)) => (staging.subfolder()?, bucket),
            (bucket, _) => (staging.folder()?, bucket),
        };
        let credentials = given(&self.cloud_credentials);
        // `--anonymous` is about the lake. It holds for uploads only if there is nothing to sign them with.
        let anonymous = access.anonymous && credentials.is_none() && !has_keys_for(&bucket);
        let access = Access { anonymous, requester_pays: false, billing_project: None, ..access.clone() };
        Destination::in_bucket(Objects::open_for_uploads(bucket, &access, credentials)?, &folder, naming)
    }
}

fn has_keys_for(bucket: &Location) -> bool {
    let variables = match bucket {
        Location::S3 { .. } => [
            "AWS_ACCESS_KEY_ID",
            "AWS_WEB_IDENTITY_TOKEN_FILE",
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        ],
        _ => [
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_SERVICE_ACCOUNT",
            "GOOGLE_SERVICE_ACCOUNT_KEY",
            "GOOGLE_BEARER_TOKEN",
        ],
    };
    variables.iter().any(|name| std::env::var_os(name).is_some())
}

fn object_prefix(folder: &Path) -> String {
    let names = folder.components().filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| format!("{}/", name.as_os_str().to_string_lossy())).collect()
}

/// An argument with one `=` is one pair, commas and all. One with more is a CSV record of pairs.
fn extra_fields(arguments: &[String]) -> Result<ExtraFields> {
    let mut pairs = Vec::new();
    for argument in arguments {
        if argument.matches('=').count() <= 1 {
            pairs.push(argument.trim_matches('"').to_owned());
            continue;
        }
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(argument.as_bytes()).records() {
            pairs.extend(
                record.map_err(|error| Fault::usage(format!("--extra-fields: {error}")))?.iter().map(str::to_owned),
            );
        }
    }
    Ok(values::pairs("--extra-fields", &pairs)?.into_iter().collect())
}
