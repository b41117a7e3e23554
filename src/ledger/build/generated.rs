//! Written by `scripts/generate_readers.py`: one function for each XDR type in a ledger.

use stellar_xdr as xdr;

use super::{Builder, unchecked};

pub fn transaction_envelope(b: &mut Builder) -> xdr::TransactionEnvelope {
    match b.int() {
        0 => xdr::TransactionEnvelope::TxV0(transaction_v0_envelope(b)),
        2 => xdr::TransactionEnvelope::Tx(transaction_v1_envelope(b)),
        5 => xdr::TransactionEnvelope::TxFeeBump(fee_bump_transaction_envelope(b)),
        _ => unchecked(),
    }
}

pub fn transaction_result_pair(b: &mut Builder) -> xdr::TransactionResultPair {
    xdr::TransactionResultPair {
        transaction_hash: xdr::Hash(b.fixed()),
        result: transaction_result(b),
    }
}

pub fn transaction_meta(b: &mut Builder) -> xdr::TransactionMeta {
    match b.int() {
        0 => xdr::TransactionMeta::V0(b.list(operation_meta)),
        1 => xdr::TransactionMeta::V1(transaction_meta_v1(b)),
        2 => xdr::TransactionMeta::V2(transaction_meta_v2(b)),
        3 => xdr::TransactionMeta::V3(transaction_meta_v3(b)),
        4 => xdr::TransactionMeta::V4(transaction_meta_v4(b)),
        _ => unchecked(),
    }
}

pub fn upgrade_entry_meta(b: &mut Builder) -> xdr::UpgradeEntryMeta {
    xdr::UpgradeEntryMeta {
        upgrade: ledger_upgrade(b),
        changes: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
    }
}

pub fn transaction_v0_envelope(b: &mut Builder) -> xdr::TransactionV0Envelope {
    xdr::TransactionV0Envelope {
        tx: transaction_v0(b),
        signatures: b.list(decorated_signature),
    }
}

pub fn transaction_v1_envelope(b: &mut Builder) -> xdr::TransactionV1Envelope {
    xdr::TransactionV1Envelope {
        tx: transaction(b),
        signatures: b.list(decorated_signature),
    }
}

pub fn fee_bump_transaction_envelope(b: &mut Builder) -> xdr::FeeBumpTransactionEnvelope {
    xdr::FeeBumpTransactionEnvelope {
        tx: fee_bump_transaction(b),
        signatures: b.list(decorated_signature),
    }
}

pub fn transaction_result(b: &mut Builder) -> xdr::TransactionResult {
    xdr::TransactionResult {
        fee_charged: b.hyper(),
        result: transaction_result_result(b),
        ext: transaction_result_ext(b),
    }
}

pub fn operation_meta(b: &mut Builder) -> xdr::OperationMeta {
    xdr::OperationMeta {
        changes: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
    }
}

pub fn transaction_meta_v1(b: &mut Builder) -> xdr::TransactionMetaV1 {
    xdr::TransactionMetaV1 {
        tx_changes: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        operations: b.list(operation_meta),
    }
}

pub fn transaction_meta_v2(b: &mut Builder) -> xdr::TransactionMetaV2 {
    xdr::TransactionMetaV2 {
        tx_changes_before: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        operations: b.list(operation_meta),
        tx_changes_after: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
    }
}

pub fn transaction_meta_v3(b: &mut Builder) -> xdr::TransactionMetaV3 {
    xdr::TransactionMetaV3 {
        ext: extension_point(b),
        tx_changes_before: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        operations: b.list(operation_meta),
        tx_changes_after: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        soroban_meta: b.optional(soroban_transaction_meta),
    }
}

pub fn transaction_meta_v4(b: &mut Builder) -> xdr::TransactionMetaV4 {
    xdr::TransactionMetaV4 {
        ext: extension_point(b),
        tx_changes_before: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        operations: b.list(operation_meta_v2),
        tx_changes_after: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        soroban_meta: b.optional(soroban_transaction_meta_v2),
        events: b.list(transaction_event),
        diagnostic_events: b.list(diagnostic_event),
    }
}

pub fn ledger_upgrade(b: &mut Builder) -> xdr::LedgerUpgrade {
    match b.int() {
        1 => xdr::LedgerUpgrade::Version(b.int().cast_unsigned()),
        2 => xdr::LedgerUpgrade::BaseFee(b.int().cast_unsigned()),
        3 => xdr::LedgerUpgrade::MaxTxSetSize(b.int().cast_unsigned()),
        4 => xdr::LedgerUpgrade::BaseReserve(b.int().cast_unsigned()),
        5 => xdr::LedgerUpgrade::Flags(b.int().cast_unsigned()),
        6 => xdr::LedgerUpgrade::Config(config_upgrade_set_key(b)),
        7 => xdr::LedgerUpgrade::MaxSorobanTxSetSize(b.int().cast_unsigned()),
        _ => unchecked(),
    }
}

pub fn ledger_entry_change(b: &mut Builder) -> xdr::LedgerEntryChange {
    match b.int() {
        0 => xdr::LedgerEntryChange::Created(ledger_entry(b)),
        1 => xdr::LedgerEntryChange::Updated(ledger_entry(b)),
        2 => xdr::LedgerEntryChange::Removed(ledger_key(b)),
        3 => xdr::LedgerEntryChange::State(ledger_entry(b)),
        4 => xdr::LedgerEntryChange::Restored(ledger_entry(b)),
        _ => unchecked(),
    }
}

pub fn transaction_v0(b: &mut Builder) -> xdr::TransactionV0 {
    xdr::TransactionV0 {
        source_account_ed25519: xdr::Uint256(b.fixed()),
        fee: b.int().cast_unsigned(),
        seq_num: xdr::SequenceNumber(b.hyper()),
        time_bounds: b.optional(time_bounds),
        memo: memo(b),
        operations: b.list(operation),
        ext: transaction_v0_ext(b),
    }
}

pub fn decorated_signature(b: &mut Builder) -> xdr::DecoratedSignature {
    xdr::DecoratedSignature {
        hint: xdr::SignatureHint(b.fixed()),
        signature: xdr::Signature(b.opaque()),
    }
}

pub fn transaction(b: &mut Builder) -> xdr::Transaction {
    xdr::Transaction {
        source_account: muxed_account(b),
        fee: b.int().cast_unsigned(),
        seq_num: xdr::SequenceNumber(b.hyper()),
        cond: preconditions(b),
        memo: memo(b),
        operations: b.list(operation),
        ext: transaction_ext(b),
    }
}

pub fn fee_bump_transaction(b: &mut Builder) -> xdr::FeeBumpTransaction {
    xdr::FeeBumpTransaction {
        fee_source: muxed_account(b),
        fee: b.hyper(),
        inner_tx: fee_bump_transaction_inner_tx(b),
        ext: fee_bump_transaction_ext(b),
    }
}

pub fn transaction_result_result(b: &mut Builder) -> xdr::TransactionResultResult {
    match b.int() {
        1 => xdr::TransactionResultResult::TxFeeBumpInnerSuccess(inner_transaction_result_pair(b)),
        -13 => xdr::TransactionResultResult::TxFeeBumpInnerFailed(inner_transaction_result_pair(b)),
        0 => xdr::TransactionResultResult::TxSuccess(b.list(operation_result)),
        -1 => xdr::TransactionResultResult::TxFailed(b.list(operation_result)),
        -2 => xdr::TransactionResultResult::TxTooEarly,
        -3 => xdr::TransactionResultResult::TxTooLate,
        -4 => xdr::TransactionResultResult::TxMissingOperation,
        -5 => xdr::TransactionResultResult::TxBadSeq,
        -6 => xdr::TransactionResultResult::TxBadAuth,
        -7 => xdr::TransactionResultResult::TxInsufficientBalance,
        -8 => xdr::TransactionResultResult::TxNoAccount,
        -9 => xdr::TransactionResultResult::TxInsufficientFee,
        -10 => xdr::TransactionResultResult::TxBadAuthExtra,
        -11 => xdr::TransactionResultResult::TxInternalError,
        -12 => xdr::TransactionResultResult::TxNotSupported,
        -14 => xdr::TransactionResultResult::TxBadSponsorship,
        -15 => xdr::TransactionResultResult::TxBadMinSeqAgeOrGap,
        -16 => xdr::TransactionResultResult::TxMalformed,
        -17 => xdr::TransactionResultResult::TxSorobanInvalid,
        -18 => xdr::TransactionResultResult::TxFrozenKeyAccessed,
        _ => unchecked(),
    }
}

pub fn transaction_result_ext(b: &mut Builder) -> xdr::TransactionResultExt {
    match b.int() {
        0 => xdr::TransactionResultExt::V0,
        _ => unchecked(),
    }
}

pub fn extension_point(b: &mut Builder) -> xdr::ExtensionPoint {
    match b.int() {
        0 => xdr::ExtensionPoint::V0,
        _ => unchecked(),
    }
}

pub fn soroban_transaction_meta(b: &mut Builder) -> xdr::SorobanTransactionMeta {
    xdr::SorobanTransactionMeta {
        ext: soroban_transaction_meta_ext(b),
        events: b.list(contract_event),
        return_value: sc_val(b),
        diagnostic_events: b.list(diagnostic_event),
    }
}

pub fn operation_meta_v2(b: &mut Builder) -> xdr::OperationMetaV2 {
    xdr::OperationMetaV2 {
        ext: extension_point(b),
        changes: xdr::LedgerEntryChanges(b.list(ledger_entry_change)),
        events: b.list(contract_event),
    }
}

pub fn soroban_transaction_meta_v2(b: &mut Builder) -> xdr::SorobanTransactionMetaV2 {
    xdr::SorobanTransactionMetaV2 {
        ext: soroban_transaction_meta_ext(b),
        return_value: b.optional(sc_val),
    }
}

pub fn transaction_event(b: &mut Builder) -> xdr::TransactionEvent {
    xdr::TransactionEvent {
        stage: transaction_event_stage(b),
        event: contract_event(b),
    }
}

pub fn diagnostic_event(b: &mut Builder) -> xdr::DiagnosticEvent {
    xdr::DiagnosticEvent {
        in_successful_contract_call: b.int() == 1,
        event: contract_event(b),
    }
}

pub fn config_upgrade_set_key(b: &mut Builder) -> xdr::ConfigUpgradeSetKey {
    xdr::ConfigUpgradeSetKey {
        contract_id: xdr::ContractId(xdr::Hash(b.fixed())),
        content_hash: xdr::Hash(b.fixed()),
    }
}

pub fn ledger_entry(b: &mut Builder) -> xdr::LedgerEntry {
    xdr::LedgerEntry {
        last_modified_ledger_seq: b.int().cast_unsigned(),
        data: ledger_entry_data(b),
        ext: ledger_entry_ext(b),
    }
}

pub fn ledger_key(b: &mut Builder) -> xdr::LedgerKey {
    match b.int() {
        0 => xdr::LedgerKey::Account(ledger_key_account(b)),
        1 => xdr::LedgerKey::Trustline(ledger_key_trust_line(b)),
        2 => xdr::LedgerKey::Offer(ledger_key_offer(b)),
        3 => xdr::LedgerKey::Data(ledger_key_data(b)),
        4 => xdr::LedgerKey::ClaimableBalance(ledger_key_claimable_balance(b)),
        5 => xdr::LedgerKey::LiquidityPool(ledger_key_liquidity_pool(b)),
        6 => xdr::LedgerKey::ContractData(ledger_key_contract_data(b)),
        7 => xdr::LedgerKey::ContractCode(ledger_key_contract_code(b)),
        8 => xdr::LedgerKey::ConfigSetting(ledger_key_config_setting(b)),
        9 => xdr::LedgerKey::Ttl(ledger_key_ttl(b)),
        _ => unchecked(),
    }
}

pub fn time_bounds(b: &mut Builder) -> xdr::TimeBounds {
    xdr::TimeBounds {
        min_time: xdr::TimePoint(b.hyper().cast_unsigned()),
        max_time: xdr::TimePoint(b.hyper().cast_unsigned()),
    }
}

