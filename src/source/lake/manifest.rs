//! What a lake says about itself, or else what its names show.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::layout::{FileRange, Layout};
use crate::ledger::Network;
use crate::objects::{Location, Objects};
use crate::source::FIRST_LEDGER;

/// Galexie's folders may sit this far below a root that is too high.
const SEARCH_DEPTH: usize = 4;
const SEARCH_FOLDERS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub network: Option<Network>,
    pub layout: Layout,
}

impl Manifest {
    pub const KEY: &str = ".config.json";

    /// `None` for a local folder with nothing in it yet.
    pub(super) async fn find(objects: &Objects) -> Result<Option<Self>> {
        if let Some(manifest) = Self::read(objects).await? {
            return Ok(Some(manifest));
        }
        let Some(page) = objects.list("", None).await? else { return Ok(Some(Self::default())) };
        // A lake that is being begun may have got its manifest, and its first files, since the look above.
        if page.files.iter().any(|name| name == Self::KEY)
            && let Some(manifest) = Self::read(objects).await?
        {
            return Ok(Some(manifest));
        }
        if let Some(batch) = page.files.iter().filter_map(|name| FileRange::of_file(name)).max() {
            return Ok(Some(Self::inferred(batch, None)));
        }
        for (name, partition) in page.folders.iter().filter_map(|name| Some((name, FileRange::of_folder(name)?))) {
            let files = objects.list(&format!("{name}/"), None).await?.unwrap_or_default().files;
            if let Some(batch) = files.iter().filter_map(|name| FileRange::of_file(name)).max() {
                return Ok(Some(Self::inferred(batch, Some(partition))));
            }
        }
        let is_stray =
            |name: &String| !name.starts_with('.') && name != "lost+found" && FileRange::of_folder(name).is_none();
        if matches!(objects.location(), Location::Folder(_)) && !page.folders.iter().chain(&page.files).any(is_stray) {
            return Ok(None);
        }
        let root = objects.location();
        let below = lakes_below(objects).await?;
        ensure!(
            below.is_empty(),
            "{root} is not a lake, but has some below it; give one as --source: {}",
            below.join(", ")
        );
        bail!("{root} is not a lake: it has neither a {} nor files of ledgers; check --source", Self::KEY)
    }

    async fn read(objects: &Objects) -> Result<Option<Self>> {
        let manifest = objects.get(Self::KEY).await?.map(|bytes| Self::parse(&bytes)).transpose();
        manifest.with_context(|| format!("cannot read {}", objects.describe(Self::KEY)))
    }

    fn inferred(batch: FileRange, partition: Option<FileRange>) -> Self {
        let from_two = batch.first == FIRST_LEDGER && batch.len() > 2;
        let size = batch.len() + if from_two { u64::from(FIRST_LEDGER) } else { 0 };
        let batches = partition.map_or(1, |partition| (partition.len() / size).max(1));
        let [ledgers_per_batch, batches_per_partition] =
            [size, batches].map(|count| count.try_into().unwrap_or(u32::MAX));
        Self { network: None, layout: Layout { ledgers_per_batch, batches_per_partition } }
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let fields: serde_json::Map<String, Value> = serde_json::from_str(&text).context("it is not a JSON object")?;
        let field = |name: &str| fields.get(name).filter(|value| !value.is_null());
        let text = |name| {
            field(name).map(|value| value.as_str().with_context(|| format!("{name} is {value}, not text"))).transpose()
        };
        let count = |name, default| match field(name) {
            None => Ok(default),
            Some(value) => (value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()))
                .filter(|count| count.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(count))
                .map(|count| count as u32)
                .with_context(|| format!("{name} is {value}, not a whole number above 0")),
        };
        if let Some(compression) = text("compression")? {
            let known = ["zstd", "zst", ""].iter().any(|name| compression.trim().eq_ignore_ascii_case(name));
            ensure!(known, "its files are compressed with {compression:?}, and only zstd can be read");
        }
        let defaults = Layout::default();
        Ok(Self {
            network: text("networkPassphrase")?.filter(|passphrase| !passphrase.is_empty()).map(Network::new),
            layout: Layout {
                ledgers_per_batch: count("ledgersPerBatch", defaults.ledgers_per_batch)?,
                batches_per_partition: count("batchesPerPartition", defaults.batches_per_partition)?,
            },
        })
    }

    pub fn to_json(&self) -> String {
        let manifest = json!({
            "networkPassphrase": self.network.as_ref().map(Network::passphrase),
            "version": "1.0",
            "compression": "zstd",
            "ledgersPerBatch": self.layout.ledgers_per_batch,
            "batchesPerPartition": self.layout.batches_per_partition,
        });
        format!("{manifest}\n")
    }
}

async fn lakes_below(objects: &Objects) -> Result<Vec<String>> {
    let mut lakes = Vec::new();
    let mut queue = std::collections::VecDeque::from([String::new()]);
    for _ in 0..SEARCH_FOLDERS {
        let Some(folder) = queue.pop_front() else { break };
        // A folder that cannot be read is no reason to hide the others.
        let page = objects.list(&folder, None).await.ok().flatten().unwrap_or_default();
        let has_files = page.files.iter().any(|name| name == Manifest::KEY || FileRange::of_file(name).is_some());
        if has_files || page.folders.iter().any(|name| FileRange::of_folder(name).is_some()) {
            lakes.extend(folder.strip_suffix('/').map(|folder| objects.describe(folder)));
        } else if folder.matches('/').count() < SEARCH_DEPTH {
            queue.extend(page.folders.iter().map(|name| format!("{folder}{name}/")));
        }
    }
    lakes.sort();
    Ok(lakes)
}
