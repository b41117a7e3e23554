//! The functions and methods.

use super::*;

functions! {
    ['a] Asset::type_name = (this: Asset<'a>) -> &'static str;
    ['a] Asset::code = (this: Asset<'a>) -> Option<&'a [u8]>;
    ['a] Asset::issuer = (this: Asset<'a>) -> Option<Strkey<'a>>;
    ['a] Asset::id = (this: Asset<'a>) -> i64;
    ['a] Asset::contract_id = (this: Asset<'a>, network: &Network) -> [u8; 32];
    ['a] Asset::to_xdr = (this: Asset<'a>) -> xdr::Asset;
    ['a] Asset::issued_by = (issuer: Strkey<'a>, code: &'a xdr::AssetCode) -> Asset<'a>;
    ['a] Ledger::asset_id = (this: &Ledger<'a>, asset: Asset<'a>) -> i64;
    ['a] Ledger::asset_contract = (this: &Ledger<'a>, asset: Asset<'a>) -> [u8; 32];
    ['a] NetChange::entry_type = (this: &NetChange<'a>) -> xdr::LedgerEntryType;
    ['s, 'x] Meta::header_xdr = (this: &'s Meta<'x>) -> &'s [u8];
    ['x] Meta::parent_hash = (this: &Meta<'x>) -> [u8; 32];
    ['s, 'x] Meta::results = (this: &'s Meta<'x>) -> impl ExactSizeIterator<Item = &'s xdr::TransactionResult>;
    ['a] Batch::open = (xdr: &'a [u8]) -> Result<Batch<'a>>;
    [] entry::sponsor = (entry: &xdr::LedgerEntry) -> Option<Strkey<'_>>;
    [] entry::account = (entry: &xdr::LedgerEntry) -> Option<&xdr::AccountEntry>;
    [] entry::extensions =
        (account: &xdr::AccountEntry)
        -> (Option<&xdr::AccountEntryExtensionV1>, Option<&xdr::AccountEntryExtensionV2>, Option<&xdr::AccountEntryExtensionV3>);
    [] entry::signers = (entry: Option<&xdr::LedgerEntry>) -> impl Iterator<Item = Signer<'_>>;
    ['a] entry::signer = (entry: Option<&'a xdr::LedgerEntry>, key: Strkey) -> Option<Signer<'a>>;
    [] entry::claimable_balance = (entry: &xdr::LedgerEntry) -> Option<&xdr::ClaimableBalanceEntry>;
    [] entry::balance_flags = (balance: &xdr::ClaimableBalanceEntry) -> u32;
    [] entry::pool = (entry: &xdr::LedgerEntry) -> Option<(&[u8; 32], &xdr::LiquidityPoolEntryConstantProduct)>;
    [] entry::write_key = (entry: &xdr::LedgerEntry, out: &mut Vec<u8>);
    ['a] Transaction::fee_debit = (this: &Transaction<'a>) -> i128;
    ['a] Transaction::fee_refund = (this: &Transaction<'a>) -> i128;
    ['a] Transaction::resource_fees = (this: &Transaction<'a>) -> Option<&'a xdr::SorobanTransactionMetaExtV1>;
    ['a] Memo::of = (memo: &'a xdr::Memo) -> Option<Memo<'a>>;
    ['a] Memo::id = (this: Memo<'a>) -> Option<u64>;
    ['a] Memo::bytes = (this: Memo<'a>) -> Option<&'a [u8]>;
    ['a] Ledger::new = (meta: &'a Meta<'a>, network: &'a Network) -> Ledger<'a>;
    ['a] Ledger::header = (this: &Ledger<'a>) -> &'a xdr::LedgerHeader;
    ['a] Ledger::applied_protocol = (this: &Ledger<'a>) -> u32;
    ['s, 'a] Ledger::transactions = (this: &'s Ledger<'a>) -> Result<&'s [Transaction<'a>]>;
    ['s, 'a] Ledger::entry_changes = (this: &'s Ledger<'a>, of: xdr::LedgerEntryType) -> Result<&'s [NetChange<'a>]>;
    ['a] Ledger::evictions = (this: &Ledger<'a>) -> &'a [xdr::LedgerKey];
    [] write_xdr = (value: &impl WriteXdr, out: &mut Vec<u8>);
    [] to_xdr = (value: &impl WriteXdr) -> Vec<u8>;
    [] hash_xdr = (value: &impl WriteXdr) -> [u8; 32];
    [] Network::new = (passphrase: &str) -> Network;
    [] Network::pubnet = () -> Network;
    [] Network::testnet = () -> Network;
    [] Network::futurenet = () -> Network;
    ['s] Network::passphrase = (this: &'s Network) -> &'s str;
    ['s] Network::id = (this: &'s Network) -> &'s [u8; 32];
    [] Network::name = (this: &Network) -> String;
    [] Network::contract_id = (this: &Network, preimage: xdr::ContractIdPreimage) -> [u8; 32];
    ['t, 'a] Operation::result = (this: &Operation<'t, 'a>) -> Option<&'a xdr::OperationResult>;
    ['t, 'a] Operation::outcome = (this: &Operation<'t, 'a>) -> Option<&'a xdr::OperationResultTr>;
    ['t, 'a] Operation::unsorted_changes =
        (this: &Operation<'t, 'a>) -> impl Iterator<Item = Result<Change<'a>>> + use<'a>;
    ['t, 'a] Operation::changes = (this: &Operation<'t, 'a>) -> Result<Vec<Change<'a>>>;
    ['t, 'a] Operation::changes_of = (this: &Operation<'t, 'a>, of: xdr::LedgerEntryType) -> Result<Vec<Change<'a>>>;
    ['t, 'a] Operation::changes_where =
        (this: &Operation<'t, 'a>, wanted: impl Fn(&Change<'a>) -> bool) -> Result<Vec<Change<'a>>>;
    ['t, 'a, T] Operation::find_change =
        (this: &Operation<'t, 'a>, read: impl Fn(&Change<'a>) -> Option<T>) -> Result<Option<T>>;
    ['t, 'a] Operation::events = (this: &Operation<'t, 'a>) -> &'a [xdr::ContractEvent];
    ['t, 'a] Operation::describe = (this: &Operation<'t, 'a>) -> String;
    ['a] Maker::address = (this: Maker<'a>) -> Strkey<'a>;
    ['x] Claim::is_empty = (this: &Claim<'x>) -> bool;
    ['x, 'a] Operation::claims = (this: &Operation<'x, 'a>) -> impl ExactSizeIterator<Item = Claim<'a>> + use<'a>;
    ['x, 'a] Operation::resting_offer = (this: &Operation<'x, 'a>) -> Option<i64>;
    ['x, 'a] Operation::amount_sent = (this: &Operation<'x, 'a>) -> Result<i128>;
    ['x, 'a] Operation::amount_delivered = (this: &Operation<'x, 'a>) -> Result<i128>;
    ['x, 'a] Operation::amount_merged = (this: &Operation<'x, 'a>) -> Result<i64>;
    ['x, 'a] Operation::payouts = (this: &Operation<'x, 'a>) -> Result<&'a [xdr::InflationPayout]>;
    ['x, 'a] Operation::new_balance_id = (this: &Operation<'x, 'a>) -> Result<&'a xdr::ClaimableBalanceId>;
    ['a] PoolChange::of = (change: &Change<'a>) -> Option<PoolChange<'a>>;
    ['a] PoolChange::inflows = (this: &PoolChange<'a>) -> [(Asset<'a>, i128); 2];
    ['a] PoolChange::outflows = (this: &PoolChange<'a>) -> [(Asset<'a>, i128); 2];
    ['a] PoolChange::shares_issued = (this: &PoolChange<'a>) -> i128;
    ['x, 'a] Operation::pool_changes = (this: &Operation<'x, 'a>) -> Result<Vec<PoolChange<'a>>>;
    ['x, 'a] Operation::pool_change = (this: &Operation<'x, 'a>, id: &[u8; 32]) -> Result<PoolChange<'a>>;
    ['x, 'a] Operation::created_balances = (this: &Operation<'x, 'a>) -> Result<Vec<&'a xdr::ClaimableBalanceEntry>>;
    ['x, 'a] Operation::changed_balance =
        (this: &Operation<'x, 'a>, id: &xdr::ClaimableBalanceId) -> Result<&'a xdr::ClaimableBalanceEntry>;
    ['a] Strkey::unmuxed = (this: Strkey<'a>) -> Strkey<'a>;
    ['a] Strkey::key = (this: Strkey<'a>) -> &'a [u8; 32];
    ['a] Strkey::muxed_id = (this: Strkey<'a>) -> Option<u64>;
    ['a] Strkey::if_muxed = (this: Strkey<'a>) -> Option<Strkey<'a>>;
    ['a] Strkey::write = (this: Strkey<'a>, out: &mut Vec<u8>);
    [] Toid::ledger = (sequence: u32) -> Toid;
    [] Toid::transaction = (this: Toid, index: usize) -> Toid;
    [] Toid::operation = (this: Toid, index: usize) -> Toid;
    [] Toid::synthetic_offer = (this: Toid) -> i64;
    [] TokenAction::name = (this: TokenAction) -> &'static str;
    ['a] Ledger::token_events =
        (this: &Ledger<'a>, operation: &Operation<'_, 'a>) -> impl Iterator<Item = TokenEvent<'a>>;
    ['a] Envelope::fee_payer = (this: &Envelope<'a>) -> Strkey<'a>;
    ['s, 'a] Transaction::operations = (this: &'s Transaction<'a>) -> impl ExactSizeIterator<Item = Operation<'s, 'a>>;
    ['a] Transaction::inner_result = (this: &Transaction<'a>) -> Option<&'a xdr::InnerTransactionResultPair>;
    ['a] Transaction::inner_hash = (this: &Transaction<'a>, network: &Network) -> Option<[u8; 32]>;
    ['a] Transaction::events = (this: &Transaction<'a>) -> &'a [xdr::TransactionEvent];
    ['a] Transaction::diagnostic_events = (this: &Transaction<'a>) -> &'a [xdr::DiagnosticEvent];
    ['a] Transaction::changes_after = (this: &Transaction<'a>) -> &'a [xdr::LedgerEntryChange];
    ['a] Transaction::succeeded = (result: &xdr::TransactionResult) -> bool;
    ['a] Transaction::operation_results = (result: &xdr::TransactionResult) -> &[xdr::OperationResult];
    ['a] Transaction::describe = (this: &Transaction<'a>) -> String;
    [] JsonWriter::new = (form: Form, out: Vec<u8>) -> JsonWriter;
    ['s, R] JsonWriter::build = (this: &'s mut JsonWriter, write: impl FnOnce(&mut JsonWriter) -> R) -> (Json<'s>, R);
    [] JsonWriter::value = (this: &mut JsonWriter, value: impl Value);
    [R] JsonWriter::object = (this: &mut JsonWriter, fill: impl FnOnce(&mut JsonObject) -> R) -> R;
    [R] JsonWriter::array = (this: &mut JsonWriter, fill: impl FnOnce(&mut JsonList) -> R) -> R;
    ['x] JsonObject::field = (this: &mut JsonObject<'x>, key: impl Text, value: impl Value);
    ['x] JsonObject::optional = (this: &mut JsonObject<'x>, key: impl Text, value: Option<impl Value>);
    ['x] JsonObject::field_or_empty = (this: &mut JsonObject<'x>, key: impl Text, text: Option<impl Text>);
    ['x] JsonObject::object = (this: &mut JsonObject<'x>, key: impl Text, fill: impl FnOnce(&mut JsonObject));
    ['x] JsonObject::array = (this: &mut JsonObject<'x>, key: impl Text, fill: impl FnOnce(&mut JsonList));
    ['x, R] JsonObject::field_with =
        (this: &mut JsonObject<'x>, key: impl Text, write: impl FnOnce(&mut JsonWriter) -> R) -> R;
    ['x] JsonList::item = (this: &mut JsonList<'x>, value: impl Value);
    ['x] JsonList::object = (this: &mut JsonList<'x>, fill: impl FnOnce(&mut JsonObject));
    ['x, R] JsonList::item_with = (this: &mut JsonList<'x>, write: impl FnOnce(&mut JsonWriter) -> R) -> R;
    [] Kind::is_compacted = (this: Kind) -> bool;
    [] Column::is_in = (this: &Column, form: Form) -> bool;
    [] Column::doc = (this: &Column) -> String;
    [] Schema::doc = (this: &Schema) -> String;
    [] Schema::key_doc = (this: &Schema) -> String;
    [] Schema::all_columns = (this: &Schema) -> Vec<Column>;
    [] Schema::columns = (this: &Schema, form: Form) -> Vec<Column>;
    [] Civil::from_unix = (seconds: i64) -> Civil;
    [] Civil::write_with = (this: &Civil, separator: u8, out: &mut Vec<u8>);
    [] WideAmount::checked = (stroops: i128) -> Option<WideAmount>;
    ['a, T, V] List::iter = (this: &List<'a, T, V>) -> impl ExactSizeIterator<Item = V> + use<'a, T, V>;
    ['a, T, V] List::non_empty = (this: List<'a, T, V>) -> Option<List<'a, T, V>>;
    [] TableId::schema = (this: TableId) -> &'static Schema;
    [] TableId::is_in = (this: TableId, form: Form) -> bool;
    [] TableId::name = (this: TableId) -> &'static str;
    [] TableId::named = (name: &str) -> Option<TableId>;
    ['x] Ledger::closed_at = (this: &Ledger<'x>) -> Time;
    ['y, 'x] Operation::type_name = (this: &Operation<'x, 'y>) -> SnakeName;
    ['a] Asset::code_text = (this: Asset<'a>) -> Option<Lossy<'a>>;
    [] Lake::open = (root: &str, access: &Access) -> Result<Lake>;
    [] Lake::for_each =
        (this: &Lake, first: u32, last: u32, visit: impl FnMut(&Ledger) -> Result<()> + Send) -> Result<()>;
    ['s] Lake::network = (this: &'s Lake) -> &'s Network;
}