pub fn memo(b: &mut Builder) -> xdr::Memo {
    match b.int() {
        0 => xdr::Memo::None,
        1 => xdr::Memo::Text(b.opaque()),
        2 => xdr::Memo::Id(b.hyper().cast_unsigned()),
        3 => xdr::Memo::Hash(xdr::Hash(b.fixed())),
        4 => xdr::Memo::Return(xdr::Hash(b.fixed())),
        _ => unchecked(),
    }
}

pub fn operation(b: &mut Builder) -> xdr::Operation {
    xdr::Operation {
        source_account: b.optional(muxed_account),
        body: operation_body(b),
    }
}

pub fn transaction_v0_ext(b: &mut Builder) -> xdr::TransactionV0Ext {
    match b.int() {
        0 => xdr::TransactionV0Ext::V0,
        _ => unchecked(),
    }
}

pub fn muxed_account(b: &mut Builder) -> xdr::MuxedAccount {
    match b.int() {
        0 => xdr::MuxedAccount::Ed25519(xdr::Uint256(b.fixed())),
        256 => xdr::MuxedAccount::MuxedEd25519(muxed_account_med25519(b)),
        _ => unchecked(),
    }
}

pub fn preconditions(b: &mut Builder) -> xdr::Preconditions {
    match b.int() {
        0 => xdr::Preconditions::None,
        1 => xdr::Preconditions::Time(time_bounds(b)),
        2 => xdr::Preconditions::V2(preconditions_v2(b)),
        _ => unchecked(),
    }
}

pub fn transaction_ext(b: &mut Builder) -> xdr::TransactionExt {
    match b.int() {
        0 => xdr::TransactionExt::V0,
        1 => xdr::TransactionExt::V1(soroban_transaction_data(b)),
        _ => unchecked(),
    }
}

pub fn fee_bump_transaction_inner_tx(b: &mut Builder) -> xdr::FeeBumpTransactionInnerTx {
    match b.int() {
        2 => xdr::FeeBumpTransactionInnerTx::Tx(transaction_v1_envelope(b)),
        _ => unchecked(),
    }
}

pub fn fee_bump_transaction_ext(b: &mut Builder) -> xdr::FeeBumpTransactionExt {
    match b.int() {
        0 => xdr::FeeBumpTransactionExt::V0,
        _ => unchecked(),
    }
}

pub fn inner_transaction_result_pair(b: &mut Builder) -> xdr::InnerTransactionResultPair {
    xdr::InnerTransactionResultPair {
        transaction_hash: xdr::Hash(b.fixed()),
        result: inner_transaction_result(b),
    }
}

pub fn operation_result(b: &mut Builder) -> xdr::OperationResult {
    match b.int() {
        0 => xdr::OperationResult::OpInner(operation_result_tr(b)),
        -1 => xdr::OperationResult::OpBadAuth,
        -2 => xdr::OperationResult::OpNoAccount,
        -3 => xdr::OperationResult::OpNotSupported,
        -4 => xdr::OperationResult::OpTooManySubentries,
        -5 => xdr::OperationResult::OpExceededWorkLimit,
        -6 => xdr::OperationResult::OpTooManySponsoring,
        _ => unchecked(),
    }
}

pub fn soroban_transaction_meta_ext(b: &mut Builder) -> xdr::SorobanTransactionMetaExt {
    match b.int() {
        0 => xdr::SorobanTransactionMetaExt::V0,
        1 => xdr::SorobanTransactionMetaExt::V1(soroban_transaction_meta_ext_v1(b)),
        _ => unchecked(),
    }
}

pub fn contract_event(b: &mut Builder) -> xdr::ContractEvent {
    xdr::ContractEvent {
        ext: extension_point(b),
        contract_id: b.optional(|b| xdr::ContractId(xdr::Hash(b.fixed()))),
        type_: contract_event_type(b),
        body: contract_event_body(b),
    }
}

pub fn sc_val(b: &mut Builder) -> xdr::ScVal {
    match b.int() {
        0 => xdr::ScVal::Bool(b.int() == 1),
        1 => xdr::ScVal::Void,
        2 => xdr::ScVal::Error(sc_error(b)),
        3 => xdr::ScVal::U32(b.int().cast_unsigned()),
        4 => xdr::ScVal::I32(b.int()),
        5 => xdr::ScVal::U64(b.hyper().cast_unsigned()),
        6 => xdr::ScVal::I64(b.hyper()),
        7 => xdr::ScVal::Timepoint(xdr::TimePoint(b.hyper().cast_unsigned())),
        8 => xdr::ScVal::Duration(xdr::Duration(b.hyper().cast_unsigned())),
        9 => xdr::ScVal::U128(u_int128_parts(b)),
        10 => xdr::ScVal::I128(int128_parts(b)),
        11 => xdr::ScVal::U256(u_int256_parts(b)),
        12 => xdr::ScVal::I256(int256_parts(b)),
        13 => xdr::ScVal::Bytes(xdr::ScBytes(b.opaque())),
        14 => xdr::ScVal::String(xdr::ScString(b.opaque())),
        15 => xdr::ScVal::Symbol(xdr::ScSymbol(b.opaque())),
        16 => xdr::ScVal::Vec(b.optional(|b| xdr::ScVec(b.list(sc_val)))),
        17 => xdr::ScVal::Map(b.optional(|b| xdr::ScMap(b.list(sc_map_entry)))),
        18 => xdr::ScVal::Address(sc_address(b)),
        19 => xdr::ScVal::ContractInstance(sc_contract_instance(b)),
        20 => xdr::ScVal::LedgerKeyContractInstance,
        21 => xdr::ScVal::LedgerKeyNonce(sc_nonce_key(b)),
        22 => xdr::ScVal::ExecutableTag(xdr::ScString(b.opaque())),
        _ => unchecked(),
    }
}

pub fn transaction_event_stage(b: &mut Builder) -> xdr::TransactionEventStage {
    match b.int() {
        0 => xdr::TransactionEventStage::BeforeAllTxs,
        1 => xdr::TransactionEventStage::AfterTx,
        2 => xdr::TransactionEventStage::AfterAllTxs,
        _ => unchecked(),
    }
}

pub fn ledger_entry_data(b: &mut Builder) -> xdr::LedgerEntryData {
    match b.int() {
        0 => xdr::LedgerEntryData::Account(account_entry(b)),
        1 => xdr::LedgerEntryData::Trustline(trust_line_entry(b)),
        2 => xdr::LedgerEntryData::Offer(offer_entry(b)),
        3 => xdr::LedgerEntryData::Data(data_entry(b)),
        4 => xdr::LedgerEntryData::ClaimableBalance(claimable_balance_entry(b)),
        5 => xdr::LedgerEntryData::LiquidityPool(liquidity_pool_entry(b)),
        6 => xdr::LedgerEntryData::ContractData(contract_data_entry(b)),
        7 => xdr::LedgerEntryData::ContractCode(contract_code_entry(b)),
        8 => xdr::LedgerEntryData::ConfigSetting(config_setting_entry(b)),
        9 => xdr::LedgerEntryData::Ttl(ttl_entry(b)),
        _ => unchecked(),
    }
}

pub fn ledger_entry_ext(b: &mut Builder) -> xdr::LedgerEntryExt {
    match b.int() {
        0 => xdr::LedgerEntryExt::V0,
        1 => xdr::LedgerEntryExt::V1(ledger_entry_extension_v1(b)),
        _ => unchecked(),
    }
}

pub fn ledger_key_account(b: &mut Builder) -> xdr::LedgerKeyAccount {
    xdr::LedgerKeyAccount {
        account_id: xdr::AccountId(public_key(b)),
    }
}

pub fn ledger_key_trust_line(b: &mut Builder) -> xdr::LedgerKeyTrustLine {
    xdr::LedgerKeyTrustLine {
        account_id: xdr::AccountId(public_key(b)),
        asset: trust_line_asset(b),
    }
}

pub fn ledger_key_offer(b: &mut Builder) -> xdr::LedgerKeyOffer {
    xdr::LedgerKeyOffer {
        seller_id: xdr::AccountId(public_key(b)),
        offer_id: b.hyper(),
    }
}

pub fn ledger_key_data(b: &mut Builder) -> xdr::LedgerKeyData {
    xdr::LedgerKeyData {
        account_id: xdr::AccountId(public_key(b)),
        data_name: xdr::String64(b.opaque()),
    }
}

pub fn ledger_key_claimable_balance(b: &mut Builder) -> xdr::LedgerKeyClaimableBalance {
    xdr::LedgerKeyClaimableBalance {
        balance_id: claimable_balance_id(b),
    }
}

pub fn ledger_key_liquidity_pool(b: &mut Builder) -> xdr::LedgerKeyLiquidityPool {
    xdr::LedgerKeyLiquidityPool {
        liquidity_pool_id: xdr::PoolId(xdr::Hash(b.fixed())),
    }
}

pub fn ledger_key_contract_data(b: &mut Builder) -> xdr::LedgerKeyContractData {
    xdr::LedgerKeyContractData {
        contract: sc_address(b),
        key: sc_val(b),
        durability: contract_data_durability(b),
    }
}

pub fn ledger_key_contract_code(b: &mut Builder) -> xdr::LedgerKeyContractCode {
    xdr::LedgerKeyContractCode {
        hash: xdr::Hash(b.fixed()),
    }
}

pub fn ledger_key_config_setting(b: &mut Builder) -> xdr::LedgerKeyConfigSetting {
    xdr::LedgerKeyConfigSetting {
        config_setting_id: config_setting_id(b),
    }
}

pub fn ledger_key_ttl(b: &mut Builder) -> xdr::LedgerKeyTtl {
    xdr::LedgerKeyTtl {
        key_hash: xdr::Hash(b.fixed()),
    }
}

pub fn operation_body(b: &mut Builder) -> xdr::OperationBody {
    match b.int() {
        0 => xdr::OperationBody::CreateAccount(create_account_op(b)),
        1 => xdr::OperationBody::Payment(payment_op(b)),
        2 => xdr::OperationBody::PathPaymentStrictReceive(path_payment_strict_receive_op(b)),
        3 => xdr::OperationBody::ManageSellOffer(manage_sell_offer_op(b)),
        4 => xdr::OperationBody::CreatePassiveSellOffer(create_passive_sell_offer_op(b)),
        5 => xdr::OperationBody::SetOptions(set_options_op(b)),
        6 => xdr::OperationBody::ChangeTrust(change_trust_op(b)),
        7 => xdr::OperationBody::AllowTrust(allow_trust_op(b)),
        8 => xdr::OperationBody::AccountMerge(muxed_account(b)),
        9 => xdr::OperationBody::Inflation,
        10 => xdr::OperationBody::ManageData(manage_data_op(b)),
        11 => xdr::OperationBody::BumpSequence(bump_sequence_op(b)),
        12 => xdr::OperationBody::ManageBuyOffer(manage_buy_offer_op(b)),
        13 => xdr::OperationBody::PathPaymentStrictSend(path_payment_strict_send_op(b)),
        14 => xdr::OperationBody::CreateClaimableBalance(create_claimable_balance_op(b)),
        15 => xdr::OperationBody::ClaimClaimableBalance(claim_claimable_balance_op(b)),
        16 => xdr::OperationBody::BeginSponsoringFutureReserves(begin_sponsoring_future_reserves_op(b)),
        17 => xdr::OperationBody::EndSponsoringFutureReserves,
        18 => xdr::OperationBody::RevokeSponsorship(revoke_sponsorship_op(b)),
        19 => xdr::OperationBody::Clawback(clawback_op(b)),
        20 => xdr::OperationBody::ClawbackClaimableBalance(clawback_claimable_balance_op(b)),
        21 => xdr::OperationBody::SetTrustLineFlags(set_trust_line_flags_op(b)),
        22 => xdr::OperationBody::LiquidityPoolDeposit(liquidity_pool_deposit_op(b)),
        23 => xdr::OperationBody::LiquidityPoolWithdraw(liquidity_pool_withdraw_op(b)),
        24 => xdr::OperationBody::InvokeHostFunction(invoke_host_function_op(b)),
        25 => xdr::OperationBody::ExtendFootprintTtl(extend_footprint_ttl_op(b)),
        26 => xdr::OperationBody::RestoreFootprint(restore_footprint_op(b)),
        _ => unchecked(),
    }
}

pub fn muxed_account_med25519(b: &mut Builder) -> xdr::MuxedAccountMed25519 {
    xdr::MuxedAccountMed25519 {
        id: b.hyper().cast_unsigned(),
        ed25519: xdr::Uint256(b.fixed()),
    }
}

