//! What the Soroban host does around a contract: footprints, lifetimes, diagnostics and fees.

use std::collections::BTreeSet;

use stellar_xdr::*;

use super::store::is_temporary;
use super::world::World;
use crate::ledger::to_xdr;
use crate::sample::entry::Entry;
use crate::sample::{Op, Tx, entry, event, op, val};

/// What every Soroban transaction declares. The unused part is refunded.
pub(super) const RESOURCE_FEE: i64 = 150_000;

/// Far shorter than on a real network, so that entries are evicted within a chain's first ledgers.
const MIN_PERSISTENT_TTL: u32 = 4;
pub(super) const MIN_TEMPORARY_TTL: u32 = 16;

/// The lifetime that contracts give to their code and their instance.
pub(super) const CONTRACT_TTL: u32 = 100_000;

/// A lifetime is extended only when this many ledgers of it have passed.
const EXTENSION_STEP: u32 = 50;

pub(super) fn archival_settings(max_entries_to_archive: u32) -> ConfigSettingEntry {
    ConfigSettingEntry::StateArchival(StateArchivalSettings {
        max_entry_ttl: 3_110_400,
        min_temporary_ttl: MIN_TEMPORARY_TTL,
        min_persistent_ttl: MIN_PERSISTENT_TTL,
        persistent_rent_rate_denominator: 1_215,
        temp_rent_rate_denominator: 2_430,
        max_entries_to_archive,
        live_soroban_state_size_window_sample_size: 30,
        live_soroban_state_size_window_sample_period: 64,
        eviction_scan_size: 500_000,
        starting_eviction_scan_level: 7,
    })
}

/// What the transaction being applied has done so far.
#[derive(Clone, Default)]
pub(super) struct Host {
    read: BTreeSet<LedgerKey>,
    written: BTreeSet<LedgerKey>,
    restored: BTreeSet<LedgerKey>,
    events: Vec<ContractEvent>,
    diagnostics: Vec<ContractEvent>,
    /// The contracts being run, innermost last.
    stack: Vec<ContractId>,
}

pub(super) enum HostError {
    /// The entry has expired, and the transaction did not ask to restore it.
    Expired,
    /// The contract gave up, with this error code and message.
    Trap(u32, &'static str),
}

pub(super) type HostResult<T = ()> = Result<T, HostError>;

impl World {
    fn live_until(&self, key: &LedgerKey) -> Option<u32> {
        match self.store.get(&entry::ttl(key, 0).key())? {
            LedgerEntryData::Ttl(ttl) => Some(ttl.live_until_ledger_seq),
            _ => None,
        }
    }

    fn is_live(&self, key: &LedgerKey) -> bool {
        self.live_until(key).is_some_and(|until| until >= self.store.sequence)
    }

    fn shortest_life(&self, key: &LedgerKey) -> u32 {
        let ledgers = if is_temporary(key) { MIN_TEMPORARY_TTL } else { MIN_PERSISTENT_TTL };
        self.store.sequence.saturating_add(ledgers - 1)
    }

    /// Puts a key in the footprint and restores its entry if that is archived. Says whether it is live.
    fn open(&mut self, key: &LedgerKey) -> HostResult<bool> {
        self.host.read.insert(key.clone());
        if self.store.is_archived(key) {
            self.restore(key);
            self.host.restored.insert(key.clone());
        }
        let live = self.is_live(key);
        if !live && !is_temporary(key) && self.store.get(key).is_some() { Err(HostError::Expired) } else { Ok(live) }
    }

    /// Declares a key as written. A classic entry needs nothing more.
    pub fn declare(&mut self, key: LedgerKey) {
        self.host.written.insert(key);
    }

    pub fn restore(&mut self, key: &LedgerKey) {
        self.declare(key.clone());
        if self.store.is_archived(key) {
            self.store.restore(key, self.shortest_life(key));
        }
    }

    pub fn read(&mut self, key: &LedgerKey) -> HostResult<Option<ScVal>> {
        Ok(match (self.open(key)?, self.store.get(key)) {
            (true, Some(LedgerEntryData::ContractData(data))) => Some(data.val.clone()),
            _ => None,
        })
    }

    /// Writes an entry that then lives for about `ledgers`, or for the network's minimum if that is longer.
    pub fn write<T: Clone>(&mut self, entry: Entry<T>, ledgers: u32) -> HostResult {
        let key = entry.key();
        self.declare(key.clone());
        if !self.open(&key)? {
            self.store.put(entry::ttl(&key, self.shortest_life(&key)));
        }
        self.store.put(entry);
        self.extend(&key, ledgers);
        Ok(())
    }

    pub fn erase(&mut self, key: &LedgerKey) -> HostResult {
        self.declare(key.clone());
        if self.open(key)? {
            self.store.remove(key);
            self.store.remove(&entry::ttl(key, 0).key());
        }
        Ok(())
    }

