use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::ConfigSettingEntry as Setting;

use super::{Buffers, EntryState, EntryTable, View};
use crate::ledger::NetChange;
use crate::schema::{Bytes, Digits, Hex, Json, JsonList, JsonWriter, List, columns, table};
use crate::tables::{Out, Owners, Profile};

table! {
    /// One row for each of the network's Soroban settings that a ledger created or changed. Only the columns of that
    /// setting have a value.
    pub table ConfigSettings("config_settings", Entry);

    /// `config_setting_id`
    key = |row| Digits(row.config_setting_id);

    pub struct ConfigSettingRow<'a> {
        /// The number of its XDR `ConfigSettingID`. Setting 13, the position of the eviction scan, has no columns.
        config_setting_id: i32,
        ..values: SettingValues<'a>,
        ..state: EntryState,
    }
}

type Keys<'a> = List<'a, xdr::EncodedLedgerKey, Bytes<'a>>;
type Hashes<'a> = List<'a, xdr::Hash, Hex<&'a [u8; 32]>>;

columns! {
    /// The columns of all settings.
    #[derive(Default)]
    pub struct SettingValues<'a> {
        /// Setting 0: the largest Wasm module, in bytes.
        contract_max_size_bytes: Option<u32> => or_filler(),
        /// Setting 1: the most instructions in a ledger.
        ledger_max_instructions: Option<i64> => or_filler(),
        /// Setting 1: the most instructions in a transaction.
        tx_max_instructions: Option<i64> => or_filler(),
        /// Setting 1: the stroops for 10,000 instructions.
        fee_rate_per_instructions_increment: Option<i64> => or_filler(),
        /// Setting 1: the most memory for a transaction, in bytes.
        tx_memory_limit: Option<u32> => or_filler(),
        /// Setting 2: the most entries that a ledger may read from disk.
        ledger_max_disk_read_entries: Option<u32> => or_filler().twin("ledger_max_read_ledger_entries"),
        /// Setting 2: the most bytes that a ledger may read from disk.
        ledger_max_disk_read_bytes: Option<u32> => or_filler().twin("ledger_max_read_bytes"),
        /// Setting 2: the most entries that a ledger may write.
        ledger_max_write_ledger_entries: Option<u32> => or_filler(),
        /// Setting 2: the most bytes that a ledger may write.
        ledger_max_write_bytes: Option<u32> => or_filler(),
        /// Setting 2: the most entries that a transaction may read from disk.
        tx_max_disk_read_entries: Option<u32> => or_filler().twin("tx_max_read_ledger_entries"),
        /// Setting 2: the most bytes that a transaction may read from disk.
        tx_max_disk_read_bytes: Option<u32> => or_filler().twin("tx_max_read_bytes"),
        /// Setting 2: the most entries that a transaction may write.
        tx_max_write_ledger_entries: Option<u32> => or_filler(),
        /// Setting 2: the most bytes that a transaction may write.
        tx_max_write_bytes: Option<u32> => or_filler(),
        /// Setting 2: the stroops for reading an entry from disk.
        fee_disk_read_ledger_entry: Option<i64> => or_filler().twin("fee_read_ledger_entry"),
        /// Setting 2: the stroops for writing an entry.
        fee_write_ledger_entry: Option<i64> => or_filler(),
        /// Setting 2: the stroops for reading a kilobyte from disk.
        fee_disk_read_1kb: Option<i64> => or_filler().twin("fee_read_1kb"),
        /// Setting 2: the size of state, in bytes, above which rent climbs steeply.
        soroban_state_target_size_bytes: Option<i64> => or_filler().twin("bucket_list_target_size_bytes"),
        /// Setting 2: the rent for a kilobyte when there is no state, in stroops.
        rent_fee_1kb_soroban_state_size_low: Option<i64> => or_filler().twin("write_fee_1kb_bucket_list_low"),
        /// Setting 2: the rent for a kilobyte at the target size, in stroops.
        rent_fee_1kb_soroban_state_size_high: Option<i64> => or_filler().twin("write_fee_1kb_bucket_list_high"),
        /// Setting 2: how many times faster rent climbs above the target size.
        soroban_state_rent_fee_growth_factor: Option<u32> => or_filler().twin("bucket_list_write_fee_growth_factor"),
        /// Setting 3: the stroops for a kilobyte in the history archives.
        fee_historical_1kb: Option<i64> => or_filler(),
        /// Setting 4: the most bytes of events from a transaction.
        tx_max_contract_events_size_bytes: Option<u32> => or_filler(),
        /// Setting 4: the stroops for a kilobyte of events.
        fee_contract_events_1kb: Option<i64> => or_filler(),
        /// Setting 5: the most bytes of Soroban transactions in a ledger.
        ledger_max_txs_size_bytes: Option<u32> => or_filler(),
        /// Setting 5: the largest Soroban transaction, in bytes.
        tx_max_size_bytes: Option<u32> => or_filler(),
        /// Setting 5: the stroops for a kilobyte of transaction.
        fee_tx_size_1kb: Option<i64> => or_filler(),
        /// Setting 6: the instructions that each kind of host work counts as: an array of objects with a
        /// `ConstTerm` and a `LinearTerm`.
        contract_cost_params_cpu_insns: Option<Json<'a>> => or_filler(),
        /// Setting 7: the memory that each kind of host work counts as, in the same form.
        contract_cost_params_mem_bytes: Option<Json<'a>> => or_filler(),
        /// Setting 8: the largest key of contract data, in bytes.
        contract_data_key_size_bytes: Option<u32> => or_filler(),
        /// Setting 9: the largest entry of contract data, in bytes.
        contract_data_entry_size_bytes: Option<u32> => or_filler(),
        /// Setting 10: the longest lifetime, in ledgers.
        max_entry_ttl: Option<u32> => or_filler(),
        /// Setting 10: the lifetime that a temporary entry starts with, in ledgers.
        min_temporary_ttl: Option<u32> => or_filler(),
        /// Setting 10: the lifetime that a persistent entry starts with, in ledgers.
        min_persistent_ttl: Option<u32> => or_filler(),
        /// Setting 10: the ledgers that one payment of rent lasts for a persistent entry.
        persistent_rent_rate_denominator: Option<i64> => or_filler(),
        /// Setting 10: the ledgers that one payment of rent lasts for a temporary entry.
        temp_rent_rate_denominator: Option<i64> => or_filler(),
        /// Setting 10: the most entries that a ledger may evict.
        max_entries_to_archive: Option<u32> => or_filler(),
        /// Setting 10: how many samples of the state's size are averaged.
        live_soroban_state_size_window_sample_size: Option<u32>
            => or_filler().twin("bucket_list_size_window_sample_size"),
        /// Setting 10: the ledgers between those samples.
        live_soroban_state_size_window_sample_period: Option<u32> => or_filler(),
        /// Setting 10: the bytes that a ledger scans for entries to evict.
        eviction_scan_size: Option<u32> => or_filler(),
        /// Setting 10: the level of the bucket list at which that scan starts.
        starting_eviction_scan_level: Option<u32> => or_filler(),
        /// Setting 11: the most Soroban transactions in a ledger.
        ledger_max_tx_count: Option<u32> => or_filler(),
        /// Setting 12: the latest samples of the state's size, in bytes.
        live_soroban_state_size_window: Option<List<'a, u64, u64>> => or_filler().twin("bucket_list_size_window"),
        /// Setting 14: the most clusters of transactions that run side by side.
        ledger_max_dependent_tx_clusters: Option<u32> => or_filler(),
        /// Setting 15: the most keys in a transaction's footprint.
        tx_max_footprint_entries: Option<u32> => or_filler(),
        /// Setting 15: the stroops for writing a kilobyte.
        fee_write_1kb: Option<i64> => or_filler(),
        /// Setting 16: the time that validators aim for between ledgers.
        ledger_target_close_time_milliseconds: Option<u32> => or_filler(),
        /// Setting 16: how long the first round of nomination may take.
        nomination_timeout_initial_milliseconds: Option<u32> => or_filler(),
        /// Setting 16: how much longer each further round of nomination may take.
        nomination_timeout_increment_milliseconds: Option<u32> => or_filler(),
        /// Setting 16: how long the first ballot may take.
        ballot_timeout_initial_milliseconds: Option<u32> => or_filler(),
        /// Setting 16: how much longer each further ballot may take.
        ballot_timeout_increment_milliseconds: Option<u32> => or_filler(),
        /// Setting 17: the XDR `LedgerKey` of each frozen entry.
        frozen_ledger_keys: Option<Keys<'a>> => or_filler(),
        /// Setting 18: the XDR `LedgerKey` of each entry to freeze.
        frozen_ledger_keys_to_freeze: Option<Keys<'a>> => or_filler(),
        /// Setting 18: the XDR `LedgerKey` of each entry to release.
        frozen_ledger_keys_to_unfreeze: Option<Keys<'a>> => or_filler(),
        /// Setting 19: the hashes of the transactions that may touch frozen entries, in hex.
        freeze_bypass_txs: Option<Hashes<'a>> => or_filler(),
        /// Setting 20: the hashes to add to those.
        freeze_bypass_txs_to_add: Option<Hashes<'a>> => or_filler(),
        /// Setting 20: the hashes to take from those.
        freeze_bypass_txs_to_remove: Option<Hashes<'a>> => or_filler(),
        /// No setting gives this a value. stellar-etl has the column from a preview of Soroban.
        auto_bump_ledgers: Option<u32> => or_filler(),
    }
}