pub fn preconditions_v2(b: &mut Builder) -> xdr::PreconditionsV2 {
    xdr::PreconditionsV2 {
        time_bounds: b.optional(time_bounds),
        ledger_bounds: b.optional(ledger_bounds),
        min_seq_num: b.optional(|b| xdr::SequenceNumber(b.hyper())),
        min_seq_age: xdr::Duration(b.hyper().cast_unsigned()),
        min_seq_ledger_gap: b.int().cast_unsigned(),
        extra_signers: b.list(signer_key),
    }
}

pub fn soroban_transaction_data(b: &mut Builder) -> xdr::SorobanTransactionData {
    xdr::SorobanTransactionData {
        ext: soroban_transaction_data_ext(b),
        resources: soroban_resources(b),
        resource_fee: b.hyper(),
    }
}

pub fn inner_transaction_result(b: &mut Builder) -> xdr::InnerTransactionResult {
    xdr::InnerTransactionResult {
        fee_charged: b.hyper(),
        result: inner_transaction_result_result(b),
        ext: inner_transaction_result_ext(b),
    }
}

pub fn operation_result_tr(b: &mut Builder) -> xdr::OperationResultTr {
    match b.int() {
        0 => xdr::OperationResultTr::CreateAccount(create_account_result(b)),
        1 => xdr::OperationResultTr::Payment(payment_result(b)),
        2 => xdr::OperationResultTr::PathPaymentStrictReceive(path_payment_strict_receive_result(b)),
        3 => xdr::OperationResultTr::ManageSellOffer(manage_sell_offer_result(b)),
        4 => xdr::OperationResultTr::CreatePassiveSellOffer(manage_sell_offer_result(b)),
        5 => xdr::OperationResultTr::SetOptions(set_options_result(b)),
        6 => xdr::OperationResultTr::ChangeTrust(change_trust_result(b)),
        7 => xdr::OperationResultTr::AllowTrust(allow_trust_result(b)),
        8 => xdr::OperationResultTr::AccountMerge(account_merge_result(b)),
        9 => xdr::OperationResultTr::Inflation(inflation_result(b)),
        10 => xdr::OperationResultTr::ManageData(manage_data_result(b)),
        11 => xdr::OperationResultTr::BumpSequence(bump_sequence_result(b)),
        12 => xdr::OperationResultTr::ManageBuyOffer(manage_buy_offer_result(b)),
        13 => xdr::OperationResultTr::PathPaymentStrictSend(path_payment_strict_send_result(b)),
        14 => xdr::OperationResultTr::CreateClaimableBalance(create_claimable_balance_result(b)),
        15 => xdr::OperationResultTr::ClaimClaimableBalance(claim_claimable_balance_result(b)),
        16 => xdr::OperationResultTr::BeginSponsoringFutureReserves(begin_sponsoring_future_reserves_result(b)),
        17 => xdr::OperationResultTr::EndSponsoringFutureReserves(end_sponsoring_future_reserves_result(b)),
        18 => xdr::OperationResultTr::RevokeSponsorship(revoke_sponsorship_result(b)),
        19 => xdr::OperationResultTr::Clawback(clawback_result(b)),
        20 => xdr::OperationResultTr::ClawbackClaimableBalance(clawback_claimable_balance_result(b)),
        21 => xdr::OperationResultTr::SetTrustLineFlags(set_trust_line_flags_result(b)),
        22 => xdr::OperationResultTr::LiquidityPoolDeposit(liquidity_pool_deposit_result(b)),
        23 => xdr::OperationResultTr::LiquidityPoolWithdraw(liquidity_pool_withdraw_result(b)),
        24 => xdr::OperationResultTr::InvokeHostFunction(invoke_host_function_result(b)),
        25 => xdr::OperationResultTr::ExtendFootprintTtl(extend_footprint_ttl_result(b)),
        26 => xdr::OperationResultTr::RestoreFootprint(restore_footprint_result(b)),
        _ => unchecked(),
    }
}

pub fn soroban_transaction_meta_ext_v1(b: &mut Builder) -> xdr::SorobanTransactionMetaExtV1 {
    xdr::SorobanTransactionMetaExtV1 {
        ext: extension_point(b),
        total_non_refundable_resource_fee_charged: b.hyper(),
        total_refundable_resource_fee_charged: b.hyper(),
        rent_fee_charged: b.hyper(),
    }
}

pub fn contract_event_type(b: &mut Builder) -> xdr::ContractEventType {
    match b.int() {
        0 => xdr::ContractEventType::System,
        1 => xdr::ContractEventType::Contract,
        2 => xdr::ContractEventType::Diagnostic,
        _ => unchecked(),
    }
}

pub fn contract_event_body(b: &mut Builder) -> xdr::ContractEventBody {
    match b.int() {
        0 => xdr::ContractEventBody::V0(contract_event_v0(b)),
        _ => unchecked(),
    }
}

pub fn sc_error(b: &mut Builder) -> xdr::ScError {
    match b.int() {
        0 => xdr::ScError::Contract(b.int().cast_unsigned()),
        1 => xdr::ScError::WasmVm(sc_error_code(b)),
        2 => xdr::ScError::Context(sc_error_code(b)),
        3 => xdr::ScError::Storage(sc_error_code(b)),
        4 => xdr::ScError::Object(sc_error_code(b)),
        5 => xdr::ScError::Crypto(sc_error_code(b)),
        6 => xdr::ScError::Events(sc_error_code(b)),
        7 => xdr::ScError::Budget(sc_error_code(b)),
        8 => xdr::ScError::Value(sc_error_code(b)),
        9 => xdr::ScError::Auth(sc_error_code(b)),
        _ => unchecked(),
    }
}

pub fn u_int128_parts(b: &mut Builder) -> xdr::UInt128Parts {
    xdr::UInt128Parts {
        hi: b.hyper().cast_unsigned(),
        lo: b.hyper().cast_unsigned(),
    }
}

pub fn int128_parts(b: &mut Builder) -> xdr::Int128Parts {
    xdr::Int128Parts {
        hi: b.hyper(),
        lo: b.hyper().cast_unsigned(),
    }
}

pub fn u_int256_parts(b: &mut Builder) -> xdr::UInt256Parts {
    xdr::UInt256Parts {
        hi_hi: b.hyper().cast_unsigned(),
        hi_lo: b.hyper().cast_unsigned(),
        lo_hi: b.hyper().cast_unsigned(),
        lo_lo: b.hyper().cast_unsigned(),
    }
}

pub fn int256_parts(b: &mut Builder) -> xdr::Int256Parts {
    xdr::Int256Parts {
        hi_hi: b.hyper(),
        hi_lo: b.hyper().cast_unsigned(),
        lo_hi: b.hyper().cast_unsigned(),
        lo_lo: b.hyper().cast_unsigned(),
    }
}

pub fn sc_map_entry(b: &mut Builder) -> xdr::ScMapEntry {
    xdr::ScMapEntry {
        key: sc_val(b),
        val: sc_val(b),
    }
}

pub fn sc_address(b: &mut Builder) -> xdr::ScAddress {
    match b.int() {
        0 => xdr::ScAddress::Account(xdr::AccountId(public_key(b))),
        1 => xdr::ScAddress::Contract(xdr::ContractId(xdr::Hash(b.fixed()))),
        2 => xdr::ScAddress::MuxedAccount(muxed_ed25519_account(b)),
        3 => xdr::ScAddress::ClaimableBalance(claimable_balance_id(b)),
        4 => xdr::ScAddress::LiquidityPool(xdr::PoolId(xdr::Hash(b.fixed()))),
        5 => xdr::ScAddress::MuxedContract(muxed_contract(b)),
        _ => unchecked(),
    }
}

pub fn sc_contract_instance(b: &mut Builder) -> xdr::ScContractInstance {
    xdr::ScContractInstance {
        executable: contract_executable(b),
        storage: b.optional(|b| xdr::ScMap(b.list(sc_map_entry))),
    }
}

pub fn sc_nonce_key(b: &mut Builder) -> xdr::ScNonceKey {
    xdr::ScNonceKey {
        nonce: b.hyper(),
    }
}

pub fn account_entry(b: &mut Builder) -> xdr::AccountEntry {
    xdr::AccountEntry {
        account_id: xdr::AccountId(public_key(b)),
        balance: b.hyper(),
        seq_num: xdr::SequenceNumber(b.hyper()),
        num_sub_entries: b.int().cast_unsigned(),
        inflation_dest: b.optional(|b| xdr::AccountId(public_key(b))),
        flags: b.int().cast_unsigned(),
        home_domain: xdr::String32(b.opaque()),
        thresholds: xdr::Thresholds(b.fixed()),
        signers: b.list(signer),
        ext: account_entry_ext(b),
    }
}

pub fn trust_line_entry(b: &mut Builder) -> xdr::TrustLineEntry {
    xdr::TrustLineEntry {
        account_id: xdr::AccountId(public_key(b)),
        asset: trust_line_asset(b),
        balance: b.hyper(),
        limit: b.hyper(),
        flags: b.int().cast_unsigned(),
        ext: trust_line_entry_ext(b),
    }
}

pub fn offer_entry(b: &mut Builder) -> xdr::OfferEntry {
    xdr::OfferEntry {
        seller_id: xdr::AccountId(public_key(b)),
        offer_id: b.hyper(),
        selling: asset(b),
        buying: asset(b),
        amount: b.hyper(),
        price: price(b),
        flags: b.int().cast_unsigned(),
        ext: offer_entry_ext(b),
    }
}

pub fn data_entry(b: &mut Builder) -> xdr::DataEntry {
    xdr::DataEntry {
        account_id: xdr::AccountId(public_key(b)),
        data_name: xdr::String64(b.opaque()),
        data_value: xdr::DataValue(b.opaque()),
        ext: data_entry_ext(b),
    }
}

pub fn claimable_balance_entry(b: &mut Builder) -> xdr::ClaimableBalanceEntry {
    xdr::ClaimableBalanceEntry {
        balance_id: claimable_balance_id(b),
        claimants: b.list(claimant),
        asset: asset(b),
        amount: b.hyper(),
        ext: claimable_balance_entry_ext(b),
    }
}

pub fn liquidity_pool_entry(b: &mut Builder) -> xdr::LiquidityPoolEntry {
    xdr::LiquidityPoolEntry {
        liquidity_pool_id: xdr::PoolId(xdr::Hash(b.fixed())),
        body: liquidity_pool_entry_body(b),
    }
}

pub fn contract_data_entry(b: &mut Builder) -> xdr::ContractDataEntry {
    xdr::ContractDataEntry {
        ext: extension_point(b),
        contract: sc_address(b),
        key: sc_val(b),
        durability: contract_data_durability(b),
        val: sc_val(b),
    }
}

pub fn contract_code_entry(b: &mut Builder) -> xdr::ContractCodeEntry {
    xdr::ContractCodeEntry {
        ext: contract_code_entry_ext(b),
        hash: xdr::Hash(b.fixed()),
        code: b.opaque(),
    }
}

