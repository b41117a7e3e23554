//! The structs and enums that are not rows.

use super::*;

fields! {
    ['a] Meta<'a> {
        version: u32, xdr: &'a [u8], position: Position, header: Raw<'a, xdr::LedgerHeaderHistoryEntry>,
        envelopes: Vec<Raw<'a, xdr::TransactionEnvelope>>, soroban_fee_write_1kb: Option<i64>, state_bytes: Option<u64>,
        evicted_keys: Vec<xdr::LedgerKey>,
    }
    ['a] Batch<'a> { first: u32, last: u32 }
    ['a] Ledger<'a> { meta: &'a Meta<'a>, network: &'a Network, position: Position }
    ['a] Transaction<'a> {
        id: Toid, hash: &'a [u8; 32], successful: bool, envelope: Envelope<'a>, envelope_xdr: &'a [u8],
        result: &'a Raw<'a, xdr::TransactionResultPair>, fee_changes: &'a Raw<'a, xdr::LedgerEntryChanges>,
        meta: &'a Raw<'a, TxMeta>, post_fee_changes: &'a [xdr::LedgerEntryChange],
    }
    [] JsonWriter { out: Vec<u8> }
    [] Column { name: &'static str, ty: Type, nullable: bool, missing: Missing, twin: Option<&'static str> }
    [] Schema { name: &'static str, kind: Kind }
    [] Access {
        anonymous: bool, requester_pays: bool, billing_project: Option<String>, retry_limit: u32, retry_wait: Duration,
    }
}

all_fields! {
    ['a] Change<'a> {
        kind: ChangeKind, before: Option<&'a xdr::LedgerEntry>, after: Option<&'a xdr::LedgerEntry>,
        entry: &'a xdr::LedgerEntry,
    }
    ['a] NetChange<'a> {
        kind: ChangeKind, before: Option<&'a xdr::LedgerEntry>, entry: &'a xdr::LedgerEntry, live_until: Option<u32>,
        undoes: Option<ChangeKind>,
    }
    ['a, T] Raw<'a, T> { value: T, xdr: &'a [u8] }
    ['a] Signer<'a> { key: Strkey<'a>, weight: u32, sponsor: Option<Strkey<'a>> }
    [] Position { sequence: u32, hash: [u8; 32], closed_at: i64 }
    ['t, 'a] Operation<'t, 'a> {
        transaction: &'t Transaction<'a>, index: usize, id: Toid, source: Strkey<'a>, body: &'a xdr::OperationBody,
    }
    ['a] Claim<'a> {
        maker: Maker<'a>, asset_sold: Asset<'a>, amount_sold: i64, asset_bought: Asset<'a>, amount_bought: i64,
    }
    ['a] PoolChange<'a> { id: &'a [u8; 32], pool: &'a Pool, before: Option<&'a Pool>, after: Option<&'a Pool> }
    [] Toid { 0: i64 }
    ['a] TokenEvent<'a> {
        action: TokenAction, from: Option<Strkey<'a>>, to: Option<Strkey<'a>>, amount: i128, to_memo: Option<Memo<'a>>,
        contract: [u8; 32], asset: Option<xdr::Asset>,
    }
    ['a] Envelope<'a> {
        source: Strkey<'a>, max_fee: u32, sequence: i64, memo: &'a xdr::Memo, time_bounds: Option<&'a xdr::TimeBounds>,
        conditions: Option<&'a xdr::PreconditionsV2>, operations: &'a [xdr::Operation],
        soroban: Option<&'a xdr::SorobanTransactionData>, fee_bump: Option<&'a xdr::FeeBumpTransaction>,
        signatures: &'a [xdr::DecoratedSignature],
    }
    ['a] Lossy<'a> { 0: &'a [u8] }
    [N] Digits<N> { 0: N }
    [B] Hex<B> { 0: B }
    [B] Base64<B> { 0: B }
    [] AmountText { 0: i128 }
    [] Civil { year: i64, rest: [u8; 5] }
    [] Amount { 0: i64 }
    [] WideAmount { 0: i128 }
    [] Time { 0: i64 }
    ['a] Bytes<'a> { 0: &'a [u8] }
    ['a] Json<'a> { 0: &'a [u8] }
    ['a] Counts<'a> { 0: &'a [(&'a str, u32)] }
    ['a, T, V] List<'a, T, V> { 0: &'a [T], 1: fn(&'a T) -> V }
    ['a] KeyOf<'a> { 0: &'a xdr::LedgerEntry }
    [] TraceCode { list: &'static str, code: &'static str }
    ['a] TypedAsset<'a> { 0: Asset<'a> }
    [] Bounds { min: u64, max: Option<u64> }
    ['a] SignatureText<'a> { 0: &'a xdr::Signature }
    ['a, T] Xdr<'a, T> { 0: &'a T }
    [] EnumName { 0: &'static str, 1: &'static str }
    [] SnakeName { 0: &'static str }
    [] Numbered { 0: Toid, 1: u32 }
    ['a] BalanceId<'a> { 0: &'a xdr::ClaimableBalanceId }
    ['a] Escaped<'a> { 0: &'a [u8] }
}

all_variants! {
    ['a] Asset<'a> {
        Native, Alphanum4 { 0: &'a [u8; 4], 1: &'a [u8; 32] }, Alphanum12 { 0: &'a [u8; 12], 1: &'a [u8; 32] },
    }
    ['a] Holding<'a> { Asset { 0: Asset<'a> }, PoolShares { 0: [u8; 32] } }
    [] ChangeKind { Created, Updated, Removed, Restored }
    ['a] EntryKey<'a> {
        Account { 0: &'a xdr::AccountId }, Trustline { 0: &'a xdr::AccountId, 1: &'a xdr::TrustLineAsset },
        Offer { 0: &'a xdr::AccountId, 1: u64 }, Data { 0: &'a xdr::AccountId, 1: usize, 2: &'a [u8] },
        ClaimableBalance { 0: &'a xdr::ClaimableBalanceId }, LiquidityPool { 0: &'a xdr::PoolId },
        ContractData { 0: &'a xdr::ScAddress, 1: Vec<u8>, 2: xdr::ContractDataDurability },
        ContractCode { 0: &'a xdr::Hash }, ConfigSetting { 0: xdr::ConfigSettingId }, Ttl { 0: &'a xdr::Hash },
    }
    ['a] Memo<'a> { Text { 0: &'a [u8] }, Id { 0: u64 }, Hash { 0: &'a [u8] } }
    ['a] Maker<'a> { Offer { 0: Strkey<'a>, 1: i64 }, Pool { 0: &'a [u8; 32] } }
    ['a] Strkey<'a> {
        Account { 0: &'a [u8; 32] }, Muxed { 0: &'a [u8; 32], 1: u64 }, PreAuth { 0: &'a [u8; 32] },
        HashX { 0: &'a [u8; 32] }, SignedPayload { 0: &'a xdr::SignerKeyEd25519SignedPayload },
        Contract { 0: &'a [u8; 32] }, MuxedContract { 0: &'a [u8; 32], 1: u64 }, Pool { 0: &'a [u8; 32] },
        Balance { 0: &'a [u8; 32] },
    }
    [] TokenAction { Transfer, Mint, Burn, Clawback, Fee }
    [] Form { Files, Stream }
    [] Kind { History, Entry, Sighting, Progress }
    [] Type {
        Bool, Int, Long, Unsigned, Double, Amount { 0: u8 }, Time, Text, Bytes, Json, List { 0: &'static Type }, Counts,
        Record { 0: &'static str, 1: fn() -> Vec<Column> },
    }
    [] Missing { Null, Absent, Filler }
}

implements! {
    [Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash] { Asset<'static>, Toid }
    [Clone + Copy + Debug + PartialEq + Eq] {
        Holding<'static>, ChangeKind, Signer<'static>, Memo<'static>, Maker<'static>, TokenAction, Form, Kind, Missing,
        Lossy<'static>, Digits<u8>, Hex<u8>, Base64<u8>, AmountText, Civil, Amount, WideAmount, Time, Bytes<'static>,
        Json<'static>, Counts<'static>, TraceCode, TypedAsset<'static>, Bounds, SignatureText<'static>, EnumName,
        SnakeName, Numbered, BalanceId<'static>, Escaped<'static>,
    }
    [Clone + Copy + Debug] {
        Change<'static>, Operation<'static, 'static>, Claim<'static>, PoolChange<'static>, Envelope<'static>,
        Transaction<'static>, Type, Column, Schema, KeyOf<'static>,
    }
    [Clone + Debug + PartialEq + Eq + PartialOrd + Ord + Hash] { EntryKey<'static> }
    [Clone + Debug] { NetChange<'static>, Access, Lake }
    [Debug] { Raw<'static, u8>, Meta<'static>, Batch<'static>, JsonWriter, Xdr<'static, u8> }
    [Clone + Copy + Debug + Default + PartialEq + Eq + serde::Serialize + serde::de::DeserializeOwned] { Position }
    [Clone + Debug + PartialEq + Eq] { Network, TokenEvent<'static> }
    [Clone + Copy + Debug + PartialEq + Eq + Hash] { Strkey<'static> }
    [Default] { SettingValues<'static> }
    [Clone + Copy + Debug + Eq + Ord + Hash + Display] { TableId }
    [Default] { Access }
    [Send + Sync] { Access, Lake, Network, Position }
}
