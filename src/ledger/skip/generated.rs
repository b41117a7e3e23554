//! Written by `scripts/generate_readers.py`: one function for each XDR type in a ledger.

use stellar_xdr as xdr;

use super::{Flaw, Part, Skipped, Skipper};

/// The SHA-256 of the definitions' sorted hashes.
#[cfg(test)]
pub const DEFINITIONS: &str = "a8602794dd1d35de7ae969e63d9d9f7c3cb9a6fd5d936d5e7169c51fee4404da";

pub fn ledger_close_meta(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => ledger_close_meta_v0(s),
        1 => ledger_close_meta_v1(s),
        2 => ledger_close_meta_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_close_meta_v0(s: &mut Skipper) -> Skipped {
    ledger_header_history_entry(s)?;
    transaction_set(s)?;
    s.array::<xdr::TransactionResultMeta>(u32::MAX, transaction_result_meta)?;
    s.array::<xdr::UpgradeEntryMeta>(u32::MAX, upgrade_entry_meta)?;
    s.array::<xdr::ScpHistoryEntry>(u32::MAX, scp_history_entry)
}

pub fn ledger_close_meta_v1(s: &mut Skipper) -> Skipped {
    ledger_close_meta_ext(s)?;
    ledger_header_history_entry(s)?;
    generalized_transaction_set(s)?;
    s.array::<xdr::TransactionResultMeta>(u32::MAX, transaction_result_meta)?;
    s.array::<xdr::UpgradeEntryMeta>(u32::MAX, upgrade_entry_meta)?;
    s.array::<xdr::ScpHistoryEntry>(u32::MAX, scp_history_entry)?;
    s.skip(8)?;
    s.array::<xdr::LedgerKey>(u32::MAX, ledger_key)?;
    s.array::<xdr::LedgerEntry>(u32::MAX, ledger_entry)
}

pub fn ledger_close_meta_v2(s: &mut Skipper) -> Skipped {
    ledger_close_meta_ext(s)?;
    ledger_header_history_entry(s)?;
    generalized_transaction_set(s)?;
    s.array::<xdr::TransactionResultMetaV1>(u32::MAX, transaction_result_meta_v1)?;
    s.array::<xdr::UpgradeEntryMeta>(u32::MAX, upgrade_entry_meta)?;
    s.array::<xdr::ScpHistoryEntry>(u32::MAX, scp_history_entry)?;
    s.skip(8)?;
    s.array::<xdr::LedgerKey>(u32::MAX, ledger_key)
}

pub fn ledger_header_history_entry(s: &mut Skipper) -> Skipped {
    s.key()?;
    ledger_header(s)?;
    ledger_header_history_entry_ext(s)
}

pub fn transaction_set(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.array::<xdr::TransactionEnvelope>(u32::MAX, transaction_envelope)
}

pub fn transaction_result_meta(s: &mut Skipper) -> Skipped {
    transaction_result_pair(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    transaction_meta(s)
}

pub fn upgrade_entry_meta(s: &mut Skipper) -> Skipped {
    ledger_upgrade(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)
}

pub fn scp_history_entry(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => scp_history_entry_v0(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_close_meta_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => ledger_close_meta_ext_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn generalized_transaction_set(s: &mut Skipper) -> Skipped {
    match s.int()? {
        1 => transaction_set_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_key(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => ledger_key_account(s),
        1 => ledger_key_trust_line(s),
        2 => ledger_key_offer(s),
        3 => ledger_key_data(s),
        4 => ledger_key_claimable_balance(s),
        5 => ledger_key_liquidity_pool(s),
        6 => ledger_key_contract_data(s),
        7 => ledger_key_contract_code(s),
        8 => ledger_key_config_setting(s),
        9 => ledger_key_ttl(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_entry(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    ledger_entry_data(s)?;
    ledger_entry_ext(s)
}

pub fn transaction_result_meta_v1(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    transaction_result_pair(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    transaction_meta(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)
}

pub fn ledger_header(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    s.key()?;
    stellar_value(s)?;
    s.key()?;
    s.key()?;
    s.skip(44)?;
    s.key()?;
    s.key()?;
    s.key()?;
    s.key()?;
    ledger_header_ext(s)
}

pub fn ledger_header_history_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_envelope(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => transaction_v0_envelope(s),
        2 => transaction_v1_envelope(s),
        5 => fee_bump_transaction_envelope(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_result_pair(s: &mut Skipper) -> Skipped {
    s.key()?;
    transaction_result(s)
}

pub fn ledger_entry_change(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=1 | 3..=4 => ledger_entry(s),
        2 => ledger_key(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_meta(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.array::<xdr::OperationMeta>(u32::MAX, operation_meta),
        1 => transaction_meta_v1(s),
        2 => transaction_meta_v2(s),
        3 => transaction_meta_v3(s),
        4 => transaction_meta_v4(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_upgrade(s: &mut Skipper) -> Skipped {
    match s.int()? {
        1..=5 | 7 => s.skip(4),
        6 => config_upgrade_set_key(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn scp_history_entry_v0(s: &mut Skipper) -> Skipped {
    s.array::<xdr::ScpQuorumSet>(u32::MAX, scp_quorum_set)?;
    ledger_scp_messages(s)
}

pub fn ledger_close_meta_ext_v1(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(8)
}

pub fn transaction_set_v1(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.array::<xdr::TransactionPhase>(u32::MAX, transaction_phase)
}

pub fn ledger_key_account(s: &mut Skipper) -> Skipped {
    public_key(s)
}

pub fn ledger_key_trust_line(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    trust_line_asset(s)
}

pub fn ledger_key_offer(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)
}

pub fn ledger_key_data(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.opaque(64)
}

pub fn ledger_key_claimable_balance(s: &mut Skipper) -> Skipped {
    claimable_balance_id(s)
}

pub fn ledger_key_liquidity_pool(s: &mut Skipper) -> Skipped {
    s.key()
}

pub fn ledger_key_contract_data(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    sc_val(s)?;
    contract_data_durability(s)
}

pub fn ledger_key_contract_code(s: &mut Skipper) -> Skipped {
    s.key()
}

pub fn ledger_key_config_setting(s: &mut Skipper) -> Skipped {
    config_setting_id(s)
}

pub fn ledger_key_ttl(s: &mut Skipper) -> Skipped {
    s.key()
}

pub fn ledger_entry_data(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => account_entry(s),
        1 => trust_line_entry(s),
        2 => offer_entry(s),
        3 => data_entry(s),
        4 => claimable_balance_entry(s),
        5 => liquidity_pool_entry(s),
        6 => contract_data_entry(s),
        7 => contract_code_entry(s),
        8 => config_setting_entry(s),
        9 => ttl_entry(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => ledger_entry_extension_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn extension_point(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn stellar_value(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(8)?;
    s.array::<xdr::UpgradeType>(6, |s| s.opaque(128))?;
    stellar_value_ext(s)
}

pub fn ledger_header_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => ledger_header_extension_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_v0_envelope(s: &mut Skipper) -> Skipped {
    transaction_v0(s)?;
    s.array::<xdr::DecoratedSignature>(20, decorated_signature)
}

pub fn transaction_v1_envelope(s: &mut Skipper) -> Skipped {
    transaction(s)?;
    s.array::<xdr::DecoratedSignature>(20, decorated_signature)
}

pub fn fee_bump_transaction_envelope(s: &mut Skipper) -> Skipped {
    fee_bump_transaction(s)?;
    s.array::<xdr::DecoratedSignature>(20, decorated_signature)
}

pub fn transaction_result(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    transaction_result_result(s)?;
    transaction_result_ext(s)
}

pub fn operation_meta(s: &mut Skipper) -> Skipped {
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)
}

pub fn transaction_meta_v1(s: &mut Skipper) -> Skipped {
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.array::<xdr::OperationMeta>(u32::MAX, operation_meta)
}

pub fn transaction_meta_v2(s: &mut Skipper) -> Skipped {
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.array::<xdr::OperationMeta>(u32::MAX, operation_meta)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)
}

pub fn transaction_meta_v3(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.array::<xdr::OperationMeta>(u32::MAX, operation_meta)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.optional(soroban_transaction_meta)
}

pub fn transaction_meta_v4(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.array::<xdr::OperationMetaV2>(u32::MAX, operation_meta_v2)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.optional(soroban_transaction_meta_v2)?;
    s.array::<xdr::TransactionEvent>(u32::MAX, transaction_event)?;
    s.array::<xdr::DiagnosticEvent>(u32::MAX, diagnostic_event)
}

pub fn config_upgrade_set_key(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.key()
}

pub fn scp_quorum_set(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    s.array::<xdr::NodeId>(u32::MAX, public_key)?;
    s.array::<xdr::ScpQuorumSet>(u32::MAX, |s| s.nested(2, scp_quorum_set))
}

pub fn ledger_scp_messages(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    s.array::<xdr::ScpEnvelope>(u32::MAX, scp_envelope)
}

pub fn transaction_phase(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.array::<xdr::TxSetComponent>(u32::MAX, tx_set_component),
        1 => parallel_txs_component(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn public_key(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.key(),
        _ => Err(Flaw::Unknown),
    }
}

pub fn trust_line_asset(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => s.shown(Part::Asset, alpha_num4),
        2 => s.shown(Part::Asset, alpha_num12),
        3 => s.key(),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claimable_balance_id(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.key(),
        _ => Err(Flaw::Unknown),
    }
}

pub fn sc_address(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => public_key(s),
        1 | 4 => s.key(),
        2 => muxed_ed25519_account(s),
        3 => claimable_balance_id(s),
        5 => muxed_contract(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn sc_val(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 | 3..=4 => s.skip(4),
        1 | 20 => Ok(()),
        2 => sc_error(s),
        5..=8 => s.skip(8),
        9 => u_int128_parts(s),
        10 => int128_parts(s),
        11 => u_int256_parts(s),
        12 => int256_parts(s),
        13..=14 | 22 => s.opaque(u32::MAX),
        15 => s.opaque(32),
        16 => s.optional(|s| s.array::<xdr::ScVal>(u32::MAX, |s| s.nested(4, sc_val))),
        17 => s.optional(|s| s.array::<xdr::ScMapEntry>(u32::MAX, |s| s.nested(4, sc_map_entry))),
        18 => sc_address(s),
        19 => s.nested(1, sc_contract_instance),
        21 => sc_nonce_key(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_data_durability(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn config_setting_id(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=20 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn account_entry(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(20)?;
    s.optional(public_key)?;
    s.skip(4)?;
    s.opaque(32)?;
    s.skip(4)?;
    s.array::<xdr::Signer>(20, signer)?;
    account_entry_ext(s)
}

pub fn trust_line_entry(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    trust_line_asset(s)?;
    s.skip(20)?;
    trust_line_entry_ext(s)
}

pub fn offer_entry(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)?;
    asset(s)?;
    asset(s)?;
    s.skip(8)?;
    price(s)?;
    s.skip(4)?;
    offer_entry_ext(s)
}

pub fn data_entry(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.opaque(64)?;
    s.opaque(64)?;
    data_entry_ext(s)
}

pub fn claimable_balance_entry(s: &mut Skipper) -> Skipped {
    claimable_balance_id(s)?;
    s.array::<xdr::Claimant>(10, claimant)?;
    asset(s)?;
    s.skip(8)?;
    claimable_balance_entry_ext(s)
}

pub fn liquidity_pool_entry(s: &mut Skipper) -> Skipped {
    s.key()?;
    liquidity_pool_entry_body(s)
}

pub fn contract_data_entry(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    sc_address(s)?;
    sc_val(s)?;
    contract_data_durability(s)?;
    sc_val(s)
}

pub fn contract_code_entry(s: &mut Skipper) -> Skipped {
    contract_code_entry_ext(s)?;
    s.key()?;
    s.opaque(u32::MAX)
}

pub fn config_setting_entry(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 | 8..=9 => s.skip(4),
        1 => config_setting_contract_compute_v0(s),
        2 => config_setting_contract_ledger_cost_v0(s),
        3 => config_setting_contract_historical_data_v0(s),
        4 => config_setting_contract_events_v0(s),
        5 => config_setting_contract_bandwidth_v0(s),
        6..=7 => s.array::<xdr::ContractCostParamEntry>(1024, contract_cost_param_entry),
        10 => state_archival_settings(s),
        11 => config_setting_contract_execution_lanes_v0(s),
        12 => s.array::<xdr::Uint64>(u32::MAX, |s| s.skip(8)),
        13 => eviction_iterator(s),
        14 => config_setting_contract_parallel_compute_v0(s),
        15 => config_setting_contract_ledger_cost_ext_v0(s),
        16 => config_setting_scp_timing(s),
        17 => frozen_ledger_keys(s),
        18 => frozen_ledger_keys_delta(s),
        19 => freeze_bypass_txs(s),
        20 => freeze_bypass_txs_delta(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ttl_entry(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(4)
}

pub fn ledger_entry_extension_v1(s: &mut Skipper) -> Skipped {
    s.optional(public_key)?;
    ledger_entry_extension_v1_ext(s)
}

pub fn stellar_value_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => ledger_close_value_signature(s),
        2 => stellar_value_proposed_value(s),
        3 => stellar_value_signed_ms_value(s),
        4 => stellar_value_proposed_ms_value(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_header_extension_v1(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    ledger_header_extension_v1_ext(s)
}

pub fn transaction_v0(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(12)?;
    s.optional(time_bounds)?;
    memo(s)?;
    s.array::<xdr::Operation>(100, operation)?;
    transaction_v0_ext(s)
}

pub fn decorated_signature(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    s.opaque(64)
}

pub fn transaction(s: &mut Skipper) -> Skipped {
    muxed_account(s)?;
    s.skip(12)?;
    preconditions(s)?;
    memo(s)?;
    s.array::<xdr::Operation>(100, operation)?;
    transaction_ext(s)
}

pub fn fee_bump_transaction(s: &mut Skipper) -> Skipped {
    muxed_account(s)?;
    s.skip(8)?;
    fee_bump_transaction_inner_tx(s)?;
    fee_bump_transaction_ext(s)
}

pub fn transaction_result_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -13 | 1 => inner_transaction_result_pair(s),
        -1..=0 => s.array::<xdr::OperationResult>(u32::MAX, operation_result),
        -18..=-14 | -12..=-2 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_result_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_transaction_meta(s: &mut Skipper) -> Skipped {
    soroban_transaction_meta_ext(s)?;
    s.array::<xdr::ContractEvent>(u32::MAX, contract_event)?;
    sc_val(s)?;
    s.array::<xdr::DiagnosticEvent>(u32::MAX, diagnostic_event)
}

pub fn operation_meta_v2(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.array::<xdr::LedgerEntryChange>(u32::MAX, ledger_entry_change)?;
    s.array::<xdr::ContractEvent>(u32::MAX, contract_event)
}

pub fn soroban_transaction_meta_v2(s: &mut Skipper) -> Skipped {
    soroban_transaction_meta_ext(s)?;
    s.optional(sc_val)
}

pub fn transaction_event(s: &mut Skipper) -> Skipped {
    transaction_event_stage(s)?;
    contract_event(s)
}

pub fn diagnostic_event(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    contract_event(s)
}

pub fn scp_envelope(s: &mut Skipper) -> Skipped {
    scp_statement(s)?;
    s.opaque(64)
}

pub fn tx_set_component(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => tx_set_component_txs_maybe_discounted_fee(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn parallel_txs_component(s: &mut Skipper) -> Skipped {
    s.optional(|s| s.skip(8))?;
    s.array::<xdr::ParallelTxExecutionStage>(u32::MAX, |s| s.array::<xdr::DependentTxCluster>(u32::MAX, |s| s.array::<xdr::TransactionEnvelope>(u32::MAX, transaction_envelope)))
}

pub fn alpha_num4(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    public_key(s)
}

pub fn alpha_num12(s: &mut Skipper) -> Skipped {
    s.skip(12)?;
    public_key(s)
}

pub fn muxed_ed25519_account(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    s.key()
}

pub fn muxed_contract(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    s.key()
}

pub fn sc_error(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.skip(4),
        1..=9 => sc_error_code(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn u_int128_parts(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn int128_parts(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn u_int256_parts(s: &mut Skipper) -> Skipped {
    s.skip(32)
}

pub fn int256_parts(s: &mut Skipper) -> Skipped {
    s.skip(32)
}

pub fn sc_map_entry(s: &mut Skipper) -> Skipped {
    s.nested(1, sc_val)?;
    s.nested(1, sc_val)
}

pub fn sc_contract_instance(s: &mut Skipper) -> Skipped {
    contract_executable(s)?;
    s.optional(|s| s.array::<xdr::ScMapEntry>(u32::MAX, |s| s.nested(4, sc_map_entry)))
}

pub fn sc_nonce_key(s: &mut Skipper) -> Skipped {
    s.skip(8)
}

pub fn signer(s: &mut Skipper) -> Skipped {
    signer_key(s)?;
    s.skip(4)
}

pub fn account_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => account_entry_extension_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn trust_line_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => trust_line_entry_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn asset(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => s.shown(Part::Asset, alpha_num4),
        2 => s.shown(Part::Asset, alpha_num12),
        _ => Err(Flaw::Unknown),
    }
}

pub fn price(s: &mut Skipper) -> Skipped {
    s.skip(8)
}

pub fn offer_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn data_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claimant(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => claimant_v0(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claimable_balance_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => claimable_balance_entry_extension_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn liquidity_pool_entry_body(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => liquidity_pool_entry_constant_product(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_code_entry_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => contract_code_entry_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn config_setting_contract_compute_v0(s: &mut Skipper) -> Skipped {
    s.skip(28)
}

pub fn config_setting_contract_ledger_cost_v0(s: &mut Skipper) -> Skipped {
    s.skip(84)
}

pub fn config_setting_contract_historical_data_v0(s: &mut Skipper) -> Skipped {
    s.skip(8)
}

pub fn config_setting_contract_events_v0(s: &mut Skipper) -> Skipped {
    s.skip(12)
}

pub fn config_setting_contract_bandwidth_v0(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn contract_cost_param_entry(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(16)
}

pub fn state_archival_settings(s: &mut Skipper) -> Skipped {
    s.skip(48)
}

pub fn config_setting_contract_execution_lanes_v0(s: &mut Skipper) -> Skipped {
    s.skip(4)
}

pub fn eviction_iterator(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn config_setting_contract_parallel_compute_v0(s: &mut Skipper) -> Skipped {
    s.skip(4)
}

pub fn config_setting_contract_ledger_cost_ext_v0(s: &mut Skipper) -> Skipped {
    s.skip(12)
}

pub fn config_setting_scp_timing(s: &mut Skipper) -> Skipped {
    s.skip(20)
}

pub fn frozen_ledger_keys(s: &mut Skipper) -> Skipped {
    s.array::<xdr::EncodedLedgerKey>(u32::MAX, |s| s.opaque(u32::MAX))
}

pub fn frozen_ledger_keys_delta(s: &mut Skipper) -> Skipped {
    s.array::<xdr::EncodedLedgerKey>(u32::MAX, |s| s.opaque(u32::MAX))?;
    s.array::<xdr::EncodedLedgerKey>(u32::MAX, |s| s.opaque(u32::MAX))
}

pub fn freeze_bypass_txs(s: &mut Skipper) -> Skipped {
    s.array::<xdr::Hash>(u32::MAX, |s| s.key())
}

pub fn freeze_bypass_txs_delta(s: &mut Skipper) -> Skipped {
    s.array::<xdr::Hash>(u32::MAX, |s| s.key())?;
    s.array::<xdr::Hash>(u32::MAX, |s| s.key())
}

pub fn ledger_entry_extension_v1_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn ledger_close_value_signature(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.opaque(64)
}

pub fn stellar_value_proposed_value(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.key()?;
    s.skip(4)?;
    ledger_close_value_signature(s)
}

pub fn stellar_value_signed_ms_value(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    ledger_close_value_signature(s)
}

pub fn stellar_value_proposed_ms_value(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    s.key()?;
    s.key()?;
    s.skip(4)?;
    ledger_close_value_signature(s)
}

pub fn ledger_header_extension_v1_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn time_bounds(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn memo(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => s.opaque(28),
        2 => s.skip(8),
        3..=4 => s.key(),
        _ => Err(Flaw::Unknown),
    }
}

pub fn operation(s: &mut Skipper) -> Skipped {
    s.optional(muxed_account)?;
    operation_body(s)
}

pub fn transaction_v0_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn muxed_account(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.key(),
        256 => muxed_account_med25519(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn preconditions(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => time_bounds(s),
        2 => preconditions_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn transaction_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => soroban_transaction_data(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn fee_bump_transaction_inner_tx(s: &mut Skipper) -> Skipped {
    match s.int()? {
        2 => transaction_v1_envelope(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn fee_bump_transaction_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn inner_transaction_result_pair(s: &mut Skipper) -> Skipped {
    s.key()?;
    inner_transaction_result(s)
}

pub fn operation_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => operation_result_tr(s),
        -6..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_transaction_meta_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => soroban_transaction_meta_ext_v1(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_event(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.optional(|s| s.key())?;
    contract_event_type(s)?;
    contract_event_body(s)
}

pub fn transaction_event_stage(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=2 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn scp_statement(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)?;
    scp_statement_pledges(s)
}

pub fn tx_set_component_txs_maybe_discounted_fee(s: &mut Skipper) -> Skipped {
    s.optional(|s| s.skip(8))?;
    s.array::<xdr::TransactionEnvelope>(u32::MAX, transaction_envelope)
}

pub fn sc_error_code(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=9 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_executable(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.key(),
        1 => Ok(()),
        2 => contract_executable_external_ref(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn signer_key(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=2 => s.key(),
        3 => signer_key_ed25519_signed_payload(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn account_entry_extension_v1(s: &mut Skipper) -> Skipped {
    liabilities(s)?;
    account_entry_extension_v1_ext(s)
}

pub fn trust_line_entry_v1(s: &mut Skipper) -> Skipped {
    liabilities(s)?;
    trust_line_entry_v1_ext(s)
}

pub fn claimant_v0(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    claim_predicate(s)
}

pub fn claimable_balance_entry_extension_v1(s: &mut Skipper) -> Skipped {
    claimable_balance_entry_extension_v1_ext(s)?;
    s.skip(4)
}

pub fn liquidity_pool_entry_constant_product(s: &mut Skipper) -> Skipped {
    liquidity_pool_constant_product_parameters(s)?;
    s.skip(32)
}

pub fn contract_code_entry_v1(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    contract_code_cost_inputs(s)
}

pub fn operation_body(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => create_account_op(s),
        1 => payment_op(s),
        2 => path_payment_strict_receive_op(s),
        3 => manage_sell_offer_op(s),
        4 => create_passive_sell_offer_op(s),
        5 => set_options_op(s),
        6 => change_trust_op(s),
        7 => s.shown(Part::Implied, allow_trust_op),
        8 => muxed_account(s),
        9 | 17 => Ok(()),
        10 => manage_data_op(s),
        11 => bump_sequence_op(s),
        12 => manage_buy_offer_op(s),
        13 => path_payment_strict_send_op(s),
        14 => create_claimable_balance_op(s),
        15 => claim_claimable_balance_op(s),
        16 => begin_sponsoring_future_reserves_op(s),
        18 => revoke_sponsorship_op(s),
        19 => clawback_op(s),
        20 => clawback_claimable_balance_op(s),
        21 => set_trust_line_flags_op(s),
        22 => liquidity_pool_deposit_op(s),
        23 => liquidity_pool_withdraw_op(s),
        24 => invoke_host_function_op(s),
        25 => extend_footprint_ttl_op(s),
        26 => restore_footprint_op(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn muxed_account_med25519(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    s.key()
}

pub fn preconditions_v2(s: &mut Skipper) -> Skipped {
    s.optional(time_bounds)?;
    s.optional(ledger_bounds)?;
    s.optional(|s| s.skip(8))?;
    s.skip(12)?;
    s.array::<xdr::SignerKey>(2, signer_key)
}

pub fn soroban_transaction_data(s: &mut Skipper) -> Skipped {
    soroban_transaction_data_ext(s)?;
    soroban_resources(s)?;
    s.skip(8)
}

pub fn inner_transaction_result(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    inner_transaction_result_result(s)?;
    inner_transaction_result_ext(s)
}

pub fn operation_result_tr(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => create_account_result(s),
        1 => payment_result(s),
        2 => path_payment_strict_receive_result(s),
        3..=4 => manage_sell_offer_result(s),
        5 => set_options_result(s),
        6 => change_trust_result(s),
        7 => allow_trust_result(s),
        8 => account_merge_result(s),
        9 => inflation_result(s),
        10 => manage_data_result(s),
        11 => bump_sequence_result(s),
        12 => manage_buy_offer_result(s),
        13 => path_payment_strict_send_result(s),
        14 => create_claimable_balance_result(s),
        15 => claim_claimable_balance_result(s),
        16 => begin_sponsoring_future_reserves_result(s),
        17 => end_sponsoring_future_reserves_result(s),
        18 => revoke_sponsorship_result(s),
        19 => clawback_result(s),
        20 => clawback_claimable_balance_result(s),
        21 => set_trust_line_flags_result(s),
        22 => liquidity_pool_deposit_result(s),
        23 => liquidity_pool_withdraw_result(s),
        24 => invoke_host_function_result(s),
        25 => extend_footprint_ttl_result(s),
        26 => restore_footprint_result(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_transaction_meta_ext_v1(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(24)
}

pub fn contract_event_type(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=2 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_event_body(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => contract_event_v0(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn scp_statement_pledges(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => scp_statement_prepare(s),
        1 => scp_statement_confirm(s),
        2 => scp_statement_externalize(s),
        3 => scp_nomination(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_executable_external_ref(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    s.opaque(u32::MAX)
}

pub fn signer_key_ed25519_signed_payload(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.opaque(64)
}

pub fn liabilities(s: &mut Skipper) -> Skipped {
    s.skip(16)
}

pub fn account_entry_extension_v1_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        2 => account_entry_extension_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn trust_line_entry_v1_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        2 => trust_line_entry_extension_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claim_predicate(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1..=2 => s.array::<xdr::ClaimPredicate>(2, |s| s.nested(2, claim_predicate)),
        3 => s.boxed::<xdr::ClaimPredicate>(|s| s.nested(2, claim_predicate)),
        4..=5 => s.skip(8),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claimable_balance_entry_extension_v1_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn liquidity_pool_constant_product_parameters(s: &mut Skipper) -> Skipped {
    asset(s)?;
    asset(s)?;
    s.skip(4)
}

pub fn contract_code_cost_inputs(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(40)
}

pub fn create_account_op(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)
}

pub fn payment_op(s: &mut Skipper) -> Skipped {
    muxed_account(s)?;
    asset(s)?;
    s.skip(8)
}

pub fn path_payment_strict_receive_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    s.skip(8)?;
    muxed_account(s)?;
    asset(s)?;
    s.skip(8)?;
    s.array::<xdr::Asset>(5, asset)
}

pub fn manage_sell_offer_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    asset(s)?;
    s.skip(8)?;
    price(s)?;
    s.skip(8)
}

pub fn create_passive_sell_offer_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    asset(s)?;
    s.skip(8)?;
    price(s)
}

pub fn set_options_op(s: &mut Skipper) -> Skipped {
    s.optional(public_key)?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.skip(4))?;
    s.optional(|s| s.opaque(32))?;
    s.optional(signer)
}

pub fn change_trust_op(s: &mut Skipper) -> Skipped {
    change_trust_asset(s)?;
    s.skip(8)
}

pub fn allow_trust_op(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    asset_code(s)?;
    s.skip(4)
}

pub fn manage_data_op(s: &mut Skipper) -> Skipped {
    s.opaque(64)?;
    s.optional(|s| s.opaque(64))
}

pub fn bump_sequence_op(s: &mut Skipper) -> Skipped {
    s.skip(8)
}

pub fn manage_buy_offer_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    asset(s)?;
    s.skip(8)?;
    price(s)?;
    s.skip(8)
}

pub fn path_payment_strict_send_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    s.skip(8)?;
    muxed_account(s)?;
    asset(s)?;
    s.skip(8)?;
    s.array::<xdr::Asset>(5, asset)
}

pub fn create_claimable_balance_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    s.skip(8)?;
    s.array::<xdr::Claimant>(10, claimant)
}

pub fn claim_claimable_balance_op(s: &mut Skipper) -> Skipped {
    claimable_balance_id(s)
}

pub fn begin_sponsoring_future_reserves_op(s: &mut Skipper) -> Skipped {
    public_key(s)
}

pub fn revoke_sponsorship_op(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => ledger_key(s),
        1 => revoke_sponsorship_op_signer(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn clawback_op(s: &mut Skipper) -> Skipped {
    asset(s)?;
    muxed_account(s)?;
    s.skip(8)
}

pub fn clawback_claimable_balance_op(s: &mut Skipper) -> Skipped {
    claimable_balance_id(s)
}

pub fn set_trust_line_flags_op(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    asset(s)?;
    s.skip(8)
}

pub fn liquidity_pool_deposit_op(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(16)?;
    price(s)?;
    price(s)
}

pub fn liquidity_pool_withdraw_op(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(24)
}

pub fn invoke_host_function_op(s: &mut Skipper) -> Skipped {
    host_function(s)?;
    s.array::<xdr::SorobanAuthorizationEntry>(u32::MAX, soroban_authorization_entry)
}

pub fn extend_footprint_ttl_op(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(4)
}

pub fn restore_footprint_op(s: &mut Skipper) -> Skipped {
    extension_point(s)
}

pub fn ledger_bounds(s: &mut Skipper) -> Skipped {
    s.skip(8)
}

pub fn soroban_transaction_data_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => soroban_resources_ext_v0(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_resources(s: &mut Skipper) -> Skipped {
    ledger_footprint(s)?;
    s.skip(12)
}

pub fn inner_transaction_result_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -1..=0 => s.array::<xdr::OperationResult>(u32::MAX, operation_result),
        -18..=-14 | -12..=-2 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn inner_transaction_result_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn create_account_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -4..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn payment_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -9..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn path_payment_strict_receive_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => path_payment_strict_receive_result_success(s),
        -12..=-10 | -8..=-1 => Ok(()),
        -9 => asset(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn manage_sell_offer_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => manage_offer_success_result(s),
        -12..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn set_options_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -10..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn change_trust_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -8..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn allow_trust_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -6..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn account_merge_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.skip(8),
        -7..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn inflation_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.array::<xdr::InflationPayout>(u32::MAX, inflation_payout),
        -1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn manage_data_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -4..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn bump_sequence_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -1..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn manage_buy_offer_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => manage_offer_success_result(s),
        -12..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn path_payment_strict_send_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => path_payment_strict_send_result_success(s),
        -12..=-10 | -8..=-1 => Ok(()),
        -9 => asset(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn create_claimable_balance_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => claimable_balance_id(s),
        -5..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claim_claimable_balance_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -6..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn begin_sponsoring_future_reserves_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -3..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn end_sponsoring_future_reserves_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -1..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn revoke_sponsorship_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -5..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn clawback_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -4..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn clawback_claimable_balance_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -3..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn set_trust_line_flags_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -5..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn liquidity_pool_deposit_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -8..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn liquidity_pool_withdraw_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -6..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn invoke_host_function_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => s.key(),
        -5..=-1 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn extend_footprint_ttl_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -3..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn restore_footprint_result(s: &mut Skipper) -> Skipped {
    match s.int()? {
        -3..=0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn contract_event_v0(s: &mut Skipper) -> Skipped {
    s.array::<xdr::ScVal>(u32::MAX, sc_val)?;
    sc_val(s)
}

pub fn scp_statement_prepare(s: &mut Skipper) -> Skipped {
    s.key()?;
    scp_ballot(s)?;
    s.optional(scp_ballot)?;
    s.optional(scp_ballot)?;
    s.skip(8)
}

pub fn scp_statement_confirm(s: &mut Skipper) -> Skipped {
    scp_ballot(s)?;
    s.skip(12)?;
    s.key()
}

pub fn scp_statement_externalize(s: &mut Skipper) -> Skipped {
    scp_ballot(s)?;
    s.skip(4)?;
    s.key()
}

pub fn scp_nomination(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.array::<xdr::Value>(u32::MAX, |s| s.opaque(u32::MAX))?;
    s.array::<xdr::Value>(u32::MAX, |s| s.opaque(u32::MAX))
}

pub fn account_entry_extension_v2(s: &mut Skipper) -> Skipped {
    s.skip(8)?;
    s.array::<xdr::SponsorshipDescriptor>(20, |s| s.optional(public_key))?;
    account_entry_extension_v2_ext(s)
}

pub fn trust_line_entry_extension_v2(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    trust_line_entry_extension_v2_ext(s)
}

pub fn change_trust_asset(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1 => s.shown(Part::Asset, alpha_num4),
        2 => s.shown(Part::Asset, alpha_num12),
        3 => s.shown(Part::Implied, liquidity_pool_parameters),
        _ => Err(Flaw::Unknown),
    }
}

pub fn asset_code(s: &mut Skipper) -> Skipped {
    match s.int()? {
        1 => s.skip(4),
        2 => s.skip(12),
        _ => Err(Flaw::Unknown),
    }
}

pub fn revoke_sponsorship_op_signer(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    signer_key(s)
}

pub fn host_function(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => invoke_contract_args(s),
        1 => create_contract_args(s),
        2 => s.opaque(u32::MAX),
        3 => create_contract_args_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_authorization_entry(s: &mut Skipper) -> Skipped {
    soroban_credentials(s)?;
    soroban_authorized_invocation(s)
}

pub fn soroban_resources_ext_v0(s: &mut Skipper) -> Skipped {
    s.array::<xdr::Uint32>(u32::MAX, |s| s.skip(4))
}

pub fn ledger_footprint(s: &mut Skipper) -> Skipped {
    s.array::<xdr::LedgerKey>(u32::MAX, ledger_key)?;
    s.array::<xdr::LedgerKey>(u32::MAX, ledger_key)
}

pub fn path_payment_strict_receive_result_success(s: &mut Skipper) -> Skipped {
    s.array::<xdr::ClaimAtom>(u32::MAX, claim_atom)?;
    simple_payment_result(s)
}

pub fn manage_offer_success_result(s: &mut Skipper) -> Skipped {
    s.array::<xdr::ClaimAtom>(u32::MAX, claim_atom)?;
    manage_offer_success_result_offer(s)
}

pub fn inflation_payout(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)
}

pub fn path_payment_strict_send_result_success(s: &mut Skipper) -> Skipped {
    s.array::<xdr::ClaimAtom>(u32::MAX, claim_atom)?;
    simple_payment_result(s)
}

pub fn scp_ballot(s: &mut Skipper) -> Skipped {
    s.skip(4)?;
    s.opaque(u32::MAX)
}

pub fn account_entry_extension_v2_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        3 => account_entry_extension_v3(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn trust_line_entry_extension_v2_ext(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn liquidity_pool_parameters(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => liquidity_pool_constant_product_parameters(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn invoke_contract_args(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    s.opaque(32)?;
    s.array::<xdr::ScVal>(u32::MAX, sc_val)
}

pub fn create_contract_args(s: &mut Skipper) -> Skipped {
    s.shown(Part::Implied, contract_id_preimage)?;
    contract_executable(s)
}

pub fn create_contract_args_v2(s: &mut Skipper) -> Skipped {
    s.shown(Part::Implied, contract_id_preimage)?;
    contract_executable(s)?;
    s.array::<xdr::ScVal>(u32::MAX, sc_val)
}

pub fn soroban_credentials(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => Ok(()),
        1..=2 => soroban_address_credentials(s),
        3 => soroban_address_credentials_with_delegates(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_authorized_invocation(s: &mut Skipper) -> Skipped {
    soroban_authorized_function(s)?;
    s.array::<xdr::SorobanAuthorizedInvocation>(u32::MAX, |s| s.nested(2, soroban_authorized_invocation))
}

pub fn claim_atom(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => claim_offer_atom_v0(s),
        1 => claim_offer_atom(s),
        2 => claim_liquidity_atom(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn simple_payment_result(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    asset(s)?;
    s.skip(8)
}

pub fn manage_offer_success_result_offer(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0..=1 => offer_entry(s),
        2 => Ok(()),
        _ => Err(Flaw::Unknown),
    }
}

pub fn account_entry_extension_v3(s: &mut Skipper) -> Skipped {
    extension_point(s)?;
    s.skip(12)
}

pub fn contract_id_preimage(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => contract_id_preimage_from_address(s),
        1 => asset(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn soroban_address_credentials(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    s.skip(12)?;
    sc_val(s)
}

pub fn soroban_address_credentials_with_delegates(s: &mut Skipper) -> Skipped {
    soroban_address_credentials(s)?;
    s.array::<xdr::SorobanDelegateSignature>(u32::MAX, soroban_delegate_signature)
}

pub fn soroban_authorized_function(s: &mut Skipper) -> Skipped {
    match s.int()? {
        0 => invoke_contract_args(s),
        1 => create_contract_args(s),
        2 => create_contract_args_v2(s),
        _ => Err(Flaw::Unknown),
    }
}

pub fn claim_offer_atom_v0(s: &mut Skipper) -> Skipped {
    s.key()?;
    s.skip(8)?;
    asset(s)?;
    s.skip(8)?;
    asset(s)?;
    s.skip(8)
}

pub fn claim_offer_atom(s: &mut Skipper) -> Skipped {
    public_key(s)?;
    s.skip(8)?;
    asset(s)?;
    s.skip(8)?;
    asset(s)?;
    s.skip(8)
}

pub fn claim_liquidity_atom(s: &mut Skipper) -> Skipped {
    s.key()?;
    asset(s)?;
    s.skip(8)?;
    asset(s)?;
    s.skip(8)
}

pub fn contract_id_preimage_from_address(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    s.key()
}

pub fn soroban_delegate_signature(s: &mut Skipper) -> Skipped {
    sc_address(s)?;
    sc_val(s)?;
    s.array::<xdr::SorobanDelegateSignature>(u32::MAX, |s| s.nested(2, soroban_delegate_signature))
}