pub fn config_setting_entry(b: &mut Builder) -> xdr::ConfigSettingEntry {
    match b.int() {
        0 => xdr::ConfigSettingEntry::ContractMaxSizeBytes(b.int().cast_unsigned()),
        1 => xdr::ConfigSettingEntry::ContractComputeV0(config_setting_contract_compute_v0(b)),
        2 => xdr::ConfigSettingEntry::ContractLedgerCostV0(config_setting_contract_ledger_cost_v0(b)),
        3 => xdr::ConfigSettingEntry::ContractHistoricalDataV0(config_setting_contract_historical_data_v0(b)),
        4 => xdr::ConfigSettingEntry::ContractEventsV0(config_setting_contract_events_v0(b)),
        5 => xdr::ConfigSettingEntry::ContractBandwidthV0(config_setting_contract_bandwidth_v0(b)),
        6 => xdr::ConfigSettingEntry::ContractCostParamsCpuInstructions(xdr::ContractCostParams(b.list(contract_cost_param_entry))),
        7 => xdr::ConfigSettingEntry::ContractCostParamsMemoryBytes(xdr::ContractCostParams(b.list(contract_cost_param_entry))),
        8 => xdr::ConfigSettingEntry::ContractDataKeySizeBytes(b.int().cast_unsigned()),
        9 => xdr::ConfigSettingEntry::ContractDataEntrySizeBytes(b.int().cast_unsigned()),
        10 => xdr::ConfigSettingEntry::StateArchival(state_archival_settings(b)),
        11 => xdr::ConfigSettingEntry::ContractExecutionLanes(config_setting_contract_execution_lanes_v0(b)),
        12 => xdr::ConfigSettingEntry::LiveSorobanStateSizeWindow(b.list(|b| b.hyper().cast_unsigned())),
        13 => xdr::ConfigSettingEntry::EvictionIterator(eviction_iterator(b)),
        14 => xdr::ConfigSettingEntry::ContractParallelComputeV0(config_setting_contract_parallel_compute_v0(b)),
        15 => xdr::ConfigSettingEntry::ContractLedgerCostExtV0(config_setting_contract_ledger_cost_ext_v0(b)),
        16 => xdr::ConfigSettingEntry::ScpTiming(config_setting_scp_timing(b)),
        17 => xdr::ConfigSettingEntry::FrozenLedgerKeys(frozen_ledger_keys(b)),
        18 => xdr::ConfigSettingEntry::FrozenLedgerKeysDelta(frozen_ledger_keys_delta(b)),
        19 => xdr::ConfigSettingEntry::FreezeBypassTxs(freeze_bypass_txs(b)),
        20 => xdr::ConfigSettingEntry::FreezeBypassTxsDelta(freeze_bypass_txs_delta(b)),
        _ => unchecked(),
    }
}

pub fn ttl_entry(b: &mut Builder) -> xdr::TtlEntry {
    xdr::TtlEntry {
        key_hash: xdr::Hash(b.fixed()),
        live_until_ledger_seq: b.int().cast_unsigned(),
    }
}

pub fn ledger_entry_extension_v1(b: &mut Builder) -> xdr::LedgerEntryExtensionV1 {
    xdr::LedgerEntryExtensionV1 {
        sponsoring_id: xdr::SponsorshipDescriptor(b.optional(|b| xdr::AccountId(public_key(b)))),
        ext: ledger_entry_extension_v1_ext(b),
    }
}

pub fn public_key(b: &mut Builder) -> xdr::PublicKey {
    match b.int() {
        0 => xdr::PublicKey::PublicKeyTypeEd25519(xdr::Uint256(b.fixed())),
        _ => unchecked(),
    }
}

pub fn trust_line_asset(b: &mut Builder) -> xdr::TrustLineAsset {
    match b.int() {
        0 => xdr::TrustLineAsset::Native,
        1 => xdr::TrustLineAsset::CreditAlphanum4(alpha_num4(b)),
        2 => xdr::TrustLineAsset::CreditAlphanum12(alpha_num12(b)),
        3 => xdr::TrustLineAsset::PoolShare(xdr::PoolId(xdr::Hash(b.fixed()))),
        _ => unchecked(),
    }
}

pub fn claimable_balance_id(b: &mut Builder) -> xdr::ClaimableBalanceId {
    match b.int() {
        0 => xdr::ClaimableBalanceId::ClaimableBalanceIdTypeV0(xdr::Hash(b.fixed())),
        _ => unchecked(),
    }
}

pub fn contract_data_durability(b: &mut Builder) -> xdr::ContractDataDurability {
    match b.int() {
        0 => xdr::ContractDataDurability::Temporary,
        1 => xdr::ContractDataDurability::Persistent,
        _ => unchecked(),
    }
}

pub fn config_setting_id(b: &mut Builder) -> xdr::ConfigSettingId {
    match b.int() {
        0 => xdr::ConfigSettingId::ContractMaxSizeBytes,
        1 => xdr::ConfigSettingId::ContractComputeV0,
        2 => xdr::ConfigSettingId::ContractLedgerCostV0,
        3 => xdr::ConfigSettingId::ContractHistoricalDataV0,
        4 => xdr::ConfigSettingId::ContractEventsV0,
        5 => xdr::ConfigSettingId::ContractBandwidthV0,
        6 => xdr::ConfigSettingId::ContractCostParamsCpuInstructions,
        7 => xdr::ConfigSettingId::ContractCostParamsMemoryBytes,
        8 => xdr::ConfigSettingId::ContractDataKeySizeBytes,
        9 => xdr::ConfigSettingId::ContractDataEntrySizeBytes,
        10 => xdr::ConfigSettingId::StateArchival,
        11 => xdr::ConfigSettingId::ContractExecutionLanes,
        12 => xdr::ConfigSettingId::LiveSorobanStateSizeWindow,
        13 => xdr::ConfigSettingId::EvictionIterator,
        14 => xdr::ConfigSettingId::ContractParallelComputeV0,
        15 => xdr::ConfigSettingId::ContractLedgerCostExtV0,
        16 => xdr::ConfigSettingId::ScpTiming,
        17 => xdr::ConfigSettingId::FrozenLedgerKeys,
        18 => xdr::ConfigSettingId::FrozenLedgerKeysDelta,
        19 => xdr::ConfigSettingId::FreezeBypassTxs,
        20 => xdr::ConfigSettingId::FreezeBypassTxsDelta,
        _ => unchecked(),
    }
}

pub fn create_account_op(b: &mut Builder) -> xdr::CreateAccountOp {
    xdr::CreateAccountOp {
        destination: xdr::AccountId(public_key(b)),
        starting_balance: b.hyper(),
    }
}

pub fn payment_op(b: &mut Builder) -> xdr::PaymentOp {
    xdr::PaymentOp {
        destination: muxed_account(b),
        asset: asset(b),
        amount: b.hyper(),
    }
}

pub fn path_payment_strict_receive_op(b: &mut Builder) -> xdr::PathPaymentStrictReceiveOp {
    xdr::PathPaymentStrictReceiveOp {
        send_asset: asset(b),
        send_max: b.hyper(),
        destination: muxed_account(b),
        dest_asset: asset(b),
        dest_amount: b.hyper(),
        path: b.list(asset),
    }
}

pub fn manage_sell_offer_op(b: &mut Builder) -> xdr::ManageSellOfferOp {
    xdr::ManageSellOfferOp {
        selling: asset(b),
        buying: asset(b),
        amount: b.hyper(),
        price: price(b),
        offer_id: b.hyper(),
    }
}

pub fn create_passive_sell_offer_op(b: &mut Builder) -> xdr::CreatePassiveSellOfferOp {
    xdr::CreatePassiveSellOfferOp {
        selling: asset(b),
        buying: asset(b),
        amount: b.hyper(),
        price: price(b),
    }
}

pub fn set_options_op(b: &mut Builder) -> xdr::SetOptionsOp {
    xdr::SetOptionsOp {
        inflation_dest: b.optional(|b| xdr::AccountId(public_key(b))),
        clear_flags: b.optional(|b| b.int().cast_unsigned()),
        set_flags: b.optional(|b| b.int().cast_unsigned()),
        master_weight: b.optional(|b| b.int().cast_unsigned()),
        low_threshold: b.optional(|b| b.int().cast_unsigned()),
        med_threshold: b.optional(|b| b.int().cast_unsigned()),
        high_threshold: b.optional(|b| b.int().cast_unsigned()),
        home_domain: b.optional(|b| xdr::String32(b.opaque())),
        signer: b.optional(signer),
    }
}

pub fn change_trust_op(b: &mut Builder) -> xdr::ChangeTrustOp {
    xdr::ChangeTrustOp {
        line: change_trust_asset(b),
        limit: b.hyper(),
    }
}

pub fn allow_trust_op(b: &mut Builder) -> xdr::AllowTrustOp {
    xdr::AllowTrustOp {
        trustor: xdr::AccountId(public_key(b)),
        asset: asset_code(b),
        authorize: b.int().cast_unsigned(),
    }
}

pub fn manage_data_op(b: &mut Builder) -> xdr::ManageDataOp {
    xdr::ManageDataOp {
        data_name: xdr::String64(b.opaque()),
        data_value: b.optional(|b| xdr::DataValue(b.opaque())),
    }
}

pub fn bump_sequence_op(b: &mut Builder) -> xdr::BumpSequenceOp {
    xdr::BumpSequenceOp {
        bump_to: xdr::SequenceNumber(b.hyper()),
    }
}

pub fn manage_buy_offer_op(b: &mut Builder) -> xdr::ManageBuyOfferOp {
    xdr::ManageBuyOfferOp {
        selling: asset(b),
        buying: asset(b),
        buy_amount: b.hyper(),
        price: price(b),
        offer_id: b.hyper(),
    }
}

pub fn path_payment_strict_send_op(b: &mut Builder) -> xdr::PathPaymentStrictSendOp {
    xdr::PathPaymentStrictSendOp {
        send_asset: asset(b),
        send_amount: b.hyper(),
        destination: muxed_account(b),
        dest_asset: asset(b),
        dest_min: b.hyper(),
        path: b.list(asset),
    }
}

pub fn create_claimable_balance_op(b: &mut Builder) -> xdr::CreateClaimableBalanceOp {
    xdr::CreateClaimableBalanceOp {
        asset: asset(b),
        amount: b.hyper(),
        claimants: b.list(claimant),
    }
}

pub fn claim_claimable_balance_op(b: &mut Builder) -> xdr::ClaimClaimableBalanceOp {
    xdr::ClaimClaimableBalanceOp {
        balance_id: claimable_balance_id(b),
    }
}

pub fn begin_sponsoring_future_reserves_op(b: &mut Builder) -> xdr::BeginSponsoringFutureReservesOp {
    xdr::BeginSponsoringFutureReservesOp {
        sponsored_id: xdr::AccountId(public_key(b)),
    }
}

pub fn revoke_sponsorship_op(b: &mut Builder) -> xdr::RevokeSponsorshipOp {
    match b.int() {
        0 => xdr::RevokeSponsorshipOp::LedgerEntry(ledger_key(b)),
        1 => xdr::RevokeSponsorshipOp::Signer(revoke_sponsorship_op_signer(b)),
        _ => unchecked(),
    }
}

pub fn clawback_op(b: &mut Builder) -> xdr::ClawbackOp {
    xdr::ClawbackOp {
        asset: asset(b),
        from: muxed_account(b),
        amount: b.hyper(),
    }
}

pub fn clawback_claimable_balance_op(b: &mut Builder) -> xdr::ClawbackClaimableBalanceOp {
    xdr::ClawbackClaimableBalanceOp {
        balance_id: claimable_balance_id(b),
    }
}

pub fn set_trust_line_flags_op(b: &mut Builder) -> xdr::SetTrustLineFlagsOp {
    xdr::SetTrustLineFlagsOp {
        trustor: xdr::AccountId(public_key(b)),
        asset: asset(b),
        clear_flags: b.int().cast_unsigned(),
        set_flags: b.int().cast_unsigned(),
    }
}

pub fn liquidity_pool_deposit_op(b: &mut Builder) -> xdr::LiquidityPoolDepositOp {
    xdr::LiquidityPoolDepositOp {
        liquidity_pool_id: xdr::PoolId(xdr::Hash(b.fixed())),
        max_amount_a: b.hyper(),
        max_amount_b: b.hyper(),
        min_price: price(b),
        max_price: price(b),
    }
}

pub fn liquidity_pool_withdraw_op(b: &mut Builder) -> xdr::LiquidityPoolWithdrawOp {
    xdr::LiquidityPoolWithdrawOp {
        liquidity_pool_id: xdr::PoolId(xdr::Hash(b.fixed())),
        amount: b.hyper(),
        min_amount_a: b.hyper(),
        min_amount_b: b.hyper(),
    }
}

pub fn invoke_host_function_op(b: &mut Builder) -> xdr::InvokeHostFunctionOp {
    xdr::InvokeHostFunctionOp {
        host_function: host_function(b),
        auth: b.list(soroban_authorization_entry),
    }
}

pub fn extend_footprint_ttl_op(b: &mut Builder) -> xdr::ExtendFootprintTtlOp {
    xdr::ExtendFootprintTtlOp {
        ext: extension_point(b),
        extend_to: b.int().cast_unsigned(),
    }
}

pub fn restore_footprint_op(b: &mut Builder) -> xdr::RestoreFootprintOp {
    xdr::RestoreFootprintOp {
        ext: extension_point(b),
    }
}

