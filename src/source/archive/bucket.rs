//! A bucket: a file of entries and tombstones in the order of their keys.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use stellar_xdr::{self as xdr, LedgerEntryType, LedgerKey, Limited, ReadXdr, ScVal};

use super::list::{BucketHash, List};
use super::records::{self, Records, damaged};
use crate::ledger::{MAX_PROTOCOL, Whole};
use crate::shutdown::Shutdown;
use crate::tables::DeployedAssets;

const TYPES: usize = LedgerEntryType::VARIANTS.len();
/// A list of tiny contract values decodes to some 25 times its XDR, and keys are decoded before their bucket's hash is
/// known. So these two have limits far below a record's, and far above what any network allows.
const MAX_KEY_BYTES: usize = 64 << 10;
const MAX_CONTRACT_DATA_BYTES: usize = 1 << 20;

/// A bucket that matches its hash and is in order. It holds its file open, so nobody can take that away.
#[derive(Debug)]
pub struct Bucket {
    name: String,
    file: Arc<File>,
    size: u64,
    /// Where each type's records start in the inflated file, and where the last ones end.
    starts: [u64; TYPES + 1],
    pub deployed: DeployedAssets,
}

/// What a record says, as far as the merge needs it.
pub struct Head {
    pub key: LedgerKey,
    pub is_tombstone: bool,
}

