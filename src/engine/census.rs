//! Finds the contracts that already run a followed Wasm: in an archive's checkpoint, and in the ledgers since.
//!
//! Unlike the other jobs it comes before the next ledger, whose rows would otherwise lack those contracts.

use std::sync::Arc;

use anyhow::Result;
use stellar_xdr as xdr;

use super::workers::Reader;
use crate::contracts::code::{Node, Pointer};
use crate::format::Encoder;
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;
use crate::source::FIRST_LEDGER;
use crate::source::archive::{Archive, Scan, proven_header};
use crate::state::{Code, Links};
use crate::watch::{Subject, Watchlist};

/// No archive has a checkpoint before this ledger's.
pub(super) const FIRST_CHECKPOINT: u32 = 63;

/// The pointers that hold at one time, but for those to a Wasm that is not followed.
struct Census<'c> {
    code: &'c Code,
    pointers: foldhash::HashMap<Node, Node>,
}

impl<'c> Census<'c> {
    fn empty(code: &'c Code) -> Self {
        Self { code, pointers: Default::default() }
    }

    /// As of the checkpoint of `header`. A contract that is archived counts, since it can be restored.
    fn of_checkpoint(
        archive: &dyn Archive,
        header: &xdr::LedgerHeader,
        code: &'c Code,
        stop: &Shutdown,
    ) -> Result<Self> {
        let mut census = Self::empty(code);
        let mut task = Task::new("finding contracts by their code");
        let scan = Scan { types: vec![xdr::LedgerEntryType::ContractData], archived: true, ..Scan::default() };
        for chunk in archive.entries(header, &scan, stop)? {
            let chunk = chunk?;
            census.take(chunk.archived.iter().chain(&chunk.live).filter_map(|entry| Pointer::of(&entry.data)));
            task.reached(chunk.done, format_args!("checkpoint {}", header.ledger_seq));
        }
        Ok(census)
    }

    fn take(&mut self, pointers: impl IntoIterator<Item = Pointer>) {
        for Pointer { from, to } in pointers {
            match to {
                Node::Wasm(hash) if !self.code.contains(&hash) => self.pointers.remove(&from),
                _ => self.pointers.insert(from, to),
            };
        }
    }

    fn pointers(self) -> Vec<Pointer> {
        self.pointers.into_iter().map(|(from, to)| Pointer { from, to }).collect()
    }
}

/// The pointers that hold before the ledger `next`. `None` if the source does not lead there from a checkpoint.
pub(super) fn take(
    reader: &Reader,
    archive: &dyn Archive,
    terms: Encoder,
    next: u32,
    stop: &Shutdown,
) -> Result<Option<Vec<Pointer>>> {
    let checkpoint = archive.newest(0..=next - 1, stop)?;
    let first = checkpoint.map_or(FIRST_LEDGER, |at| at + 1);
    if (checkpoint.is_none() && next > FIRST_CHECKPOINT + 1)
        || (first < next && !stop.block_on(reader.source.has(first))?)
    {
        return Ok(None);
    }
    let code = terms.code().copied().collect();
    let mut census = match checkpoint {
        Some(at) => Census::of_checkpoint(archive, &proven_header(&*reader.source, archive, at, stop)?.1, &code, stop)?,
        None => Census::empty(&code),
    };
    reader.derive(first..=next - 1, &Encoder { tables: Vec::new(), ..terms }, stop, |ledger| {
        census.take(ledger.pointers.iter().copied());
        Ok(())
    })?;
    Ok(Some(census.pointers()))
}

/// `list` with the contracts that run one of its Wasms at the checkpoint of `header`.
pub fn widened(
    list: Arc<Watchlist>,
    archive: &dyn Archive,
    header: &xdr::LedgerHeader,
    stop: &Shutdown,
) -> Result<Arc<Watchlist>> {
    let code = Code::from_iter(list.code().copied());
    if code.is_empty() {
        return Ok(list);
    }
    let links =
        Links::default().after(0, &Census::of_checkpoint(archive, header, &code, stop)?.pointers(), &code, true);
    let found = links.found_by(0).map(|(contract, _)| Subject::Contract(contract));
    Ok(Arc::new(Watchlist::new(list.network(), list.subjects().iter().cloned().chain(found))))
}