impl EntryTable for ConfigSettings {
    const PROFILE: Profile = Profile {
        // The state size window and the eviction iterator.
        silent_keys: &["12", "13"],
        ..Profile::entries(&[xdr::LedgerEntryType::ConfigSetting], Owners::Nobody)
    };

    fn convert<'a>(
        change: &NetChange<'a>,
        view: &View<'_, 'a>,
        buffers: &mut Buffers,
        out: &mut Out<Self>,
    ) -> Result<()> {
        let xdr::LedgerEntryData::ConfigSetting(setting) = &change.entry.data else { return Ok(()) };
        let row = ConfigSettingRow {
            config_setting_id: setting.discriminant() as i32,
            values: values(setting, &mut buffers.json[0]),
            state: EntryState::new(view, change),
        };
        out.push_entry(&row, row.state.deleted);
        Ok(())
    }
}

fn values<'a>(setting: &'a Setting, json: &'a mut JsonWriter) -> SettingValues<'a> {
    let mut values = SettingValues::default();
    match setting {
        Setting::ContractMaxSizeBytes(setting) => values.contract_max_size_bytes = Some(*setting),
        Setting::ContractComputeV0(setting) => {
            values.ledger_max_instructions = Some(setting.ledger_max_instructions);
            values.tx_max_instructions = Some(setting.tx_max_instructions);
            values.fee_rate_per_instructions_increment = Some(setting.fee_rate_per_instructions_increment);
            values.tx_memory_limit = Some(setting.tx_memory_limit);
        }
        Setting::ContractLedgerCostV0(setting) => {
            values.ledger_max_disk_read_entries = Some(setting.ledger_max_disk_read_entries);
            values.ledger_max_disk_read_bytes = Some(setting.ledger_max_disk_read_bytes);
            values.ledger_max_write_ledger_entries = Some(setting.ledger_max_write_ledger_entries);
            values.ledger_max_write_bytes = Some(setting.ledger_max_write_bytes);
            values.tx_max_disk_read_entries = Some(setting.tx_max_disk_read_entries);
            values.tx_max_disk_read_bytes = Some(setting.tx_max_disk_read_bytes);
            values.tx_max_write_ledger_entries = Some(setting.tx_max_write_ledger_entries);
            values.tx_max_write_bytes = Some(setting.tx_max_write_bytes);
            values.fee_disk_read_ledger_entry = Some(setting.fee_disk_read_ledger_entry);
            values.fee_write_ledger_entry = Some(setting.fee_write_ledger_entry);
            values.fee_disk_read_1kb = Some(setting.fee_disk_read1_kb);
            values.soroban_state_target_size_bytes = Some(setting.soroban_state_target_size_bytes);
            values.rent_fee_1kb_soroban_state_size_low = Some(setting.rent_fee1_kb_soroban_state_size_low);
            values.rent_fee_1kb_soroban_state_size_high = Some(setting.rent_fee1_kb_soroban_state_size_high);
            values.soroban_state_rent_fee_growth_factor = Some(setting.soroban_state_rent_fee_growth_factor);
        }
        Setting::ContractHistoricalDataV0(setting) => values.fee_historical_1kb = Some(setting.fee_historical1_kb),
        Setting::ContractEventsV0(setting) => {
            values.tx_max_contract_events_size_bytes = Some(setting.tx_max_contract_events_size_bytes);
            values.fee_contract_events_1kb = Some(setting.fee_contract_events1_kb);
        }
        Setting::ContractBandwidthV0(setting) => {
            values.ledger_max_txs_size_bytes = Some(setting.ledger_max_txs_size_bytes);
            values.tx_max_size_bytes = Some(setting.tx_max_size_bytes);
            values.fee_tx_size_1kb = Some(setting.fee_tx_size1_kb);
        }
        Setting::ContractCostParamsCpuInstructions(setting) => {
            values.contract_cost_params_cpu_insns = Some(costs(setting, json))
        }
        Setting::ContractCostParamsMemoryBytes(setting) => {
            values.contract_cost_params_mem_bytes = Some(costs(setting, json))
        }
        Setting::ContractDataKeySizeBytes(setting) => values.contract_data_key_size_bytes = Some(*setting),
        Setting::ContractDataEntrySizeBytes(setting) => values.contract_data_entry_size_bytes = Some(*setting),
        Setting::StateArchival(setting) => {
            values.max_entry_ttl = Some(setting.max_entry_ttl);
            values.min_temporary_ttl = Some(setting.min_temporary_ttl);
            values.min_persistent_ttl = Some(setting.min_persistent_ttl);
            values.persistent_rent_rate_denominator = Some(setting.persistent_rent_rate_denominator);
            values.temp_rent_rate_denominator = Some(setting.temp_rent_rate_denominator);
            values.max_entries_to_archive = Some(setting.max_entries_to_archive);
            values.live_soroban_state_size_window_sample_size =
                Some(setting.live_soroban_state_size_window_sample_size);
            values.live_soroban_state_size_window_sample_period =
                Some(setting.live_soroban_state_size_window_sample_period);
            values.eviction_scan_size = Some(setting.eviction_scan_size);
            values.starting_eviction_scan_level = Some(setting.starting_eviction_scan_level);
        }
        Setting::ContractExecutionLanes(setting) => values.ledger_max_tx_count = Some(setting.ledger_max_tx_count),
        Setting::LiveSorobanStateSizeWindow(setting) => {
            values.live_soroban_state_size_window = Some(List(setting, |&size| size))
        }
        Setting::EvictionIterator(_) => {}
        Setting::ContractParallelComputeV0(setting) => {
            values.ledger_max_dependent_tx_clusters = Some(setting.ledger_max_dependent_tx_clusters)
        }
        Setting::ContractLedgerCostExtV0(setting) => {
            values.tx_max_footprint_entries = Some(setting.tx_max_footprint_entries);
            values.fee_write_1kb = Some(setting.fee_write1_kb);
        }
        Setting::ScpTiming(setting) => {
            values.ledger_target_close_time_milliseconds = Some(setting.ledger_target_close_time_milliseconds);
            values.nomination_timeout_initial_milliseconds = Some(setting.nomination_timeout_initial_milliseconds);
            values.nomination_timeout_increment_milliseconds = Some(setting.nomination_timeout_increment_milliseconds);
            values.ballot_timeout_initial_milliseconds = Some(setting.ballot_timeout_initial_milliseconds);
            values.ballot_timeout_increment_milliseconds = Some(setting.ballot_timeout_increment_milliseconds);
        }
        Setting::FrozenLedgerKeys(setting) => values.frozen_ledger_keys = Some(keys(&setting.keys)),
        Setting::FrozenLedgerKeysDelta(setting) => {
            values.frozen_ledger_keys_to_freeze = Some(keys(&setting.keys_to_freeze));
            values.frozen_ledger_keys_to_unfreeze = Some(keys(&setting.keys_to_unfreeze));
        }
        Setting::FreezeBypassTxs(setting) => values.freeze_bypass_txs = Some(hashes(&setting.tx_hashes)),
        Setting::FreezeBypassTxsDelta(setting) => {
            values.freeze_bypass_txs_to_add = Some(hashes(&setting.add_txs));
            values.freeze_bypass_txs_to_remove = Some(hashes(&setting.remove_txs));
        }
    }
    values
}

fn keys(keys: &[xdr::EncodedLedgerKey]) -> Keys<'_> {
    List(keys, |key| Bytes(key))
}

fn hashes(hashes: &[xdr::Hash]) -> Hashes<'_> {
    List(hashes, |hash| Hex(&hash.0))
}

fn costs<'a>(costs: &xdr::ContractCostParams, json: &'a mut JsonWriter) -> Json<'a> {
    let fill = |list: &mut JsonList| {
        for cost in costs.iter() {
            list.object(|object| {
                object.field("ConstTerm", Digits(cost.const_term));
                object.field("ExtV", Digits(cost.ext.discriminant()));
                object.field("LinearTerm", Digits(cost.linear_term));
            });
        }
    };
    json.build(|json| json.array(fill)).0
}
