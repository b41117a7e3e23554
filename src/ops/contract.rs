//! `contract`: finds the code that a contract runs, and what it has been doing.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;
use stellar_xdr::{ContractExecutable, LedgerEntryData as Data, LedgerEntryType};

use super::export_snapshot;
use crate::contracts::code::{self, Reference};
use crate::ledger::{Crew, Ledger, Needs, Network, Scope, Strkey};
use crate::observe::progress::Task;
use crate::shutdown::Shutdown;
use crate::source::archive::{Archive, HistoryArchive, Scan};
use crate::source::{self, Delivery, Inflater, Prefetch, Source};

/// A busy contract has shown its shapes by then.
const MOST_EVENTS: usize = 50_000;

/// What a contract runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    Asset,
    Wasm(xdr::Hash),
}

/// What is known of one contract. Of an entry, the first word counts, so the newest source is asked first.
pub struct Search {
    contract: xdr::ContractId,
    executable: Option<ContractExecutable>,
    references: HashMap<Reference, xdr::Hash>,
    modules: HashMap<xdr::Hash, Vec<u8>>,
    /// The ledgers that were looked through.
    pub ledgers: Option<(u32, u32)>,
    /// Its events there, up to a limit.
    pub events: Vec<xdr::ContractEventV0>,
    /// The functions that operations called.
    pub called: BTreeSet<Vec<u8>>,
}

impl Search {
    pub fn new(contract: xdr::ContractId) -> Self {
        Self {
            contract,
            executable: None,
            references: HashMap::new(),
            modules: HashMap::new(),
            ledgers: None,
            events: Vec::new(),
            called: BTreeSet::new(),
        }
    }

    pub fn know_as_asset(&mut self) {
        self.executable = Some(ContractExecutable::StellarAsset);
    }

    pub fn code(&self) -> Option<Code> {
        Some(match self.executable.as_ref()? {
            ContractExecutable::StellarAsset => Code::Asset,
            ContractExecutable::Wasm(hash) => Code::Wasm(hash.clone()),
            ContractExecutable::ExternalRef(to) => Code::Wasm(self.references.get(&Reference::of(to))?.clone()),
        })
    }

    /// The Wasm that it runs, which has the hash that its instance names. An asset's contract has none.
    pub fn wasm(&self) -> Result<Option<&[u8]>> {
        let contract = &self.contract;
        let code = self.code().with_context(|| match self.executable {
            None => format!("there is no contract {contract} on this network: check the address, and --source"),
            Some(_) => format!("{contract} runs the code that another contract names, and that entry was not found"),
        })?;
        let Code::Wasm(hash) = code else { return Ok(None) };
        let wasm =
            self.modules.get(&hash).with_context(|| format!("the Wasm {hash} was not found: give it with --wasm"))?;
        ensure!(Sha256::digest(wasm)[..] == hash.0, "the source's copy of the Wasm {hash} does not have that hash");
        Ok(Some(wasm))
    }

    /// The key of the entry that would tell more.
    pub fn next_key(&self) -> Option<xdr::LedgerKey> {
        match (&self.executable, self.code()) {
            (None, _) => Some(code::instance_key(&self.contract.0.0)),
            (Some(ContractExecutable::ExternalRef(to)), None) => Some(code::key_of(to)),
            (_, Some(Code::Wasm(hash))) if !self.modules.contains_key(&hash) => {
                Some(xdr::LedgerKey::ContractCode(xdr::LedgerKeyContractCode { hash }))
            }
            _ => None,
        }
    }

    fn learn(&mut self, entry: &Data) {
        if let Some((_, executable)) = code::instance(entry).filter(|(id, _)| **id == self.contract) {
            self.executable.get_or_insert_with(|| executable.clone());
        }
        if let Some((reference, hash)) = code::reference(entry) {
            self.references.entry(reference).or_insert(hash);
        }
        if let Data::ContractCode(module) = entry
            && self.code().is_none_or(|code| code == Code::Wasm(module.hash.clone()))
        {
            self.modules.entry(module.hash.clone()).or_insert_with(|| module.code.to_vec());
        }
    }

