//! The names in a folder.

use anyhow::{Context, Result};
use object_store::list::PaginatedListOptions;
use object_store::path::Path;

use super::{Location, Objects, explain, status_is_among};
use crate::error::{Cause, Fault, Service, unless_missing};
use crate::observe::metrics::METRICS;

/// One page of a folder's names, in the store's order.
#[derive(Debug, Default)]
pub struct Page {
    pub folders: Vec<String>,
    pub files: Vec<String>,
    pub next: Option<String>,
}

impl Objects {
    /// Whether folders can be listed. Asks the store once.
    pub async fn can_list(&self) -> Result<bool> {
        let ask = || async {
            let Some(pages) = &self.0.pages else { return Ok(matches!(self.0.location, Location::Folder(_))) };
            let options = PaginatedListOptions { delimiter: Some("/".into()), max_keys: Some(1), ..Default::default() };
            match pages.list_paginated(Some(&self.0.prefix), options).await {
                Ok(_) => Ok(true),
                Err(error) if status_is_among(&error, &[401, 403, 405, 501]) => Ok(false),
                Err(error) => Err(Fault::new(Cause::Down(Service::Source), explain(&error.into())).into()),
            }
        };
        self.0.can_list.get_or_try_init(ask).await.copied()
    }

    /// A page of the names in `folder`, which is empty or ends with a slash. `None` if the store cannot list.
    pub async fn list(&self, folder: &str, page_token: Option<String>) -> Result<Option<Page>> {
        if !self.retrying(folder, || self.can_list()).await? {
            return Ok(None);
        }
        let Some(pages) = &self.0.pages else { return self.list_folder(folder).map(Some) };
        let prefix = format!("{}{folder}", self.0.prefix);
        let options = PaginatedListOptions { delimiter: Some("/".into()), page_token, ..Default::default() };
        let page =
            self.retrying(folder, || async { Ok(pages.list_paginated(Some(&prefix), options.clone()).await?) }).await?;
        METRICS.count_request("listed");
        let name = |path: &Path| path.filename().map(str::to_owned);
        Ok(Some(Page {
            folders: page.result.common_prefixes.iter().filter_map(name).collect(),
            files: page.result.objects.iter().filter_map(|object| name(&object.location)).collect(),
            next: page.page_token,
        }))
    }

    /// Like [`list`](Self::list), with the names of every page.
    pub async fn list_all(&self, folder: &str) -> Result<Option<Page>> {
        let mut all = Page::default();
        loop {
            let Some(page) = self.list(folder, all.next.take()).await? else { return Ok(None) };
            all.folders.extend(page.folders);
            all.files.extend(page.files);
            all.next = page.next;
            if all.next.is_none() {
                return Ok(Some(all));
            }
        }
    }

    /// object_store would ask for each file's metadata, and fail on one odd name. As in a bucket, a folder that is not
    /// there has no names: it may be a volume that is being mounted again, or a partition that was just pruned.
    fn list_folder(&self, folder: &str) -> Result<Page> {
        let Location::Folder(root) = &self.0.location else { return Ok(Page::default()) };
        let mut page = Page::default();
        let cannot_list = || format!("cannot list {}", self.describe(folder));
        let entries = unless_missing(std::fs::read_dir(root.join(folder))).with_context(cannot_list)?;
        for entry in entries.into_iter().flatten() {
            let entry = entry.with_context(cannot_list)?;
            let is_folder =
                entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
            let names = if is_folder { &mut page.folders } else { &mut page.files };
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
        Ok(page)
    }
}