pub fn ledger_bounds(b: &mut Builder) -> xdr::LedgerBounds {
    xdr::LedgerBounds {
        min_ledger: b.int().cast_unsigned(),
        max_ledger: b.int().cast_unsigned(),
    }
}

pub fn signer_key(b: &mut Builder) -> xdr::SignerKey {
    match b.int() {
        0 => xdr::SignerKey::Ed25519(xdr::Uint256(b.fixed())),
        1 => xdr::SignerKey::PreAuthTx(xdr::Uint256(b.fixed())),
        2 => xdr::SignerKey::HashX(xdr::Uint256(b.fixed())),
        3 => xdr::SignerKey::Ed25519SignedPayload(signer_key_ed25519_signed_payload(b)),
        _ => unchecked(),
    }
}

pub fn soroban_transaction_data_ext(b: &mut Builder) -> xdr::SorobanTransactionDataExt {
    match b.int() {
        0 => xdr::SorobanTransactionDataExt::V0,
        1 => xdr::SorobanTransactionDataExt::V1(soroban_resources_ext_v0(b)),
        _ => unchecked(),
    }
}

pub fn soroban_resources(b: &mut Builder) -> xdr::SorobanResources {
    xdr::SorobanResources {
        footprint: ledger_footprint(b),
        instructions: b.int().cast_unsigned(),
        disk_read_bytes: b.int().cast_unsigned(),
        write_bytes: b.int().cast_unsigned(),
    }
}

pub fn inner_transaction_result_result(b: &mut Builder) -> xdr::InnerTransactionResultResult {
    match b.int() {
        0 => xdr::InnerTransactionResultResult::TxSuccess(b.list(operation_result)),
        -1 => xdr::InnerTransactionResultResult::TxFailed(b.list(operation_result)),
        -2 => xdr::InnerTransactionResultResult::TxTooEarly,
        -3 => xdr::InnerTransactionResultResult::TxTooLate,
        -4 => xdr::InnerTransactionResultResult::TxMissingOperation,
        -5 => xdr::InnerTransactionResultResult::TxBadSeq,
        -6 => xdr::InnerTransactionResultResult::TxBadAuth,
        -7 => xdr::InnerTransactionResultResult::TxInsufficientBalance,
        -8 => xdr::InnerTransactionResultResult::TxNoAccount,
        -9 => xdr::InnerTransactionResultResult::TxInsufficientFee,
        -10 => xdr::InnerTransactionResultResult::TxBadAuthExtra,
        -11 => xdr::InnerTransactionResultResult::TxInternalError,
        -12 => xdr::InnerTransactionResultResult::TxNotSupported,
        -14 => xdr::InnerTransactionResultResult::TxBadSponsorship,
        -15 => xdr::InnerTransactionResultResult::TxBadMinSeqAgeOrGap,
        -16 => xdr::InnerTransactionResultResult::TxMalformed,
        -17 => xdr::InnerTransactionResultResult::TxSorobanInvalid,
        -18 => xdr::InnerTransactionResultResult::TxFrozenKeyAccessed,
        _ => unchecked(),
    }
}

pub fn inner_transaction_result_ext(b: &mut Builder) -> xdr::InnerTransactionResultExt {
    match b.int() {
        0 => xdr::InnerTransactionResultExt::V0,
        _ => unchecked(),
    }
}

pub fn create_account_result(b: &mut Builder) -> xdr::CreateAccountResult {
    match b.int() {
        0 => xdr::CreateAccountResult::Success,
        -1 => xdr::CreateAccountResult::Malformed,
        -2 => xdr::CreateAccountResult::Underfunded,
        -3 => xdr::CreateAccountResult::LowReserve,
        -4 => xdr::CreateAccountResult::AlreadyExist,
        _ => unchecked(),
    }
}

pub fn payment_result(b: &mut Builder) -> xdr::PaymentResult {
    match b.int() {
        0 => xdr::PaymentResult::Success,
        -1 => xdr::PaymentResult::Malformed,
        -2 => xdr::PaymentResult::Underfunded,
        -3 => xdr::PaymentResult::SrcNoTrust,
        -4 => xdr::PaymentResult::SrcNotAuthorized,
        -5 => xdr::PaymentResult::NoDestination,
        -6 => xdr::PaymentResult::NoTrust,
        -7 => xdr::PaymentResult::NotAuthorized,
        -8 => xdr::PaymentResult::LineFull,
        -9 => xdr::PaymentResult::NoIssuer,
        _ => unchecked(),
    }
}

pub fn path_payment_strict_receive_result(b: &mut Builder) -> xdr::PathPaymentStrictReceiveResult {
    match b.int() {
        0 => xdr::PathPaymentStrictReceiveResult::Success(path_payment_strict_receive_result_success(b)),
        -1 => xdr::PathPaymentStrictReceiveResult::Malformed,
        -2 => xdr::PathPaymentStrictReceiveResult::Underfunded,
        -3 => xdr::PathPaymentStrictReceiveResult::SrcNoTrust,
        -4 => xdr::PathPaymentStrictReceiveResult::SrcNotAuthorized,
        -5 => xdr::PathPaymentStrictReceiveResult::NoDestination,
        -6 => xdr::PathPaymentStrictReceiveResult::NoTrust,
        -7 => xdr::PathPaymentStrictReceiveResult::NotAuthorized,
        -8 => xdr::PathPaymentStrictReceiveResult::LineFull,
        -9 => xdr::PathPaymentStrictReceiveResult::NoIssuer(asset(b)),
        -10 => xdr::PathPaymentStrictReceiveResult::TooFewOffers,
        -11 => xdr::PathPaymentStrictReceiveResult::OfferCrossSelf,
        -12 => xdr::PathPaymentStrictReceiveResult::OverSendmax,
        _ => unchecked(),
    }
}

pub fn manage_sell_offer_result(b: &mut Builder) -> xdr::ManageSellOfferResult {
    match b.int() {
        0 => xdr::ManageSellOfferResult::Success(manage_offer_success_result(b)),
        -1 => xdr::ManageSellOfferResult::Malformed,
        -2 => xdr::ManageSellOfferResult::SellNoTrust,
        -3 => xdr::ManageSellOfferResult::BuyNoTrust,
        -4 => xdr::ManageSellOfferResult::SellNotAuthorized,
        -5 => xdr::ManageSellOfferResult::BuyNotAuthorized,
        -6 => xdr::ManageSellOfferResult::LineFull,
        -7 => xdr::ManageSellOfferResult::Underfunded,
        -8 => xdr::ManageSellOfferResult::CrossSelf,
        -9 => xdr::ManageSellOfferResult::SellNoIssuer,
        -10 => xdr::ManageSellOfferResult::BuyNoIssuer,
        -11 => xdr::ManageSellOfferResult::NotFound,
        -12 => xdr::ManageSellOfferResult::LowReserve,
        _ => unchecked(),
    }
}

pub fn set_options_result(b: &mut Builder) -> xdr::SetOptionsResult {
    match b.int() {
        0 => xdr::SetOptionsResult::Success,
        -1 => xdr::SetOptionsResult::LowReserve,
        -2 => xdr::SetOptionsResult::TooManySigners,
        -3 => xdr::SetOptionsResult::BadFlags,
        -4 => xdr::SetOptionsResult::InvalidInflation,
        -5 => xdr::SetOptionsResult::CantChange,
        -6 => xdr::SetOptionsResult::UnknownFlag,
        -7 => xdr::SetOptionsResult::ThresholdOutOfRange,
        -8 => xdr::SetOptionsResult::BadSigner,
        -9 => xdr::SetOptionsResult::InvalidHomeDomain,
        -10 => xdr::SetOptionsResult::AuthRevocableRequired,
        _ => unchecked(),
    }
}

pub fn change_trust_result(b: &mut Builder) -> xdr::ChangeTrustResult {
    match b.int() {
        0 => xdr::ChangeTrustResult::Success,
        -1 => xdr::ChangeTrustResult::Malformed,
        -2 => xdr::ChangeTrustResult::NoIssuer,
        -3 => xdr::ChangeTrustResult::InvalidLimit,
        -4 => xdr::ChangeTrustResult::LowReserve,
        -5 => xdr::ChangeTrustResult::SelfNotAllowed,
        -6 => xdr::ChangeTrustResult::TrustLineMissing,
        -7 => xdr::ChangeTrustResult::CannotDelete,
        -8 => xdr::ChangeTrustResult::NotAuthMaintainLiabilities,
        _ => unchecked(),
    }
}

pub fn allow_trust_result(b: &mut Builder) -> xdr::AllowTrustResult {
    match b.int() {
        0 => xdr::AllowTrustResult::Success,
        -1 => xdr::AllowTrustResult::Malformed,
        -2 => xdr::AllowTrustResult::NoTrustLine,
        -3 => xdr::AllowTrustResult::TrustNotRequired,
        -4 => xdr::AllowTrustResult::CantRevoke,
        -5 => xdr::AllowTrustResult::SelfNotAllowed,
        -6 => xdr::AllowTrustResult::LowReserve,
        _ => unchecked(),
    }
}

pub fn account_merge_result(b: &mut Builder) -> xdr::AccountMergeResult {
    match b.int() {
        0 => xdr::AccountMergeResult::Success(b.hyper()),
        -1 => xdr::AccountMergeResult::Malformed,
        -2 => xdr::AccountMergeResult::NoAccount,
        -3 => xdr::AccountMergeResult::ImmutableSet,
        -4 => xdr::AccountMergeResult::HasSubEntries,
        -5 => xdr::AccountMergeResult::SeqnumTooFar,
        -6 => xdr::AccountMergeResult::DestFull,
        -7 => xdr::AccountMergeResult::IsSponsor,
        _ => unchecked(),
    }
}

pub fn inflation_result(b: &mut Builder) -> xdr::InflationResult {
    match b.int() {
        0 => xdr::InflationResult::Success(b.list(inflation_payout)),
        -1 => xdr::InflationResult::NotTime,
        _ => unchecked(),
    }
}

pub fn manage_data_result(b: &mut Builder) -> xdr::ManageDataResult {
    match b.int() {
        0 => xdr::ManageDataResult::Success,
        -1 => xdr::ManageDataResult::NotSupportedYet,
        -2 => xdr::ManageDataResult::NameNotFound,
        -3 => xdr::ManageDataResult::LowReserve,
        -4 => xdr::ManageDataResult::InvalidName,
        _ => unchecked(),
    }
}

pub fn bump_sequence_result(b: &mut Builder) -> xdr::BumpSequenceResult {
    match b.int() {
        0 => xdr::BumpSequenceResult::Success,
        -1 => xdr::BumpSequenceResult::BadSeq,
        _ => unchecked(),
    }
}

pub fn manage_buy_offer_result(b: &mut Builder) -> xdr::ManageBuyOfferResult {
    match b.int() {
        0 => xdr::ManageBuyOfferResult::Success(manage_offer_success_result(b)),
        -1 => xdr::ManageBuyOfferResult::Malformed,
        -2 => xdr::ManageBuyOfferResult::SellNoTrust,
        -3 => xdr::ManageBuyOfferResult::BuyNoTrust,
        -4 => xdr::ManageBuyOfferResult::SellNotAuthorized,
        -5 => xdr::ManageBuyOfferResult::BuyNotAuthorized,
        -6 => xdr::ManageBuyOfferResult::LineFull,
        -7 => xdr::ManageBuyOfferResult::Underfunded,
        -8 => xdr::ManageBuyOfferResult::CrossSelf,
        -9 => xdr::ManageBuyOfferResult::SellNoIssuer,
        -10 => xdr::ManageBuyOfferResult::BuyNoIssuer,
        -11 => xdr::ManageBuyOfferResult::NotFound,
        -12 => xdr::ManageBuyOfferResult::LowReserve,
        _ => unchecked(),
    }
}