    /// Lengthens the life of a live entry to `ledgers` from now, if that adds enough to be worth it.
    pub fn extend(&mut self, key: &LedgerKey, ledgers: u32) {
        self.host.read.insert(key.clone());
        let target = self.store.sequence.saturating_add(ledgers);
        if self.is_live(key) && self.live_until(key).is_some_and(|until| until.saturating_add(EXTENSION_STEP) < target)
        {
            self.store.put(entry::ttl(key, target));
        }
    }

    pub fn emit(&mut self, event: ContractEvent) {
        self.host.diagnostics.push(event.clone());
        self.host.events.push(event);
    }

    /// Runs `body` as a function of a contract, called by the transaction or by the running contract.
    pub fn enter(
        &mut self,
        id: &ContractId,
        function: &str,
        args: &[ScVal],
        body: impl FnOnce(&mut Self) -> HostResult,
    ) -> HostResult {
        self.host.diagnostics.push(event::fn_call(self.host.stack.last(), id, function, args));
        self.host.stack.push(id.clone());
        let instance = entry::contract_data(id, ScVal::LedgerKeyContractInstance, ScVal::Void).key();
        let Some(ScVal::ContractInstance(ScContractInstance { executable, .. })) = self.read(&instance)? else {
            return Err(HostError::Trap(0, "the contract does not exist"));
        };
        self.extend(&instance, CONTRACT_TTL);
        if let ContractExecutable::Wasm(hash) = executable {
            let code = LedgerKey::ContractCode(LedgerKeyContractCode { hash });
            self.open(&code)?;
            self.extend(&code, CONTRACT_TTL);
        }
        body(self)?;
        self.host.stack.pop();
        self.host.diagnostics.push(event::fn_return(id, function, ScVal::Void));
        Ok(())
    }

    /// The operation that calls a function, which `body` stands in for.
    pub fn invoke(
        &mut self,
        id: &ContractId,
        function: &str,
        args: &[ScVal],
        body: impl FnOnce(&mut Self) -> HostResult,
    ) -> Op {
        let outcome = self.enter(id, function, args, body);
        self.conclude(op::invoke(id, function, args.iter().cloned()), outcome)
    }

    /// Gives a host function its events or its failure.
    pub fn conclude(&mut self, op: Op, outcome: HostResult) -> Op {
        let (result, error, message) = match outcome {
            Ok(()) => return op.events(std::mem::take(&mut self.host.events)),
            Err(HostError::Expired) => (
                InvokeHostFunctionResult::EntryArchived,
                ScError::Value(ScErrorCode::InvalidInput),
                "trying to access an archived contract data entry",
            ),
            Err(HostError::Trap(code, message)) => {
                (InvokeHostFunctionResult::Trapped, ScError::Contract(code), message)
            }
        };
        self.host.diagnostics.push(event::error(self.host.stack.last(), error, message));
        op.fails(OperationResultTr::InvokeHostFunction(result))
    }

    /// Ends a Soroban transaction: gives it its footprint, resources, fees and diagnostics. Returns its refund too.
    pub fn bill(&mut self, mut tx: Tx, failed: bool) -> (Tx, i64) {
        let Host { read, written, restored, diagnostics, .. } = std::mem::take(&mut self.host);
        let read_only: Vec<_> = read.difference(&written).cloned().collect();
        let write_bytes =
            written.iter().filter_map(|key| self.store.get(key)).map(|data| to_xdr(data).len() as u32).sum();
        let instructions = self.rng.u32(300_000..4_000_000);
        if !restored.is_empty() {
            tx = tx
                .archived((0..).zip(&written).filter(|(_, key)| restored.contains(key)).map(|(position, _)| position));
        }

        let metrics = [
            ("read_entry", (read_only.len() + written.len()) as u32),
            ("write_entry", written.len() as u32),
            ("ledger_write_byte", write_bytes),
            ("cpu_insn", instructions / 10 * 9),
            ("mem_byte", instructions / 3),
        ];
        let metrics = metrics.into_iter().filter(|_| !diagnostics.is_empty()).map(|(name, value)| {
            event::diagnostic(None, [val::symbol("core_metrics"), val::symbol(name)], ScVal::U64(value.into()))
        });
        let metrics: Vec<_> = metrics.collect();

        let non_refundable = 20_000 + i64::from(instructions) / 100;
        let rent = if failed { 0 } else { self.rng.i64(0..60_000) };
        let refundable = if failed { 0 } else { rent + self.rng.i64(100..2_000) };
        let tx = tx
            .footprint(read_only, written)
            .soroban(|data| {
                data.resources.instructions = instructions;
                data.resources.write_bytes = write_bytes;
                data.resources.disk_read_bytes = 1_000;
            })
            .resource_fee(RESOURCE_FEE)
            .resource_fees_charged(non_refundable, refundable, rent)
            .diagnostics(diagnostics)
            .diagnostics(metrics);
        (tx, RESOURCE_FEE - non_refundable - refundable)
    }
}
