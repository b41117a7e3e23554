//! A second way to find a transaction's subjects, which shares nothing with the first: it reads stellar-xdr's JSON of
//! the transaction, and takes whatever is spelled like an address or an asset, wherever it stands.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use stellar_strkey::Strkey as Parsed;
use stellar_xdr as xdr;

use super::*;
use crate::ledger::{Transaction, grow, hash_xdr, is_caught};
use crate::tables::tests::corpus::on_the_corpus;
use crate::tables::tests::stories;

/// The fields whose strings are free text.
const TEXT: [&str; 9] =
    ["string", "symbol", "text", "home_domain", "data_name", "function_name", "executable_tag", "tag", "asset_code"];
/// The fields that name something without involving it.
const BYSTANDERS: [&str; 5] = ["issuer", "return_value", "cond", "footprint", "signatures"];

struct Finder<'f> {
    network: &'f Network,
    /// Whether to take bystanders too.
    is_greedy: bool,
    /// An asset is here as its contract.
    found: BTreeSet<Subject>,
}

fn typed<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn from_hex(value: &Value) -> Option<[u8; 32]> {
    const_hex::decode_to_array(value.as_str()?).ok()
}

impl Finder<'_> {
    fn contract_of(&mut self, contract_id_preimage: xdr::ContractIdPreimage) {
        let network_id = xdr::Hash(*self.network.id());
        let preimage =
            xdr::HashIdPreimage::ContractId(xdr::HashIdPreimageContractId { network_id, contract_id_preimage });
        self.found.insert(Subject::Contract(hash_xdr(&preimage)));
    }

    fn asset(&mut self, asset: Asset) {
        self.contract_of(xdr::ContractIdPreimage::Asset(asset));
    }

    fn word(&mut self, word: &str) {
        match Parsed::from_string(word) {
            Ok(Parsed::SignedPayloadEd25519(signer)) => self.found.extend([Subject::Account(*signer.ed25519())]),
            Ok(_) => self.found.extend(word.parse()),
            Err(_) if ["native", "create_account", "account_merge", "inflation"].contains(&word) => {
                self.asset(native())
            }
            Err(_) => {}
        }
    }

    fn walk(&mut self, value: &Value) {
        match value {
            Value::String(word) => self.word(word),
            Value::Array(items) => items.iter().for_each(|item| self.walk(item)),
            Value::Object(event) if event.contains_key("topics") && !self.is_greedy => self.walk(&event["topics"]),
            Value::Object(fields) => {
                let topics = &value["body"]["v0"]["topics"];
                if value["type"] == "diagnostic" && topics[0]["symbol"] == "fn_call" {
                    self.found.extend(from_hex(&topics[1]["bytes"]).map(Subject::Contract));
                }
                let is_fee =
                    fields.contains_key("stage") && value["event"]["body"]["v0"]["topics"][0]["symbol"] == "fee";
                fields.iter().filter(|_| !is_fee).for_each(|(name, field)| self.field(name, field));
            }
            _ => {}
        }
    }

    fn field(&mut self, name: &str, value: &Value) {
        if TEXT.contains(&name) || BYSTANDERS.contains(&name) && !self.is_greedy {
            return;
        }
        match name {
            "credit_alphanum4" | "credit_alphanum12" => self.asset(typed(&json!({ name: value }))),
            "source_account_ed25519" | "seller_ed25519" => self.found.extend(from_hex(value).map(Subject::Account)),
            "contract_id_preimage" => self.contract_of(typed(value)),
            "pool_share" if value.is_object() => {
                self.found.insert(Subject::Pool(hash_xdr(&typed::<xdr::LiquidityPoolParameters>(value))));
            }
            "allow_trust" if value.is_object() => return self.walk(&value["trustor"]),
            _ => self.word(name),
        }
        self.walk(value);
    }

    fn transaction(mut self, transaction: &Transaction) -> BTreeSet<Subject> {
        use xdr::{OperationBody as Body, ReadXdr};
        let envelope = xdr::TransactionEnvelope::from_xdr(transaction.envelope_xdr, xdr::Limits::none()).unwrap();
        let changes = (&transaction.fee_changes.value, transaction.post_fee_changes);
        self.walk(&json!([envelope, transaction.result.value, transaction.meta.value, changes]));
        for operation in transaction.operations() {
            match operation.body {
                Body::AllowTrust(op) => {
                    let issuer = crate::ledger::account_id(operation.source.key());
                    self.asset(match op.asset.clone() {
                        xdr::AssetCode::CreditAlphanum4(asset_code) => {
                            Asset::CreditAlphanum4(xdr::AlphaNum4 { asset_code, issuer })
                        }
                        xdr::AssetCode::CreditAlphanum12(asset_code) => {
                            Asset::CreditAlphanum12(xdr::AlphaNum12 { asset_code, issuer })
                        }
                    });
                }
                Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => {
                    self.walk(&json!(transaction.envelope.soroban.map(|data| &data.resources.footprint)));
                }
                _ => {}
            }
        }
        self.found
    }
}