pub fn path_payment_strict_send_result(b: &mut Builder) -> xdr::PathPaymentStrictSendResult {
    match b.int() {
        0 => xdr::PathPaymentStrictSendResult::Success(path_payment_strict_send_result_success(b)),
        -1 => xdr::PathPaymentStrictSendResult::Malformed,
        -2 => xdr::PathPaymentStrictSendResult::Underfunded,
        -3 => xdr::PathPaymentStrictSendResult::SrcNoTrust,
        -4 => xdr::PathPaymentStrictSendResult::SrcNotAuthorized,
        -5 => xdr::PathPaymentStrictSendResult::NoDestination,
        -6 => xdr::PathPaymentStrictSendResult::NoTrust,
        -7 => xdr::PathPaymentStrictSendResult::NotAuthorized,
        -8 => xdr::PathPaymentStrictSendResult::LineFull,
        -9 => xdr::PathPaymentStrictSendResult::NoIssuer(asset(b)),
        -10 => xdr::PathPaymentStrictSendResult::TooFewOffers,
        -11 => xdr::PathPaymentStrictSendResult::OfferCrossSelf,
        -12 => xdr::PathPaymentStrictSendResult::UnderDestmin,
        _ => unchecked(),
    }
}

pub fn create_claimable_balance_result(b: &mut Builder) -> xdr::CreateClaimableBalanceResult {
    match b.int() {
        0 => xdr::CreateClaimableBalanceResult::Success(claimable_balance_id(b)),
        -1 => xdr::CreateClaimableBalanceResult::Malformed,
        -2 => xdr::CreateClaimableBalanceResult::LowReserve,
        -3 => xdr::CreateClaimableBalanceResult::NoTrust,
        -4 => xdr::CreateClaimableBalanceResult::NotAuthorized,
        -5 => xdr::CreateClaimableBalanceResult::Underfunded,
        _ => unchecked(),
    }
}

pub fn claim_claimable_balance_result(b: &mut Builder) -> xdr::ClaimClaimableBalanceResult {
    match b.int() {
        0 => xdr::ClaimClaimableBalanceResult::Success,
        -1 => xdr::ClaimClaimableBalanceResult::DoesNotExist,
        -2 => xdr::ClaimClaimableBalanceResult::CannotClaim,
        -3 => xdr::ClaimClaimableBalanceResult::LineFull,
        -4 => xdr::ClaimClaimableBalanceResult::NoTrust,
        -5 => xdr::ClaimClaimableBalanceResult::NotAuthorized,
        -6 => xdr::ClaimClaimableBalanceResult::TrustlineFrozen,
        _ => unchecked(),
    }
}

pub fn begin_sponsoring_future_reserves_result(b: &mut Builder) -> xdr::BeginSponsoringFutureReservesResult {
    match b.int() {
        0 => xdr::BeginSponsoringFutureReservesResult::Success,
        -1 => xdr::BeginSponsoringFutureReservesResult::Malformed,
        -2 => xdr::BeginSponsoringFutureReservesResult::AlreadySponsored,
        -3 => xdr::BeginSponsoringFutureReservesResult::Recursive,
        _ => unchecked(),
    }
}

pub fn end_sponsoring_future_reserves_result(b: &mut Builder) -> xdr::EndSponsoringFutureReservesResult {
    match b.int() {
        0 => xdr::EndSponsoringFutureReservesResult::Success,
        -1 => xdr::EndSponsoringFutureReservesResult::NotSponsored,
        _ => unchecked(),
    }
}

pub fn revoke_sponsorship_result(b: &mut Builder) -> xdr::RevokeSponsorshipResult {
    match b.int() {
        0 => xdr::RevokeSponsorshipResult::Success,
        -1 => xdr::RevokeSponsorshipResult::DoesNotExist,
        -2 => xdr::RevokeSponsorshipResult::NotSponsor,
        -3 => xdr::RevokeSponsorshipResult::LowReserve,
        -4 => xdr::RevokeSponsorshipResult::OnlyTransferable,
        -5 => xdr::RevokeSponsorshipResult::Malformed,
        _ => unchecked(),
    }
}

pub fn clawback_result(b: &mut Builder) -> xdr::ClawbackResult {
    match b.int() {
        0 => xdr::ClawbackResult::Success,
        -1 => xdr::ClawbackResult::Malformed,
        -2 => xdr::ClawbackResult::NotClawbackEnabled,
        -3 => xdr::ClawbackResult::NoTrust,
        -4 => xdr::ClawbackResult::Underfunded,
        _ => unchecked(),
    }
}

pub fn clawback_claimable_balance_result(b: &mut Builder) -> xdr::ClawbackClaimableBalanceResult {
    match b.int() {
        0 => xdr::ClawbackClaimableBalanceResult::Success,
        -1 => xdr::ClawbackClaimableBalanceResult::DoesNotExist,
        -2 => xdr::ClawbackClaimableBalanceResult::NotIssuer,
        -3 => xdr::ClawbackClaimableBalanceResult::NotClawbackEnabled,
        _ => unchecked(),
    }
}

pub fn set_trust_line_flags_result(b: &mut Builder) -> xdr::SetTrustLineFlagsResult {
    match b.int() {
        0 => xdr::SetTrustLineFlagsResult::Success,
        -1 => xdr::SetTrustLineFlagsResult::Malformed,
        -2 => xdr::SetTrustLineFlagsResult::NoTrustLine,
        -3 => xdr::SetTrustLineFlagsResult::CantRevoke,
        -4 => xdr::SetTrustLineFlagsResult::InvalidState,
        -5 => xdr::SetTrustLineFlagsResult::LowReserve,
        _ => unchecked(),
    }
}

pub fn liquidity_pool_deposit_result(b: &mut Builder) -> xdr::LiquidityPoolDepositResult {
    match b.int() {
        0 => xdr::LiquidityPoolDepositResult::Success,
        -1 => xdr::LiquidityPoolDepositResult::Malformed,
        -2 => xdr::LiquidityPoolDepositResult::NoTrust,
        -3 => xdr::LiquidityPoolDepositResult::NotAuthorized,
        -4 => xdr::LiquidityPoolDepositResult::Underfunded,
        -5 => xdr::LiquidityPoolDepositResult::LineFull,
        -6 => xdr::LiquidityPoolDepositResult::BadPrice,
        -7 => xdr::LiquidityPoolDepositResult::PoolFull,
        -8 => xdr::LiquidityPoolDepositResult::TrustlineFrozen,
        _ => unchecked(),
    }
}

pub fn liquidity_pool_withdraw_result(b: &mut Builder) -> xdr::LiquidityPoolWithdrawResult {
    match b.int() {
        0 => xdr::LiquidityPoolWithdrawResult::Success,
        -1 => xdr::LiquidityPoolWithdrawResult::Malformed,
        -2 => xdr::LiquidityPoolWithdrawResult::NoTrust,
        -3 => xdr::LiquidityPoolWithdrawResult::Underfunded,
        -4 => xdr::LiquidityPoolWithdrawResult::LineFull,
        -5 => xdr::LiquidityPoolWithdrawResult::UnderMinimum,
        -6 => xdr::LiquidityPoolWithdrawResult::TrustlineFrozen,
        _ => unchecked(),
    }
}

pub fn invoke_host_function_result(b: &mut Builder) -> xdr::InvokeHostFunctionResult {
    match b.int() {
        0 => xdr::InvokeHostFunctionResult::Success(xdr::Hash(b.fixed())),
        -1 => xdr::InvokeHostFunctionResult::Malformed,
        -2 => xdr::InvokeHostFunctionResult::Trapped,
        -3 => xdr::InvokeHostFunctionResult::ResourceLimitExceeded,
        -4 => xdr::InvokeHostFunctionResult::EntryArchived,
        -5 => xdr::InvokeHostFunctionResult::InsufficientRefundableFee,
        _ => unchecked(),
    }
}

pub fn extend_footprint_ttl_result(b: &mut Builder) -> xdr::ExtendFootprintTtlResult {
    match b.int() {
        0 => xdr::ExtendFootprintTtlResult::Success,
        -1 => xdr::ExtendFootprintTtlResult::Malformed,
        -2 => xdr::ExtendFootprintTtlResult::ResourceLimitExceeded,
        -3 => xdr::ExtendFootprintTtlResult::InsufficientRefundableFee,
        _ => unchecked(),
    }
}

pub fn restore_footprint_result(b: &mut Builder) -> xdr::RestoreFootprintResult {
    match b.int() {
        0 => xdr::RestoreFootprintResult::Success,
        -1 => xdr::RestoreFootprintResult::Malformed,
        -2 => xdr::RestoreFootprintResult::ResourceLimitExceeded,
        -3 => xdr::RestoreFootprintResult::InsufficientRefundableFee,
        _ => unchecked(),
    }
}

pub fn contract_event_v0(b: &mut Builder) -> xdr::ContractEventV0 {
    xdr::ContractEventV0 {
        topics: b.list(sc_val),
        data: sc_val(b),
    }
}

pub fn sc_error_code(b: &mut Builder) -> xdr::ScErrorCode {
    match b.int() {
        0 => xdr::ScErrorCode::ArithDomain,
        1 => xdr::ScErrorCode::IndexBounds,
        2 => xdr::ScErrorCode::InvalidInput,
        3 => xdr::ScErrorCode::MissingValue,
        4 => xdr::ScErrorCode::ExistingValue,
        5 => xdr::ScErrorCode::ExceededLimit,
        6 => xdr::ScErrorCode::InvalidAction,
        7 => xdr::ScErrorCode::InternalError,
        8 => xdr::ScErrorCode::UnexpectedType,
        9 => xdr::ScErrorCode::UnexpectedSize,
        _ => unchecked(),
    }
}

pub fn muxed_ed25519_account(b: &mut Builder) -> xdr::MuxedEd25519Account {
    xdr::MuxedEd25519Account {
        id: b.hyper().cast_unsigned(),
        ed25519: xdr::Uint256(b.fixed()),
    }
}

pub fn muxed_contract(b: &mut Builder) -> xdr::MuxedContract {
    xdr::MuxedContract {
        id: b.hyper().cast_unsigned(),
        contract_id: xdr::ContractId(xdr::Hash(b.fixed())),
    }
}

pub fn contract_executable(b: &mut Builder) -> xdr::ContractExecutable {
    match b.int() {
        0 => xdr::ContractExecutable::Wasm(xdr::Hash(b.fixed())),
        1 => xdr::ContractExecutable::StellarAsset,
        2 => xdr::ContractExecutable::ExternalRef(contract_executable_external_ref(b)),
        _ => unchecked(),
    }
}

pub fn signer(b: &mut Builder) -> xdr::Signer {
    xdr::Signer {
        key: signer_key(b),
        weight: b.int().cast_unsigned(),
    }
}

pub fn account_entry_ext(b: &mut Builder) -> xdr::AccountEntryExt {
    match b.int() {
        0 => xdr::AccountEntryExt::V0,
        1 => xdr::AccountEntryExt::V1(account_entry_extension_v1(b)),
        _ => unchecked(),
    }
}

pub fn trust_line_entry_ext(b: &mut Builder) -> xdr::TrustLineEntryExt {
    match b.int() {
        0 => xdr::TrustLineEntryExt::V0,
        1 => xdr::TrustLineEntryExt::V1(trust_line_entry_v1(b)),
        _ => unchecked(),
    }
}

pub fn asset(b: &mut Builder) -> xdr::Asset {
    match b.int() {
        0 => xdr::Asset::Native,
        1 => xdr::Asset::CreditAlphanum4(alpha_num4(b)),
        2 => xdr::Asset::CreditAlphanum12(alpha_num12(b)),
        _ => unchecked(),
    }
}

pub fn price(b: &mut Builder) -> xdr::Price {
    xdr::Price {
        n: b.int(),
        d: b.int(),
    }
}

pub fn offer_entry_ext(b: &mut Builder) -> xdr::OfferEntryExt {
    match b.int() {
        0 => xdr::OfferEntryExt::V0,
        _ => unchecked(),
    }
}

pub fn data_entry_ext(b: &mut Builder) -> xdr::DataEntryExt {
    match b.int() {
        0 => xdr::DataEntryExt::V0,
        _ => unchecked(),
    }
}

pub fn claimant(b: &mut Builder) -> xdr::Claimant {
    match b.int() {
        0 => xdr::Claimant::ClaimantTypeV0(claimant_v0(b)),
        _ => unchecked(),
    }
}

pub fn claimable_balance_entry_ext(b: &mut Builder) -> xdr::ClaimableBalanceEntryExt {
    match b.int() {
        0 => xdr::ClaimableBalanceEntryExt::V0,
        1 => xdr::ClaimableBalanceEntryExt::V1(claimable_balance_entry_extension_v1(b)),
        _ => unchecked(),
    }
}