    /// Asks a source that knows the present state, as RPC does.
    pub fn ask(&mut self, source: &dyn Source, shutdown: &Shutdown) -> Result<()> {
        while let Some(key) = self.next_key() {
            shutdown.block_on(source.entry(&key))?.inspect(|entry| self.learn(entry));
            if self.next_key() == Some(key) {
                break;
            }
        }
        Ok(())
    }

    /// Looks through the newest `count` ledgers.
    pub fn look_through(
        &mut self,
        source: &dyn Source,
        count: u32,
        prefetch: Prefetch,
        shutdown: &Shutdown,
    ) -> Result<()> {
        let (oldest, newest) = shutdown.block_on(source::bounds(source))?;
        let first = newest.saturating_sub(count - 1).max(oldest);
        let scope = Scope { needs: Needs { events: true, all_changes: true, ..Needs::TRANSACTIONS }, sieve: None };
        let mut inflater = Inflater::new()?;
        let mut entries = Vec::new();
        let mut task = Task::new("looking through recent ledgers");
        let mut deliveries = source.read(first, Some(newest), prefetch);
        while let Some(delivery) = shutdown.block_on(async { deliveries.recv().await.transpose() })? {
            let Delivery::Ledger { ledger, .. } = delivery else { continue };
            ledger.decode_within(&scope, Crew::ALONE, &mut inflater, |meta| {
                self.see(&Ledger::new(meta, source.network()), &mut entries)
            })?;
            let done = f64::from(ledger.sequence - first + 1) / f64::from(newest - first + 1);
            task.reached(done, format_args!("{} events", self.events.len()));
        }
        entries.iter().rev().for_each(|entry| self.learn(entry));
        self.ledgers = Some((first, newest));
        Ok(())
    }

    /// Notes the contract's events and calls, and adds the entries that say what it runs to `entries`.
    fn see(&mut self, ledger: &Ledger, entries: &mut Vec<Data>) -> Result<()> {
        for of in [LedgerEntryType::ContractCode, LedgerEntryType::ContractData] {
            let tells = |entry: &&Data| {
                code::instance(entry).is_some_and(|(id, _)| *id == self.contract)
                    || code::reference(entry).is_some()
                    || matches!(entry, Data::ContractCode(_))
            };
            entries.extend(ledger.entry_changes(of)?.iter().map(|change| &change.entry.data).filter(tells).cloned());
        }
        for operation in ledger.transactions()?.iter().flat_map(|transaction| transaction.operations()) {
            let xdr::OperationBody::InvokeHostFunction(op) = operation.body else { continue };
            if let xdr::HostFunction::InvokeContract(call) = &op.host_function
                && Strkey::from(&call.contract_address) == Strkey::from(&self.contract)
            {
                self.called.insert(call.function_name.to_vec());
            }
            for event in operation.events() {
                let xdr::ContractEventBody::V0(body) = &event.body;
                let is_own = event.type_ == xdr::ContractEventType::Contract
                    && event.contract_id.as_ref() == Some(&self.contract);
                if is_own && self.events.len() < MOST_EVENTS {
                    self.events.push(body.clone());
                }
            }
        }
        Ok(())
    }

    /// Reads the archive's newest checkpoint, as far as is needed.
    pub fn scan(
        &mut self,
        archive: &HistoryArchive,
        source: Option<&dyn Source>,
        network: Option<Network>,
        shutdown: &Shutdown,
    ) -> Result<()> {
        let chosen = export_snapshot::choose(archive, source, network, None, &[], shutdown)?;
        let types = vec![LedgerEntryType::ContractData, LedgerEntryType::ContractCode];
        let mut task = Task::new("searching the archive");
        for chunk in archive.entries(&chosen.header, &Scan { types, archived: true, after: None }, shutdown)? {
            let chunk = chunk?;
            chunk.live.iter().chain(&chunk.archived).for_each(|entry| self.learn(&entry.data));
            task.reached(chunk.done, format_args!("checkpoint {}", chosen.header.ledger_seq));
            if self.next_key().is_none() {
                break;
            }
        }
        archive.clear()
    }
}