/// The subjects that a transaction involves, with each asset as its contract.
pub fn subjects_in(network: &Network, transaction: &Transaction) -> BTreeSet<Subject> {
    Finder { network, is_greedy: false, found: BTreeSet::new() }.transaction(transaction)
}

/// Checks each subject of each transaction alone, and all that it only names in one list. Returns their number.
fn assert_both_ways_agree(network: &Network, meta: &xdr::LedgerCloseMeta) -> usize {
    let lumens = Subject::Contract(crate::ledger::Asset::Native.contract_id(network));
    view_on(network, meta, |ledger| {
        let mut checked = 0;
        for transaction in ledger.transactions().unwrap() {
            let expected = subjects_in(network, transaction);
            let mut named = Finder { network, is_greedy: true, found: BTreeSet::new() }.transaction(transaction);
            let place = format!("{} of ledger {}", transaction.describe(), ledger.position.sequence);
            for subject in &expected {
                let list = Watchlist::new(network, [subject.clone()]);
                assert!(list.involves(ledger, transaction), "{subject} is missed in {place}");
                assert!(*subject == lumens || is_caught(&list, transaction), "{subject} slips through in {place}");
            }
            named.insert(lumens.clone());
            let others = Watchlist::new(network, named.difference(&expected).cloned());
            assert!(!others.involves(ledger, transaction), "one of {:?} is not in {place}", others.subjects());
            checked += named.len();
        }
        checked
    })
}

#[test]
fn both_ways_agree_on_every_story_and_on_the_sample_chain() {
    let metas = stories::ledgers().chain(sample::Chain::new(3).transactions(10).take(12));

    assert!(metas.map(|meta| assert_both_ways_agree(&network(), &meta)).sum::<usize>() > 500);
}

/// Random values reach the arms that no real ledger has yet.
#[test]
fn both_ways_agree_on_random_operations_entries_and_events() {
    let mut checked = 0;
    for seed in 0..1_500 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let call = |host_function, auth: Option<_>| {
            xdr::OperationBody::InvokeHostFunction(xdr::InvokeHostFunctionOp {
                host_function,
                auth: sample::list(auth),
            })
        };
        let body = match seed % 4 {
            0 => grow(rng, |_| {}).map(|function| call(function, grow(rng, |_| {}))),
            _ => grow(rng, |_| {}),
        };
        let result = xdr::OperationResultTr::BumpSequence(xdr::BumpSequenceResult::Success);
        let operation = sample::Op::new(body.unwrap_or(xdr::OperationBody::Inflation), result)
            .changes(grow(rng, |_| {}))
            .events(grow(rng, |_| {}));
        let transaction = tx("alice").op(operation).meta_version(if seed % 3 == 0 { rng.u8(..4) } else { 4 });
        checked += assert_both_ways_agree(&network(), &sample::ledger(7).tx(transaction).build());
    }
    assert!(checked > 5_000, "{checked}");
}

#[test]
#[ignore = "needs a corpus: set E2E_CORPUS to a folder of lakes"]
fn corpus_transactions_involve_the_same_subjects_both_ways() {
    let lakes = &["pubnet-", "scenarios-", "recorded-", "galexie-testnet"];
    let checked = on_the_corpus(lakes, assert_both_ways_agree);

    println!("{checked} pairs of a subject and a transaction");
    assert!(checked > 0);
}

#[test]
#[ignore = "needs a corpus in E2E_CORPUS, and takes minutes"]
fn opt_in_the_load_test_involves_the_same_subjects_both_ways() {
    assert!(on_the_corpus(&["load-"], assert_both_ways_agree) > 0);
}
