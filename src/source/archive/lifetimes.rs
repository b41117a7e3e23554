//! Matches an archive's lifetimes to their entries. Each has only the hash of its entry's key, and follows all entries.

use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::LedgerEntryType::{ContractCode, ContractData};

use super::{Archive, Chunk, Chunks, Scan};
use crate::format::Encoder;
use crate::ledger::hash_xdr;
use crate::shutdown::Shutdown;
use crate::watch::Watchlist;

/// The keys of the entries whose lifetimes a watchlist keeps, by their hashes.
#[derive(Default)]
struct Keys(foldhash::HashMap<[u8; 32], xdr::LedgerKey>);

impl Keys {
    fn take(&mut self, chunk: &mut Chunk, list: &Watchlist) {
        for entry in &chunk.live {
            match &entry.data {
                xdr::LedgerEntryData::Ttl(ttl) => chunk.lifetime_keys.extend(self.0.remove(&ttl.key_hash.0)),
                _ if list.keeps_entry(entry) => {
                    let key = Some(entry.to_key()).filter(|key| list.keeps_lifetime_of(key));
                    self.0.extend(key.map(|key| (hash_xdr(&key), key)));
                }
                _ => {}
            }
        }
    }
}

/// The entries that the rows of `encoder` come from, `after` a [`Chunk::last_key`]. Where its watchlist is to choose among
/// lifetimes, each chunk has their entries' keys.
pub fn entries_for(
    archive: &dyn Archive,
    header: &xdr::LedgerHeader,
    encoder: &Encoder,
    after: Option<String>,
    shutdown: &Shutdown,
) -> Result<Chunks> {
    let mut scan = Scan { after, ..Scan::for_tables(&encoder.tables) };
    let Some(list) = encoder.watchlist.clone().filter(|_| encoder.tables.iter().any(|table| table.has_lifetimes()))
    else {
        return archive.entries(header, &scan, shutdown);
    };
    let types = vec![ContractData, ContractCode];
    scan.types.extend(&types);
    let mut keys = Keys::default();
    if scan.after.is_some() {
        for chunk in archive.entries(header, &Scan { types, ..Scan::default() }, shutdown)? {
            keys.take(&mut chunk?, &list);
        }
    }
    Ok(Box::new(archive.entries(header, &scan, shutdown)?.map(move |chunk| {
        let mut chunk = chunk?;
        keys.take(&mut chunk, &list);
        Ok(chunk)
    })))
}