pub fn liquidity_pool_entry_body(b: &mut Builder) -> xdr::LiquidityPoolEntryBody {
    match b.int() {
        0 => xdr::LiquidityPoolEntryBody::LiquidityPoolConstantProduct(liquidity_pool_entry_constant_product(b)),
        _ => unchecked(),
    }
}

pub fn contract_code_entry_ext(b: &mut Builder) -> xdr::ContractCodeEntryExt {
    match b.int() {
        0 => xdr::ContractCodeEntryExt::V0,
        1 => xdr::ContractCodeEntryExt::V1(contract_code_entry_v1(b)),
        _ => unchecked(),
    }
}

pub fn config_setting_contract_compute_v0(b: &mut Builder) -> xdr::ConfigSettingContractComputeV0 {
    xdr::ConfigSettingContractComputeV0 {
        ledger_max_instructions: b.hyper(),
        tx_max_instructions: b.hyper(),
        fee_rate_per_instructions_increment: b.hyper(),
        tx_memory_limit: b.int().cast_unsigned(),
    }
}

pub fn config_setting_contract_ledger_cost_v0(b: &mut Builder) -> xdr::ConfigSettingContractLedgerCostV0 {
    xdr::ConfigSettingContractLedgerCostV0 {
        ledger_max_disk_read_entries: b.int().cast_unsigned(),
        ledger_max_disk_read_bytes: b.int().cast_unsigned(),
        ledger_max_write_ledger_entries: b.int().cast_unsigned(),
        ledger_max_write_bytes: b.int().cast_unsigned(),
        tx_max_disk_read_entries: b.int().cast_unsigned(),
        tx_max_disk_read_bytes: b.int().cast_unsigned(),
        tx_max_write_ledger_entries: b.int().cast_unsigned(),
        tx_max_write_bytes: b.int().cast_unsigned(),
        fee_disk_read_ledger_entry: b.hyper(),
        fee_write_ledger_entry: b.hyper(),
        fee_disk_read1_kb: b.hyper(),
        soroban_state_target_size_bytes: b.hyper(),
        rent_fee1_kb_soroban_state_size_low: b.hyper(),
        rent_fee1_kb_soroban_state_size_high: b.hyper(),
        soroban_state_rent_fee_growth_factor: b.int().cast_unsigned(),
    }
}

pub fn config_setting_contract_historical_data_v0(b: &mut Builder) -> xdr::ConfigSettingContractHistoricalDataV0 {
    xdr::ConfigSettingContractHistoricalDataV0 {
        fee_historical1_kb: b.hyper(),
    }
}

pub fn config_setting_contract_events_v0(b: &mut Builder) -> xdr::ConfigSettingContractEventsV0 {
    xdr::ConfigSettingContractEventsV0 {
        tx_max_contract_events_size_bytes: b.int().cast_unsigned(),
        fee_contract_events1_kb: b.hyper(),
    }
}

pub fn config_setting_contract_bandwidth_v0(b: &mut Builder) -> xdr::ConfigSettingContractBandwidthV0 {
    xdr::ConfigSettingContractBandwidthV0 {
        ledger_max_txs_size_bytes: b.int().cast_unsigned(),
        tx_max_size_bytes: b.int().cast_unsigned(),
        fee_tx_size1_kb: b.hyper(),
    }
}

pub fn contract_cost_param_entry(b: &mut Builder) -> xdr::ContractCostParamEntry {
    xdr::ContractCostParamEntry {
        ext: extension_point(b),
        const_term: b.hyper(),
        linear_term: b.hyper(),
    }
}

pub fn state_archival_settings(b: &mut Builder) -> xdr::StateArchivalSettings {
    xdr::StateArchivalSettings {
        max_entry_ttl: b.int().cast_unsigned(),
        min_temporary_ttl: b.int().cast_unsigned(),
        min_persistent_ttl: b.int().cast_unsigned(),
        persistent_rent_rate_denominator: b.hyper(),
        temp_rent_rate_denominator: b.hyper(),
        max_entries_to_archive: b.int().cast_unsigned(),
        live_soroban_state_size_window_sample_size: b.int().cast_unsigned(),
        live_soroban_state_size_window_sample_period: b.int().cast_unsigned(),
        eviction_scan_size: b.int().cast_unsigned(),
        starting_eviction_scan_level: b.int().cast_unsigned(),
    }
}

pub fn config_setting_contract_execution_lanes_v0(b: &mut Builder) -> xdr::ConfigSettingContractExecutionLanesV0 {
    xdr::ConfigSettingContractExecutionLanesV0 {
        ledger_max_tx_count: b.int().cast_unsigned(),
    }
}

pub fn eviction_iterator(b: &mut Builder) -> xdr::EvictionIterator {
    xdr::EvictionIterator {
        bucket_list_level: b.int().cast_unsigned(),
        is_curr_bucket: b.int() == 1,
        bucket_file_offset: b.hyper().cast_unsigned(),
    }
}

pub fn config_setting_contract_parallel_compute_v0(b: &mut Builder) -> xdr::ConfigSettingContractParallelComputeV0 {
    xdr::ConfigSettingContractParallelComputeV0 {
        ledger_max_dependent_tx_clusters: b.int().cast_unsigned(),
    }
}

pub fn config_setting_contract_ledger_cost_ext_v0(b: &mut Builder) -> xdr::ConfigSettingContractLedgerCostExtV0 {
    xdr::ConfigSettingContractLedgerCostExtV0 {
        tx_max_footprint_entries: b.int().cast_unsigned(),
        fee_write1_kb: b.hyper(),
    }
}

pub fn config_setting_scp_timing(b: &mut Builder) -> xdr::ConfigSettingScpTiming {
    xdr::ConfigSettingScpTiming {
        ledger_target_close_time_milliseconds: b.int().cast_unsigned(),
        nomination_timeout_initial_milliseconds: b.int().cast_unsigned(),
        nomination_timeout_increment_milliseconds: b.int().cast_unsigned(),
        ballot_timeout_initial_milliseconds: b.int().cast_unsigned(),
        ballot_timeout_increment_milliseconds: b.int().cast_unsigned(),
    }
}

pub fn frozen_ledger_keys(b: &mut Builder) -> xdr::FrozenLedgerKeys {
    xdr::FrozenLedgerKeys {
        keys: b.list(|b| xdr::EncodedLedgerKey(b.opaque())),
    }
}

pub fn frozen_ledger_keys_delta(b: &mut Builder) -> xdr::FrozenLedgerKeysDelta {
    xdr::FrozenLedgerKeysDelta {
        keys_to_freeze: b.list(|b| xdr::EncodedLedgerKey(b.opaque())),
        keys_to_unfreeze: b.list(|b| xdr::EncodedLedgerKey(b.opaque())),
    }
}

pub fn freeze_bypass_txs(b: &mut Builder) -> xdr::FreezeBypassTxs {
    xdr::FreezeBypassTxs {
        tx_hashes: b.list(|b| xdr::Hash(b.fixed())),
    }
}

pub fn freeze_bypass_txs_delta(b: &mut Builder) -> xdr::FreezeBypassTxsDelta {
    xdr::FreezeBypassTxsDelta {
        add_txs: b.list(|b| xdr::Hash(b.fixed())),
        remove_txs: b.list(|b| xdr::Hash(b.fixed())),
    }
}

pub fn ledger_entry_extension_v1_ext(b: &mut Builder) -> xdr::LedgerEntryExtensionV1Ext {
    match b.int() {
        0 => xdr::LedgerEntryExtensionV1Ext::V0,
        _ => unchecked(),
    }
}

pub fn alpha_num4(b: &mut Builder) -> xdr::AlphaNum4 {
    xdr::AlphaNum4 {
        asset_code: xdr::AssetCode4(b.fixed()),
        issuer: xdr::AccountId(public_key(b)),
    }
}

pub fn alpha_num12(b: &mut Builder) -> xdr::AlphaNum12 {
    xdr::AlphaNum12 {
        asset_code: xdr::AssetCode12(b.fixed()),
        issuer: xdr::AccountId(public_key(b)),
    }
}

pub fn change_trust_asset(b: &mut Builder) -> xdr::ChangeTrustAsset {
    match b.int() {
        0 => xdr::ChangeTrustAsset::Native,
        1 => xdr::ChangeTrustAsset::CreditAlphanum4(alpha_num4(b)),
        2 => xdr::ChangeTrustAsset::CreditAlphanum12(alpha_num12(b)),
        3 => xdr::ChangeTrustAsset::PoolShare(liquidity_pool_parameters(b)),
        _ => unchecked(),
    }
}

pub fn asset_code(b: &mut Builder) -> xdr::AssetCode {
    match b.int() {
        1 => xdr::AssetCode::CreditAlphanum4(xdr::AssetCode4(b.fixed())),
        2 => xdr::AssetCode::CreditAlphanum12(xdr::AssetCode12(b.fixed())),
        _ => unchecked(),
    }
}

pub fn revoke_sponsorship_op_signer(b: &mut Builder) -> xdr::RevokeSponsorshipOpSigner {
    xdr::RevokeSponsorshipOpSigner {
        account_id: xdr::AccountId(public_key(b)),
        signer_key: signer_key(b),
    }
}

pub fn host_function(b: &mut Builder) -> xdr::HostFunction {
    match b.int() {
        0 => xdr::HostFunction::InvokeContract(invoke_contract_args(b)),
        1 => xdr::HostFunction::CreateContract(create_contract_args(b)),
        2 => xdr::HostFunction::UploadContractWasm(b.opaque()),
        3 => xdr::HostFunction::CreateContractV2(create_contract_args_v2(b)),
        _ => unchecked(),
    }
}

pub fn soroban_authorization_entry(b: &mut Builder) -> xdr::SorobanAuthorizationEntry {
    xdr::SorobanAuthorizationEntry {
        credentials: soroban_credentials(b),
        root_invocation: soroban_authorized_invocation(b),
    }
}

pub fn signer_key_ed25519_signed_payload(b: &mut Builder) -> xdr::SignerKeyEd25519SignedPayload {
    xdr::SignerKeyEd25519SignedPayload {
        ed25519: xdr::Uint256(b.fixed()),
        payload: b.opaque(),
    }
}

pub fn soroban_resources_ext_v0(b: &mut Builder) -> xdr::SorobanResourcesExtV0 {
    xdr::SorobanResourcesExtV0 {
        archived_soroban_entries: b.list(|b| b.int().cast_unsigned()),
    }
}

pub fn ledger_footprint(b: &mut Builder) -> xdr::LedgerFootprint {
    xdr::LedgerFootprint {
        read_only: b.list(ledger_key),
        read_write: b.list(ledger_key),
    }
}

pub fn path_payment_strict_receive_result_success(b: &mut Builder) -> xdr::PathPaymentStrictReceiveResultSuccess {
    xdr::PathPaymentStrictReceiveResultSuccess {
        offers: b.list(claim_atom),
        last: simple_payment_result(b),
    }
}

pub fn manage_offer_success_result(b: &mut Builder) -> xdr::ManageOfferSuccessResult {
    xdr::ManageOfferSuccessResult {
        offers_claimed: b.list(claim_atom),
        offer: manage_offer_success_result_offer(b),
    }
}

pub fn inflation_payout(b: &mut Builder) -> xdr::InflationPayout {
    xdr::InflationPayout {
        destination: xdr::AccountId(public_key(b)),
        amount: b.hyper(),
    }
}

pub fn path_payment_strict_send_result_success(b: &mut Builder) -> xdr::PathPaymentStrictSendResultSuccess {
    xdr::PathPaymentStrictSendResultSuccess {
        offers: b.list(claim_atom),
        last: simple_payment_result(b),
    }
}

pub fn contract_executable_external_ref(b: &mut Builder) -> xdr::ContractExecutableExternalRef {
    xdr::ContractExecutableExternalRef {
        executable_owner: sc_address(b),
        tag: xdr::ScString(b.opaque()),
    }
}

pub fn account_entry_extension_v1(b: &mut Builder) -> xdr::AccountEntryExtensionV1 {
    xdr::AccountEntryExtensionV1 {
        liabilities: liabilities(b),
        ext: account_entry_extension_v1_ext(b),
    }
}