impl Bucket {
    /// Reads all of `file`, and tells `progress` how far it is. `name` is for messages.
    pub fn check(
        file: File,
        name: String,
        (hash, list): (BucketHash, List),
        mut progress: impl FnMut(u64),
        shutdown: &Shutdown,
    ) -> Result<Self> {
        let size = file.metadata().with_context(|| format!("cannot read {name}"))?.len();
        let mut bucket =
            Self { name, file: Arc::new(file), size, starts: [0; TYPES + 1], deployed: DeployedAssets::default() };
        let input = Watched(bucket.input(), |input: &FileReader| progress(input.offset));
        let mut records = Records::new(input, size).hashing();
        let mut order = Order::default();
        // A flaw is reported after the hash, which tells an altered file from one that was written wrongly.
        let mut flaw = None;
        let mut offset = 0;
        for count in 0u64.. {
            if count % 1024 == 0 {
                shutdown.check()?;
            }
            if !records.advance().map_err(|why| damaged(&bucket.name, why))? {
                break;
            }
            if flaw.is_none() {
                flaw = order.take(records.current(), offset, list).err();
            }
            offset = records.offset();
        }
        if records.hash() != Some(hash.0) {
            return Err(damaged(&bucket.name, "it does not match the hash that names it, so it was cut or altered"));
        }
        if let Some(why) = flaw {
            return Err(damaged(&bucket.name, why));
        }
        order.starts.resize(TYPES + 1, offset);
        bucket.starts.copy_from_slice(&order.starts);
        bucket.deployed = order.deployed;
        Ok(bucket)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the records of one type are in the inflated file.
    pub fn range(&self, of: LedgerEntryType) -> Range<u64> {
        self.starts[of as usize]..self.starts[of as usize + 1]
    }

    pub fn records(&self) -> Records<FileReader> {
        Records::new(self.input(), self.size)
    }

    fn input(&self) -> FileReader {
        FileReader { file: self.file.clone(), offset: 0 }
    }
}

/// Checks that keys ascend, and notes where each type starts and which assets' contracts there are.
#[derive(Default)]
struct Order {
    last: Option<LedgerKey>,
    starts: Vec<u64>,
    deployed: DeployedAssets,
}

impl Order {
    fn take(&mut self, record: &[u8], offset: u64, list: List) -> Result<()> {
        let Some(Head { key, is_tombstone }) = head(record, list)? else {
            ensure!(offset == 0, "its metadata is not its first record");
            let protocol = records::decode::<xdr::BucketMetadata>(&record[4..])?.ledger_version;
            ensure!(
                protocol <= MAX_PROTOCOL,
                "it is of protocol {protocol}, and this release reads up to protocol {MAX_PROTOCOL}: upgrade ledgertap"
            );
            return Ok(());
        };
        ensure!(self.last.as_ref().is_none_or(|last| *last < key), "its keys are out of order at byte {offset}");
        ensure!(
            key.discriminant() != LedgerEntryType::ContractData || record.len() <= MAX_CONTRACT_DATA_BYTES,
            "a contract's entry has {} bytes, and the limit is {} MiB",
            record.len(),
            MAX_CONTRACT_DATA_BYTES >> 20
        );
        if !is_tombstone
            && matches!(&key, LedgerKey::ContractData(data) if data.key == ScVal::LedgerKeyContractInstance)
        {
            self.deployed.note(&entry(record)?);
        }
        self.starts.resize(key.discriminant() as usize + 1, offset);
        self.last = Some(key);
        Ok(())
    }
}

/// A record's key, without decoding the rest of its entry. The metadata has none.
pub fn head(record: &[u8], list: List) -> Result<Option<Head>> {
    let input = &mut Whole::limited(&record[..record.len().min(MAX_KEY_BYTES)]);
    let tag = i32::read_xdr(input).map_err(records::explain)?;
    let (key, is_tombstone) = match (tag, list) {
        (-1, _) => return Ok(None),
        (0, _) | (2, List::Live) => (key_of_entry(input), false),
        (1, _) => (LedgerKey::read_xdr(input), true),
        _ => bail!("a record is of the unknown kind {tag}"),
    };
    match key {
        Ok(key) => Ok(Some(Head { key, is_tombstone })),
        Err(xdr::Error::LengthLimitExceeded) if record.len() > MAX_KEY_BYTES => {
            bail!("a record's key is longer than the limit of {} KiB", MAX_KEY_BYTES >> 10)
        }
        Err(error) => Err(records::explain(error)),
    }
}

/// The entry in a record that is no tombstone.
pub fn entry(record: &[u8]) -> Result<xdr::LedgerEntry> {
    records::decode(&record[4..])
}

/// Every entry starts with the fields of its key, two of them after an extension.
fn key_of_entry(input: &mut Limited<Whole>) -> Result<LedgerKey, xdr::Error> {
    let _last_modified = u32::read_xdr(input)?;
    Ok(match LedgerEntryType::read_xdr(input)? {
        LedgerEntryType::Account => LedgerKey::Account(ReadXdr::read_xdr(input)?),
        LedgerEntryType::Trustline => LedgerKey::Trustline(ReadXdr::read_xdr(input)?),
        LedgerEntryType::Offer => LedgerKey::Offer(ReadXdr::read_xdr(input)?),
        LedgerEntryType::Data => LedgerKey::Data(ReadXdr::read_xdr(input)?),
        LedgerEntryType::ClaimableBalance => LedgerKey::ClaimableBalance(ReadXdr::read_xdr(input)?),
        LedgerEntryType::LiquidityPool => LedgerKey::LiquidityPool(ReadXdr::read_xdr(input)?),
        LedgerEntryType::ContractData => {
            xdr::ExtensionPoint::read_xdr(input)?;
            LedgerKey::ContractData(ReadXdr::read_xdr(input)?)
        }
        LedgerEntryType::ContractCode => {
            xdr::ContractCodeEntryExt::read_xdr(input)?;
            LedgerKey::ContractCode(ReadXdr::read_xdr(input)?)
        }
        LedgerEntryType::ConfigSetting => LedgerKey::ConfigSetting(ReadXdr::read_xdr(input)?),
        LedgerEntryType::Ttl => LedgerKey::Ttl(ReadXdr::read_xdr(input)?),
    })
}

/// One of several readers of an open file.
pub struct FileReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// A reader, and what to call after each read.
struct Watched<F>(FileReader, F);

impl<F: FnMut(&FileReader)> Read for Watched<F> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1(&self.0))
    }
}
