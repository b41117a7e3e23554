//! `export_snapshot`: the entries at an archive's checkpoint, as files.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stellar_xdr as xdr;

use crate::engine::{census, pool};
use crate::error::fault;
use crate::format::{Encoder, Records};
use crate::ledger::{Network, Position};
use crate::observe::progress::Task;
use crate::schema::Form;
use crate::shutdown::Shutdown;
use crate::sink::files::{Batch, Content, Intent, Ledgers, Outputs, Provenance};
use crate::source::Source;
use crate::source::archive::{self, Archive, Chunk, HistoryArchive};
use crate::tables::TableId;
use crate::watch::{Subject, Watchlist};

/// Encoded rows that may wait for the files.
const BUDGET_BYTES: usize = 32 << 20;
/// The first protocol with contracts.
const SOROBAN: u32 = 20;

/// A checkpoint with the header that its entries must match.
pub struct Chosen {
    pub network: Network,
    position: Position,
    pub header: xdr::LedgerHeader,
}

/// Finds the checkpoint `asked`, or else the newest that the archive and the source have.
///
/// Without a source the archive's own header is taken, and without a `network` the one that the archive names. If
/// it names none, `tables` must have no value that depends on it.
pub fn choose(
    archive: &HistoryArchive,
    source: Option<&dyn Source>,
    network: Option<Network>,
    asked: Option<u32>,
    tables: &[TableId],
    shutdown: &Shutdown,
) -> Result<Chosen> {
    let up_to = match (asked, source) {
        (None, Some(source)) => shutdown.block_on(source.newest(None))?,
        _ => asked,
    };
    let newest = archive.newest(0..=up_to.unwrap_or(u32::MAX), shutdown)?;
    let nearest = newest.map(|newest| format!("; the newest before it is {newest}")).unwrap_or_default();
    let checkpoint = match (asked, newest) {
        (_, Some(newest)) if asked.is_none_or(|asked| asked == newest) => newest,
        (Some(asked), _) if !archive::may_be_checkpoint(asked) => {
            fault!(Usage, "ledger {asked} is no checkpoint: those are 63, 127 and so on{nearest}")
        }
        (Some(asked), _) => bail!("the archive has no checkpoint {asked}{nearest}"),
        (None, _) => match up_to {
            Some(last) => bail!("the archive has no checkpoint up to ledger {last}, the newest of the source"),
            None => bail!("the archive has no checkpoint yet"),
        },
    };
    let (position, header) = match source {
        Some(source) => archive::proven_header(source, archive, checkpoint, shutdown)?,
        None => {
            let entry = archive.header(checkpoint, shutdown)?;
            (Position::of(&entry)?, entry.header)
        }
    };
    let network = network.map_or_else(|| archive.network_at(checkpoint, shutdown), |network| Ok(Some(network)))?;
    // Before Soroban, only the derived tables have rows with a contract's id: that of an asset.
    let has_contract_ids = |table: &&TableId| {
        table.schema().has_column("contract_id") && (header.ledger_version >= SOROBAN || !table.is_in(Form::Files))
    };
    let network = match (network, tables.iter().find(has_contract_ids)) {
        (Some(network), _) => network,
        (None, Some(table)) => fault!(
            Usage, "the archive names no network, and the rows of {table} depend on it";
            "give --source, --testnet, --futurenet or --network-passphrase. Pubnet's is {:?}", Network::pubnet().passphrase()
        ),
        (None, None) => {
            tracing::warn!("the archive names no network. These rows are the same on any, and are filed as pubnet's");
            Network::pubnet()
        }
    };
    Ok(Chosen { network, position, header })
}

/// Writes one file for each of the encoder's tables and each output. None has its name before all are whole.
pub fn export(
    archive: &dyn Archive,
    Chosen { network, position, header }: Chosen,
    mut encoder: Encoder,
    outputs: &mut Outputs,
    threads: Option<usize>,
    shutdown: &Shutdown,
) -> Result<()> {
    let checkpoint = position.sequence;
    tracing::info!("exporting the entries of {} at checkpoint {checkpoint}", network.name());
    outputs.prepare(Intent {
        content: Content::Snapshot,
        ledgers: Ledgers::only(checkpoint),
        batch_size: 1,
        tables: &encoder.tables,
        provenance: &Provenance::new(&network, encoder.watchlist.as_deref()),
        is_resumed: false,
        decoder: None,
        brings_state: false,
    })?;
    let stop = shutdown.child();
    if let Some(list) = encoder.watchlist.take() {
        let followed = outputs.followed_before(checkpoint + 1).filter(|&(_, wasm)| list.lists(&Subject::Code(wasm)));
        let subjects = list.subjects().iter().cloned().chain(followed.map(|(id, _)| Subject::Contract(id)));
        encoder.watchlist =
            Some(census::widened(Arc::new(Watchlist::new(&network, subjects)), archive, &header, &stop)?);
    }
    let chunks = archive::entries_for(archive, &header, &encoder, None, &stop)?;
    let mut batch = Batch::open(outputs, Content::Snapshot, checkpoint, &encoder.tables)?;
    let worker = |chunk: Chunk| {
        let mut records = Records::default();
        encoder.encode_entries(&chunk.snapshot(&network, position), &mut records)?;
        let bytes = records.capacity();
        Ok(((records, chunk.done), bytes))
    };
    let workers = std::iter::repeat_n(worker, threads.unwrap_or_else(pool::default_threads));
    let rows = pool::scoped(chunks, workers, BUDGET_BYTES, &stop, |results| {
        let mut task = Task::new("exporting the snapshot");
        let mut rows = 0;
        for encoded in results {
            let (records, done) = encoded.with_context(|| format!("cannot export checkpoint {checkpoint}"))?;
            records.skipped.iter().for_each(|why| tracing::warn!("skipped (--strict-export=false): {why}"));
            batch.write(&records)?;
            rows += records.tables().map(|table| u64::from(table.rows())).sum::<u64>();
            task.reached(done, format_args!("{rows} rows"));
        }
        Ok(rows)
    })?;
    batch.publish(outputs, checkpoint)?;
    tracing::info!("exported {rows} rows of checkpoint {checkpoint}");
    archive.clear()
}
