//! The tables, and their rows, which may gain fields.

use super::*;

type Keys<'a> = List<'a, xdr::EncodedLedgerKey, Bytes<'a>>;
type Hashes<'a> = List<'a, xdr::Hash, Hex<&'a [u8; 32]>>;

tables! {
    Ledgers: LedgerRow, Transactions: TransactionRow, LedgerTransaction: LedgerTransactionRow,
    Operations: OperationRow, Effects: EffectRow, Trades: TradeRow, Assets: AssetRow,
    ContractEvents: ContractEventRow, DiagnosticEvents: DiagnosticEventRow,
    TokenTransfer: TokenTransferRow, Accounts: AccountRow, Signers: SignerRow, Trustlines: TrustlineRow,
    Offers: OfferRow, LiquidityPools: LiquidityPoolRow, ClaimableBalances: ClaimableBalanceRow,
    DataEntries: DataEntryRow, ContractData: ContractDataRow, ContractCode: ContractCodeRow,
    ConfigSettings: ConfigSettingRow, Ttl: TtlRow, RestoredKey: RestoredKeyRow,
}

fields! {
    ['a] AssetRow<'a> {
        asset_code: Option<Lossy<'a>>, asset_issuer: Option<Strkey<'a>>, asset_type: &'a str, asset_id: i64,
        closed_at: Time, ledger_sequence: u32, contract_id: Strkey<'a>,
    }
    ['a] EffectRow<'a> {
        address: Strkey<'a>, address_muxed: Option<Strkey<'a>>, operation_id: Toid, details: Json<'a>, type_code: i32,
        type_string: SnakeName, closed_at: Time, ledger_sequence: u32, index: u32, id: Numbered,
        transaction_hash: Hex<&'a [u8; 32]>,
    }
    ['a] AccountRow<'a> {
        account_id: Strkey<'a>, balance: Amount, buying_liabilities: Amount, selling_liabilities: Amount,
        sequence_number: i64, sequence_ledger: Option<u32>, sequence_time: Option<u64>, num_subentries: u32,
        inflation_destination: Option<Strkey<'a>>, flags: u32, home_domain: Option<Lossy<'a>>, master_weight: i32,
        threshold_low: i32, threshold_medium: i32, threshold_high: i32, sponsor: Option<Strkey<'a>>, num_sponsored: u32,
        num_sponsoring: u32, state: EntryState,
    }
    ['a] ClaimableBalanceRow<'a> {
        balance_id: BalanceId<'a>, balance_id_strkey: Strkey<'a>, claimants: Json<'a>, asset_type: &'a str,
        asset_code: Option<Lossy<'a>>, asset_issuer: Option<Strkey<'a>>, asset_id: i64, asset_amount: Amount,
        sponsor: Option<Strkey<'a>>, flags: u32, state: EntryState,
    }
    ['a] ConfigSettingRow<'a> { config_setting_id: i32, values: SettingValues<'a>, state: EntryState }
    ['a] SettingValues<'a> {
        contract_max_size_bytes: Option<u32>, ledger_max_instructions: Option<i64>, tx_max_instructions: Option<i64>,
        fee_rate_per_instructions_increment: Option<i64>, tx_memory_limit: Option<u32>,
        ledger_max_disk_read_entries: Option<u32>, ledger_max_disk_read_bytes: Option<u32>,
        ledger_max_write_ledger_entries: Option<u32>, ledger_max_write_bytes: Option<u32>,
        tx_max_disk_read_entries: Option<u32>, tx_max_disk_read_bytes: Option<u32>,
        tx_max_write_ledger_entries: Option<u32>, tx_max_write_bytes: Option<u32>,
        fee_disk_read_ledger_entry: Option<i64>, fee_write_ledger_entry: Option<i64>, fee_disk_read_1kb: Option<i64>,
        soroban_state_target_size_bytes: Option<i64>, rent_fee_1kb_soroban_state_size_low: Option<i64>,
        rent_fee_1kb_soroban_state_size_high: Option<i64>, soroban_state_rent_fee_growth_factor: Option<u32>,
        fee_historical_1kb: Option<i64>, tx_max_contract_events_size_bytes: Option<u32>,
        fee_contract_events_1kb: Option<i64>, ledger_max_txs_size_bytes: Option<u32>, tx_max_size_bytes: Option<u32>,
        fee_tx_size_1kb: Option<i64>, contract_cost_params_cpu_insns: Option<Json<'a>>,
        contract_cost_params_mem_bytes: Option<Json<'a>>, contract_data_key_size_bytes: Option<u32>,
        contract_data_entry_size_bytes: Option<u32>, max_entry_ttl: Option<u32>, min_temporary_ttl: Option<u32>,
        min_persistent_ttl: Option<u32>, persistent_rent_rate_denominator: Option<i64>,
        temp_rent_rate_denominator: Option<i64>, max_entries_to_archive: Option<u32>,
        live_soroban_state_size_window_sample_size: Option<u32>,
        live_soroban_state_size_window_sample_period: Option<u32>, eviction_scan_size: Option<u32>,
        starting_eviction_scan_level: Option<u32>, ledger_max_tx_count: Option<u32>,
        live_soroban_state_size_window: Option<List<'a, u64, u64>>, ledger_max_dependent_tx_clusters: Option<u32>,
        tx_max_footprint_entries: Option<u32>, fee_write_1kb: Option<i64>,
        ledger_target_close_time_milliseconds: Option<u32>, nomination_timeout_initial_milliseconds: Option<u32>,
        nomination_timeout_increment_milliseconds: Option<u32>, ballot_timeout_initial_milliseconds: Option<u32>,
        ballot_timeout_increment_milliseconds: Option<u32>, frozen_ledger_keys: Option<Keys<'a>>,
        frozen_ledger_keys_to_freeze: Option<Keys<'a>>, frozen_ledger_keys_to_unfreeze: Option<Keys<'a>>,
        freeze_bypass_txs: Option<Hashes<'a>>, freeze_bypass_txs_to_add: Option<Hashes<'a>>,
        freeze_bypass_txs_to_remove: Option<Hashes<'a>>, auto_bump_ledgers: Option<u32>,
    }
    ['a] ContractCodeRow<'a> {
        contract_code_hash: Hex<&'a [u8; 32]>, contract_code_ext_v: i32, ledger_key_hash: Hex<[u8; 32]>,
        ledger_key_hash_base_64: KeyOf<'a>, n_instructions: Option<u32>, n_functions: Option<u32>,
        n_globals: Option<u32>, n_table_entries: Option<u32>, n_types: Option<u32>, n_data_segments: Option<u32>,
        n_elem_segments: Option<u32>, n_imports: Option<u32>, n_exports: Option<u32>, n_data_segment_bytes: Option<u32>,
        state: EntryState,
    }
    ['a] ContractDataRow<'a> {
        contract_id: Strkey<'a>, contract_key_type: EnumName, contract_durability: EnumName,
        asset_type: Option<&'a str>, asset_code: Option<Lossy<'a>>, asset_issuer: Option<Strkey<'a>>,
        balance_holder: Option<Strkey<'a>>, balance: Option<Digits<i128>>, ledger_key_hash: Hex<[u8; 32]>,
        ledger_key_hash_base_64: Bytes<'a>, key: Xdr<'a, ScVal>, key_decoded: Json<'a>, val: Bytes<'a>,
        val_decoded: Json<'a>, contract_data_xdr: Bytes<'a>, state: EntryState,
    }
    ['a] DataEntryRow<'a> {
        account_id: Strkey<'a>, name: Lossy<'a>, value: Bytes<'a>, sponsor: Option<Strkey<'a>>, state: EntryState,
    }
    ['a] LiquidityPoolRow<'a> {
        liquidity_pool_id: Hex<&'a [u8; 32]>, liquidity_pool_id_strkey: Strkey<'a>, pool_type: &'a str, fee: i32,
        trustline_count: i64, pool_share_count: Amount, asset_a_type: &'a str, asset_a_code: Option<Lossy<'a>>,
        asset_a_issuer: Option<Strkey<'a>>, asset_a_id: i64, asset_a_amount: Amount, asset_b_type: &'a str,
        asset_b_code: Option<Lossy<'a>>, asset_b_issuer: Option<Strkey<'a>>, asset_b_id: i64, asset_b_amount: Amount,
        state: EntryState,
    }
    [] EntryState {
        last_modified_ledger: u32, ledger_entry_change: i32, deleted: bool, closed_at: Time, ledger_sequence: u32,
    }
    ['a] OfferRow<'a> {
        seller_id: Strkey<'a>, offer_id: i64, selling_asset_type: &'a str, selling_asset_code: Option<Lossy<'a>>,
        selling_asset_issuer: Option<Strkey<'a>>, selling_asset_id: i64, buying_asset_type: &'a str,
        buying_asset_code: Option<Lossy<'a>>, buying_asset_issuer: Option<Strkey<'a>>, buying_asset_id: i64,
        amount: Amount, pricen: i32, priced: i32, price: f64, flags: u32, sponsor: Option<Strkey<'a>>,
        state: EntryState,
    }
    ['a] RestoredKeyRow<'a> {
        ledger_key_hash: Bytes<'a>, ledger_entry_type: EnumName, last_modified_ledger: u32, closed_at: Time,
        ledger_sequence: u32,
    }
    ['a] SignerRow<'a> {
        account_id: Strkey<'a>, signer: Strkey<'a>, weight: u32, sponsor: Option<Strkey<'a>>,
        previous_weight: Option<u32>, state: EntryState,
    }
    ['a] TrustlineRow<'a> {
        holding: Holding<'a>, ledger_key: KeyOf<'a>, account_id: Strkey<'a>, asset_type: &'a str,
        asset_code: Option<Lossy<'a>>, asset_issuer: Option<Strkey<'a>>, asset_id: i64,
        liquidity_pool_id: Option<Hex<&'a [u8; 32]>>, liquidity_pool_id_strkey: Option<Strkey<'a>>, balance: Amount,
        trust_line_limit: i64, buying_liabilities: Amount, selling_liabilities: Amount, flags: u32,
        sponsor: Option<Strkey<'a>>, state: EntryState,
    }
    ['a] TtlRow<'a> { key_hash: Hex<&'a [u8; 32]>, live_until_ledger_seq: u32, state: EntryState }
    ['a] ContractEventRow<'a> { number: u32, event: EventColumns<'a> }
    ['a] DiagnosticEventRow<'a> { number: u32, event: EventColumns<'a> }
    ['a] EventColumns<'a> {
        transaction_hash: Hex<&'a [u8; 32]>, transaction_id: Toid, operation_id: Option<Toid>, successful: bool,
        ledger_sequence: u32, closed_at: Time, in_successful_contract_call: bool, contract_id: Option<Strkey<'a>>,
        type_code: i32, type_string: EnumName, topics: List<'a, xdr::ScVal, Xdr<'a, xdr::ScVal>>,
        topics_decoded: Json<'a>, data: Xdr<'a, xdr::ScVal>, data_decoded: Json<'a>, contract_event_xdr: Bytes<'a>,
        event_name: Option<Lossy<'a>>, operation_type: Option<SnakeName>, stage: Option<SnakeName>,
    }
    ['a] LedgerTransactionRow<'a> {
        id: Toid, ledger_sequence: u32, tx_envelope: Bytes<'a>, tx_result: Bytes<'a>, tx_meta: Bytes<'a>,
        tx_fee_meta: Bytes<'a>, tx_ledger_history: Bytes<'a>, closed_at: Time, transaction_hash: Hex<&'a [u8; 32]>,
    }
    ['a] LedgerRow<'a> {
        sequence: u32, ledger_hash: Hex<&'a [u8; 32]>, previous_ledger_hash: Hex<&'a [u8; 32]>,
        ledger_header: Bytes<'a>, transaction_count: i32, operation_count: i32, successful_transaction_count: i32,
        failed_transaction_count: i32, tx_set_operation_count: Digits<usize>, closed_at: Time, total_coins: i64,
        fee_pool: i64, base_fee: u32, base_reserve: u32, max_tx_set_size: u32, protocol_version: u32, id: Toid,
        soroban_fee_write_1kb: Option<i64>, node_id: Option<Strkey<'a>>, signature: Option<Bytes<'a>>,
        total_byte_size_of_live_soroban_state: Option<u64>,
        evicted_ledger_keys_type: Option<List<'a, xdr::LedgerKey, EnumName>>,
        evicted_ledger_keys_hash: Option<List<'a, xdr::LedgerKey, Xdr<'a, xdr::LedgerKey>>>, ledger_sequence: u32,
    }
    ['a] OperationRow<'a> {
        source_account: Strkey<'a>, source_account_muxed: Option<Strkey<'a>>, type_code: i32, type_string: SnakeName,
        details: Json<'a>, transaction_id: Toid, id: Toid, closed_at: Time, operation_result_code: Option<EnumName>,
        operation_trace_code: Option<TraceCode>, ledger_sequence: u32, successful: bool,
        transaction_hash: Hex<&'a [u8; 32]>, contract_id: Option<Strkey<'a>>, function_name: Option<Lossy<'a>>,
    }
    ['a] TokenTransferRow<'a> {
        number: u32, transaction_hash: Hex<&'a [u8; 32]>, transaction_id: Toid, operation_id: Option<Toid>,
        event_topic: &'a str, from: Option<Strkey<'a>>, to: Option<Strkey<'a>>, asset: Option<TypedAsset<'a>>,
        asset_type: Option<&'a str>, asset_code: Option<Lossy<'a>>, asset_issuer: Option<Strkey<'a>>,
        amount_raw: Digits<i128>, amount: WideAmount, known_amount: Option<WideAmount>, contract_id: Strkey<'a>,
        ledger_sequence: u32, closed_at: Time, to_muxed: Option<Strkey<'a>>, to_muxed_id: Option<Digits<u64>>,
        operation_type: Option<SnakeName>, movement: &'a str, memo_type: EnumName, memo: Option<Memo<'a>>,
        memo_bytes: Option<Bytes<'a>>, to_memo: Option<Memo<'a>>,
    }
    ['a] TradeRow<'a> {
        order: i32, ledger_closed_at: Time, selling_account_address: Option<Strkey<'a>>,
        selling_asset_code: Option<Lossy<'a>>, selling_asset_issuer: Option<Strkey<'a>>, selling_asset_type: &'a str,
        selling_asset_id: i64, selling_amount: Amount, buying_account_address: Strkey<'a>,
        buying_asset_code: Option<Lossy<'a>>, buying_asset_issuer: Option<Strkey<'a>>, buying_asset_type: &'a str,
        buying_asset_id: i64, buying_amount: Amount, price_n: i64, price_d: i64, selling_offer_id: Option<i64>,
        buying_offer_id: i64, selling_liquidity_pool_id: Option<Hex<&'a [u8; 32]>>, liquidity_pool_fee: Option<i64>,
        history_operation_id: Toid, trade_type: i32, rounding_slippage: Option<i64>, seller_is_exact: Option<bool>,
        selling_liquidity_pool_id_strkey: Option<Strkey<'a>>, ledger_sequence: u32, closed_at: Time,
        transaction_hash: Hex<&'a [u8; 32]>, base_asset: Asset<'a>, counter_asset: Asset<'a>, base_amount: Amount,
        counter_amount: Amount,
    }
    ['a] TransactionRow<'a> {
        transaction_hash: Hex<&'a [u8; 32]>, ledger_sequence: u32, account: Strkey<'a>,
        account_muxed: Option<Strkey<'a>>, account_sequence: i64, max_fee: u32, fee_charged: i64, operation_count: i32,
        tx_envelope: Bytes<'a>, tx_result: Bytes<'a>, tx_meta: Bytes<'a>, tx_fee_meta: Bytes<'a>, memo_type: EnumName,
        memo: Option<Memo<'a>>, time_bounds: Option<Bounds>, successful: bool, id: Toid,
        fee_account: Option<Strkey<'a>>, fee_account_muxed: Option<Strkey<'a>>,
        inner_transaction_hash: Option<Hex<[u8; 32]>>, new_max_fee: Option<i64>, ledger_bounds: Option<Bounds>,
        min_account_sequence: Option<i64>, min_account_sequence_age: Option<i64>,
        min_account_sequence_ledger_gap: Option<i64>, extra_signers: Option<List<'a, xdr::SignerKey, Strkey<'a>>>,
        closed_at: Time, resource_fee: Option<i64>, soroban_resources_instructions: Option<u32>,
        soroban_resources_disk_read_bytes: Option<u32>, soroban_resources_write_bytes: Option<u32>,
        soroban_resources_archived_entries: Option<List<'a, u32, u32>>, transaction_result_code: EnumName,
        inclusion_fee_bid: Option<i64>, inclusion_fee_charged: Option<i64>, resource_fee_refund: Option<i64>,
        non_refundable_resource_fee_charged: Option<i64>, refundable_resource_fee_charged: Option<i64>,
        rent_fee_charged: Option<i64>, tx_signers: List<'a, xdr::DecoratedSignature, SignatureText<'a>>,
        fee_payer: Strkey<'a>, is_soroban: bool, inner_result_code: Option<EnumName>, memo_bytes: Option<Bytes<'a>>,
        signatures: List<'a, xdr::DecoratedSignature, Signature<'a>>,
    }
    ['a] Signature<'a> { hint: Bytes<'a>, signature: Bytes<'a> }
}