pub fn trust_line_entry_v1(b: &mut Builder) -> xdr::TrustLineEntryV1 {
    xdr::TrustLineEntryV1 {
        liabilities: liabilities(b),
        ext: trust_line_entry_v1_ext(b),
    }
}

pub fn claimant_v0(b: &mut Builder) -> xdr::ClaimantV0 {
    xdr::ClaimantV0 {
        destination: xdr::AccountId(public_key(b)),
        predicate: claim_predicate(b),
    }
}

pub fn claimable_balance_entry_extension_v1(b: &mut Builder) -> xdr::ClaimableBalanceEntryExtensionV1 {
    xdr::ClaimableBalanceEntryExtensionV1 {
        ext: claimable_balance_entry_extension_v1_ext(b),
        flags: b.int().cast_unsigned(),
    }
}

pub fn liquidity_pool_entry_constant_product(b: &mut Builder) -> xdr::LiquidityPoolEntryConstantProduct {
    xdr::LiquidityPoolEntryConstantProduct {
        params: liquidity_pool_constant_product_parameters(b),
        reserve_a: b.hyper(),
        reserve_b: b.hyper(),
        total_pool_shares: b.hyper(),
        pool_shares_trust_line_count: b.hyper(),
    }
}

pub fn contract_code_entry_v1(b: &mut Builder) -> xdr::ContractCodeEntryV1 {
    xdr::ContractCodeEntryV1 {
        ext: extension_point(b),
        cost_inputs: contract_code_cost_inputs(b),
    }
}

pub fn liquidity_pool_parameters(b: &mut Builder) -> xdr::LiquidityPoolParameters {
    match b.int() {
        0 => xdr::LiquidityPoolParameters::LiquidityPoolConstantProduct(liquidity_pool_constant_product_parameters(b)),
        _ => unchecked(),
    }
}

pub fn invoke_contract_args(b: &mut Builder) -> xdr::InvokeContractArgs {
    xdr::InvokeContractArgs {
        contract_address: sc_address(b),
        function_name: xdr::ScSymbol(b.opaque()),
        args: b.list(sc_val),
    }
}

pub fn create_contract_args(b: &mut Builder) -> xdr::CreateContractArgs {
    xdr::CreateContractArgs {
        contract_id_preimage: contract_id_preimage(b),
        executable: contract_executable(b),
    }
}

pub fn create_contract_args_v2(b: &mut Builder) -> xdr::CreateContractArgsV2 {
    xdr::CreateContractArgsV2 {
        contract_id_preimage: contract_id_preimage(b),
        executable: contract_executable(b),
        constructor_args: b.list(sc_val),
    }
}

pub fn soroban_credentials(b: &mut Builder) -> xdr::SorobanCredentials {
    match b.int() {
        0 => xdr::SorobanCredentials::SourceAccount,
        1 => xdr::SorobanCredentials::Address(soroban_address_credentials(b)),
        2 => xdr::SorobanCredentials::AddressV2(soroban_address_credentials(b)),
        3 => xdr::SorobanCredentials::AddressWithDelegates(soroban_address_credentials_with_delegates(b)),
        _ => unchecked(),
    }
}

pub fn soroban_authorized_invocation(b: &mut Builder) -> xdr::SorobanAuthorizedInvocation {
    xdr::SorobanAuthorizedInvocation {
        function: soroban_authorized_function(b),
        sub_invocations: b.list(soroban_authorized_invocation),
    }
}

pub fn claim_atom(b: &mut Builder) -> xdr::ClaimAtom {
    match b.int() {
        0 => xdr::ClaimAtom::V0(claim_offer_atom_v0(b)),
        1 => xdr::ClaimAtom::OrderBook(claim_offer_atom(b)),
        2 => xdr::ClaimAtom::LiquidityPool(claim_liquidity_atom(b)),
        _ => unchecked(),
    }
}

pub fn simple_payment_result(b: &mut Builder) -> xdr::SimplePaymentResult {
    xdr::SimplePaymentResult {
        destination: xdr::AccountId(public_key(b)),
        asset: asset(b),
        amount: b.hyper(),
    }
}

pub fn manage_offer_success_result_offer(b: &mut Builder) -> xdr::ManageOfferSuccessResultOffer {
    match b.int() {
        0 => xdr::ManageOfferSuccessResultOffer::Created(offer_entry(b)),
        1 => xdr::ManageOfferSuccessResultOffer::Updated(offer_entry(b)),
        2 => xdr::ManageOfferSuccessResultOffer::Deleted,
        _ => unchecked(),
    }
}

pub fn liabilities(b: &mut Builder) -> xdr::Liabilities {
    xdr::Liabilities {
        buying: b.hyper(),
        selling: b.hyper(),
    }
}

pub fn account_entry_extension_v1_ext(b: &mut Builder) -> xdr::AccountEntryExtensionV1Ext {
    match b.int() {
        0 => xdr::AccountEntryExtensionV1Ext::V0,
        2 => xdr::AccountEntryExtensionV1Ext::V2(account_entry_extension_v2(b)),
        _ => unchecked(),
    }
}

pub fn trust_line_entry_v1_ext(b: &mut Builder) -> xdr::TrustLineEntryV1Ext {
    match b.int() {
        0 => xdr::TrustLineEntryV1Ext::V0,
        2 => xdr::TrustLineEntryV1Ext::V2(trust_line_entry_extension_v2(b)),
        _ => unchecked(),
    }
}

pub fn claim_predicate(b: &mut Builder) -> xdr::ClaimPredicate {
    match b.int() {
        0 => xdr::ClaimPredicate::Unconditional,
        1 => xdr::ClaimPredicate::And(b.list(claim_predicate)),
        2 => xdr::ClaimPredicate::Or(b.list(claim_predicate)),
        3 => xdr::ClaimPredicate::Not(b.optional(|b| Box::new(claim_predicate(b)))),
        4 => xdr::ClaimPredicate::BeforeAbsoluteTime(b.hyper()),
        5 => xdr::ClaimPredicate::BeforeRelativeTime(b.hyper()),
        _ => unchecked(),
    }
}

pub fn claimable_balance_entry_extension_v1_ext(b: &mut Builder) -> xdr::ClaimableBalanceEntryExtensionV1Ext {
    match b.int() {
        0 => xdr::ClaimableBalanceEntryExtensionV1Ext::V0,
        _ => unchecked(),
    }
}

pub fn liquidity_pool_constant_product_parameters(b: &mut Builder) -> xdr::LiquidityPoolConstantProductParameters {
    xdr::LiquidityPoolConstantProductParameters {
        asset_a: asset(b),
        asset_b: asset(b),
        fee: b.int(),
    }
}

pub fn contract_code_cost_inputs(b: &mut Builder) -> xdr::ContractCodeCostInputs {
    xdr::ContractCodeCostInputs {
        ext: extension_point(b),
        n_instructions: b.int().cast_unsigned(),
        n_functions: b.int().cast_unsigned(),
        n_globals: b.int().cast_unsigned(),
        n_table_entries: b.int().cast_unsigned(),
        n_types: b.int().cast_unsigned(),
        n_data_segments: b.int().cast_unsigned(),
        n_elem_segments: b.int().cast_unsigned(),
        n_imports: b.int().cast_unsigned(),
        n_exports: b.int().cast_unsigned(),
        n_data_segment_bytes: b.int().cast_unsigned(),
    }
}

pub fn contract_id_preimage(b: &mut Builder) -> xdr::ContractIdPreimage {
    match b.int() {
        0 => xdr::ContractIdPreimage::Address(contract_id_preimage_from_address(b)),
        1 => xdr::ContractIdPreimage::Asset(asset(b)),
        _ => unchecked(),
    }
}

pub fn soroban_address_credentials(b: &mut Builder) -> xdr::SorobanAddressCredentials {
    xdr::SorobanAddressCredentials {
        address: sc_address(b),
        nonce: b.hyper(),
        signature_expiration_ledger: b.int().cast_unsigned(),
        signature: sc_val(b),
    }
}

pub fn soroban_address_credentials_with_delegates(b: &mut Builder) -> xdr::SorobanAddressCredentialsWithDelegates {
    xdr::SorobanAddressCredentialsWithDelegates {
        address_credentials: soroban_address_credentials(b),
        delegates: b.list(soroban_delegate_signature),
    }
}

pub fn soroban_authorized_function(b: &mut Builder) -> xdr::SorobanAuthorizedFunction {
    match b.int() {
        0 => xdr::SorobanAuthorizedFunction::ContractFn(invoke_contract_args(b)),
        1 => xdr::SorobanAuthorizedFunction::CreateContractHostFn(create_contract_args(b)),
        2 => xdr::SorobanAuthorizedFunction::CreateContractV2HostFn(create_contract_args_v2(b)),
        _ => unchecked(),
    }
}

pub fn claim_offer_atom_v0(b: &mut Builder) -> xdr::ClaimOfferAtomV0 {
    xdr::ClaimOfferAtomV0 {
        seller_ed25519: xdr::Uint256(b.fixed()),
        offer_id: b.hyper(),
        asset_sold: asset(b),
        amount_sold: b.hyper(),
        asset_bought: asset(b),
        amount_bought: b.hyper(),
    }
}

pub fn claim_offer_atom(b: &mut Builder) -> xdr::ClaimOfferAtom {
    xdr::ClaimOfferAtom {
        seller_id: xdr::AccountId(public_key(b)),
        offer_id: b.hyper(),
        asset_sold: asset(b),
        amount_sold: b.hyper(),
        asset_bought: asset(b),
        amount_bought: b.hyper(),
    }
}

pub fn claim_liquidity_atom(b: &mut Builder) -> xdr::ClaimLiquidityAtom {
    xdr::ClaimLiquidityAtom {
        liquidity_pool_id: xdr::PoolId(xdr::Hash(b.fixed())),
        asset_sold: asset(b),
        amount_sold: b.hyper(),
        asset_bought: asset(b),
        amount_bought: b.hyper(),
    }
}

pub fn account_entry_extension_v2(b: &mut Builder) -> xdr::AccountEntryExtensionV2 {
    xdr::AccountEntryExtensionV2 {
        num_sponsored: b.int().cast_unsigned(),
        num_sponsoring: b.int().cast_unsigned(),
        signer_sponsoring_i_ds: b.list(|b| xdr::SponsorshipDescriptor(b.optional(|b| xdr::AccountId(public_key(b))))),
        ext: account_entry_extension_v2_ext(b),
    }
}

pub fn trust_line_entry_extension_v2(b: &mut Builder) -> xdr::TrustLineEntryExtensionV2 {
    xdr::TrustLineEntryExtensionV2 {
        liquidity_pool_use_count: b.int(),
        ext: trust_line_entry_extension_v2_ext(b),
    }
}

pub fn contract_id_preimage_from_address(b: &mut Builder) -> xdr::ContractIdPreimageFromAddress {
    xdr::ContractIdPreimageFromAddress {
        address: sc_address(b),
        salt: xdr::Uint256(b.fixed()),
    }
}

pub fn soroban_delegate_signature(b: &mut Builder) -> xdr::SorobanDelegateSignature {
    xdr::SorobanDelegateSignature {
        address: sc_address(b),
        signature: sc_val(b),
        nested_delegates: b.list(soroban_delegate_signature),
    }
}

pub fn account_entry_extension_v2_ext(b: &mut Builder) -> xdr::AccountEntryExtensionV2Ext {
    match b.int() {
        0 => xdr::AccountEntryExtensionV2Ext::V0,
        3 => xdr::AccountEntryExtensionV2Ext::V3(account_entry_extension_v3(b)),
        _ => unchecked(),
    }
}

pub fn trust_line_entry_extension_v2_ext(b: &mut Builder) -> xdr::TrustLineEntryExtensionV2Ext {
    match b.int() {
        0 => xdr::TrustLineEntryExtensionV2Ext::V0,
        _ => unchecked(),
    }
}

pub fn account_entry_extension_v3(b: &mut Builder) -> xdr::AccountEntryExtensionV3 {
    xdr::AccountEntryExtensionV3 {
        ext: extension_point(b),
        seq_ledger: b.int().cast_unsigned(),
        seq_time: xdr::TimePoint(b.hyper().cast_unsigned()),
    }
}
