//! Which cursor an export keeps, and whether that is about the run's outputs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::run::Export;
use crate::cli::settings;
use crate::cli::stream::STATE_DIR;
use crate::engine::{Range, StartLedger};
use crate::error::fault;
use crate::ledger::Network;
use crate::sink::files::{self, Cut, Outputs};
use crate::state::{Checkpoint, IfDamaged, Local, Locked, State};
use crate::tables::TableId;
use crate::watch::Watchlist;

/// The export that a cursor is looked for.
pub struct Wanted<'a> {
    /// The command's name, with a shard's ending.
    pub name: &'a str,
    pub export: &'a Export,
    pub range: &'a Range,
    pub network: &'a Network,
    /// None if all goes to standard output.
    pub places: &'a [String],
    pub watch: &'a [PathBuf],
}

impl Wanted<'_> {
    /// A name that no other export on the machine has. An output's label keeps networks and filters apart, and standard
    /// output has none.
    fn own_name(&self) -> String {
        let tables = &self.export.tables;
        let mut words = self.places.to_vec();
        words.push(TableId::list(&tables.among(&[])));
        words.extend(tables.groups.iter().map(|group| format!("{group:?}")));
        if self.places.is_empty() {
            words.push(self.network.passphrase().to_owned());
            words.extend(self.watch.iter().map(|value| value.display().to_string()));
        }
        format!("{}-{}", self.name, const_hex::encode(&Sha256::digest(words.join("\n"))[..6]))
    }

    /// Whether the cursor in `folder`, which goes by the command's name alone, may be this export's.
    fn may_own(&self, folder: &Path) -> Result<bool> {
        let fits = |state: &State| Ok(files::places_of(state)?.is_none_or(|places| places == self.places));
        Local::Closed(folder.to_owned())
            .read(fits)
            .or_else(|error| if error.is::<Locked>() { Ok(false) } else { Err(error) })
    }
}

pub struct Cursor {
    state: Arc<State>,
    /// As the run found it.
    checkpoint: Option<Checkpoint>,
    /// Whether it is named for its outputs, and so of no use without them.
    is_outputs_own: bool,
}

impl Cursor {
    /// Opens the cursor that the run keeps, if it keeps one.
    pub fn find(state_dir: Option<&Path>, wanted: &Wanted) -> Result<Option<Self>> {
        if matches!(wanted.export.cut, Cut::Never { .. }) {
            if state_dir.is_some() {
                tracing::warn!("--single-file keeps no cursor, so --state-dir is not used");
            }
            return Ok(None);
        }
        if let Some(root) = state_dir {
            return Self::open(&root.join(wanted.name), false).map(Some);
        }
        let range = wanted.range;
        // To standard output, a fixed start gives the same rows each time, and skips none.
        let needs_one = range.end.is_none() && (!wanted.places.is_empty() || range.start == Some(StartLedger::Latest));
        let Some(root) = settings::default_state_dir().or(needs_one.then(|| STATE_DIR.into())) else { return Ok(None) };
        let is_outputs_own = !wanted.may_own(&root.join(wanted.name))?;
        let folder = root.join(if is_outputs_own { wanted.own_name() } else { wanted.name.to_owned() });
        let is_used = match range.end {
            Some(end) => State::peek(&folder)?.is_some_and(|cursor| is_midway(&cursor, range, end)),
            None => true,
        };
        is_used.then(|| Self::open(&folder, is_outputs_own)).transpose()
    }

    fn open(folder: &Path, is_outputs_own: bool) -> Result<Self> {
        let state = Arc::new(State::open(folder, IfDamaged::Fail)?);
        Ok(Self { checkpoint: state.checkpoint()?, state, is_outputs_own })
    }

    pub fn folder(&self) -> &Path {
        self.state.folder()
    }

    pub fn local(&self) -> Local {
        Local::Open(self.state.clone())
    }

    /// The first ledger that an earlier run chose.
    pub fn start(&self) -> Option<u32> {
        self.checkpoint.as_ref().map(|checkpoint| checkpoint.start_ledger)
    }

    /// Its checkpoint, if that counts any ledger.
    pub fn begun(&self) -> Option<&Checkpoint> {
        self.checkpoint.as_ref().filter(|checkpoint| checkpoint.ledger.is_some())
    }

    /// The list that it keeps when a run gives none.
    pub fn watchlist(&self, network: &Network) -> Result<Option<Arc<Watchlist>>> {
        if self.checkpoint.as_ref().is_none_or(|checkpoint| checkpoint.watchlist.is_none()) {
            return Ok(None);
        }
        Ok(Some(Arc::new(self.state.spans()?.listed(network))))
    }

    /// Refuses a cursor that would skip ledgers of `range` which `outputs` never got. The outputs' own begins anew.
    pub fn fitted_to(self, outputs: &Outputs, range: &Range) -> Result<Self> {
        let Some(checkpoint) = self.begun() else { return Ok(self) };
        let next = checkpoint.next_ledger();
        let wants_only_more = range.start == Some(StartLedger::Latest) || range.start_number() == Some(next);
        if wants_only_more || self.has_written_to(outputs, checkpoint, range)? {
            return Ok(self);
        }
        let folder = self.folder().to_owned();
        if self.is_outputs_own {
            tracing::info!("the output was deleted, so its cursor in {} begins anew", folder.display());
            drop(self);
            std::fs::remove_dir_all(&folder).with_context(|| format!("cannot delete {}", folder.display()))?;
            return Self::open(&folder, true);
        }
        fault!(
            Mismatch,
            "the cursor in {} counts the ledgers before {next}, which this run's output does not have", folder.display();
            "give another --state-dir to export them again, or --start-ledger {next} to go on without them"
        );
    }

    /// Files may have been taken away to be loaded, and a folder may have been moved.
    fn has_written_to(&self, outputs: &Outputs, checkpoint: &Checkpoint, range: &Range) -> Result<bool> {
        let places = outputs.places();
        let is_same = match files::places_of(&self.state)? {
            Some(theirs) => theirs == places && outputs.exist(true)?,
            None if places.is_empty() || files::has_unnamed_files(&self.state)? => true,
            None => outputs.exist(false)? && range.end.is_none_or(|end| checkpoint.next_ledger() <= end),
        };
        Ok(is_same
            || (!places.is_empty() && outputs.have_ledger(checkpoint.last_ledger(), &checkpoint.table_ids()?)?))
    }

    pub fn warn_if_past(&self, end: Option<u32>) {
        if let Some(last) = self.begun().map(Checkpoint::last_ledger).filter(|&last| end.is_some_and(|end| end <= last))
        {
            tracing::warn!(
                "nothing to export: the cursor in {} is at ledger {last} already. To write the range again, leave out --state-dir",
                self.folder().display()
            );
        }
    }
}

/// Whether `cursor` has written the beginning of `range`, and not yet its `end`.
fn is_midway(cursor: &Checkpoint, range: &Range, end: u32) -> bool {
    let (first, next) = (cursor.start_ledger, cursor.next_ledger());
    let has_begun = match range.start.unwrap_or(range.default_start) {
        StartLedger::Number(start) => (first..next).contains(&start),
        StartLedger::Earliest | StartLedger::Latest => first < next,
    };
    has_begun && next <= end
}
