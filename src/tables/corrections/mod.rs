//! The rows that an earlier release wrote differently, and that were corrected on purpose.
//!
//! `verify` must tell these from damage. So a difference is explained by working out what that release wrote, and
//! finding exactly that. `docs/corrections.md` has the same list for users.

mod ranks;
mod values;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use serde_json::Value;
use stellar_xdr::LedgerEntryType as Entry;

use super::TableId;
use super::transactions::result_omits_refund;
use crate::ledger::{Ledger, Toid};

/// One way in which a release's rows differ from those of the releases before it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Correction {
    /// The first release that has it.
    pub release: &'static str,
    /// Empty if it can reach any.
    pub tables: &'static [TableId],
    /// Empty if it can reach any.
    pub columns: &'static [&'static str],
    pub adds_rows: bool,
    pub reason: &'static str,
}

impl Correction {
    const fn of(tables: &'static [TableId], columns: &'static [&'static str], reason: &'static str) -> Self {
        Self { release: "0.2.0", tables, columns, adds_rows: false, reason }
    }

    const fn adding_rows(self) -> Self {
        Self { adds_rows: true, ..self }
    }

    /// Whether `release` wrote `table` without it. One that is not a version is taken to have every correction.
    fn is_missing_from(&self, release: &str, table: TableId) -> bool {
        let is_earlier = version(release).is_some_and(|written| Some(written) < version(self.release));
        is_earlier && (self.tables.is_empty() || self.tables.contains(&table))
    }
}

fn version(release: &str) -> Option<Vec<u64>> {
    release.split(['-', '+']).next()?.split('.').map(|part| part.parse().ok()).collect()
}

static UPGRADE_FEE: Correction = Correction::of(
    &[TableId::TRANSACTIONS],
    &["fee_charged"],
    "a fee bump's refund counts in the ledger that leaves protocol 20",
);
static REFUND_ORDER: Correction = Correction::of(
    &[TableId::TOKEN_TRANSFER],
    &["position"],
    "a refund follows its transaction in the ledger that starts protocol 23",
);
static EVENT_ORDER: Correction =
    Correction::of(&[TableId::CONTRACT_EVENTS], &["position"], "events are in the order in which they happened");
static MUXED_TOPIC: Correction = Correction::of(
    &[TableId::TOKEN_TRANSFER],
    &["from", "to", "to_muxed", "to_muxed_id"],
    "a muxed address in a topic is split into its account and its id",
);
static MUXED_CREDIT: Correction =
    Correction::of(&[TableId::EFFECTS], &["address_muxed", "details"], "a contract call's credit keeps its muxed id");
static CREATED_BY_CALLS: Correction = Correction::of(
    &[TableId::EFFECTS],
    &["position"],
    "accounts and trustlines that a contract call creates have effects",
)
.adding_rows();
static BALANCE_CHANGES: Correction = Correction::of(
    &[TableId::OPERATIONS],
    &["details"],
    "`asset_balance_changes` has constructors' movements and muxed ids",
);
static TEMPORARY_BALANCE: Correction =
    Correction::of(&[TableId::CONTRACT_DATA], &["balance", "balance_holder"], "a temporary entry is no balance");
static NUL: Correction = Correction::of(&[], &[], "NUL in text is U+FFFD");
static STATE_BY_KEY: Correction =
    Correction::of(&[], &[], "an entry's earlier state is found by its key").adding_rows();
static ROLLED_BACK: Correction =
    Correction::of(&[], &[], "an internal error changes nothing in the ledger that leaves protocol 12").adding_rows();

pub static ALL: &[&Correction] = &[
    &UPGRADE_FEE,
    &REFUND_ORDER,
    &EVENT_ORDER,
    &MUXED_TOPIC,
    &MUXED_CREDIT,
    &CREATED_BY_CALLS,
    &BALANCE_CHANGES,
    &TEMPORARY_BALANCE,
    &NUL,
    &STATE_BY_KEY,
    &ROLLED_BACK,
];

/// Whether any correction can have changed a table since the release that wrote it.
pub fn any_since(written_by: &str, table: TableId) -> bool {
    ALL.iter().any(|correction| correction.is_missing_from(written_by, table))
}

/// What was corrected in one table of one ledger, since the release that wrote it.
#[derive(Debug, Default)]
pub struct Corrected {
    applicable: Vec<&'static Correction>,
    /// By a row's key, a column in which that release had another number, and that number.
    numbers: HashMap<String, (&'static Correction, &'static str, i64)>,
    /// The keys of the rows that it did not write.
    added: HashSet<String>,
    /// Set if it misread the ledger's changes of the entries that the table shows. Then any row can differ.
    misread: Option<&'static Correction>,
}

impl Corrected {
    pub fn new(ledger: &Ledger, table: TableId, written_by: &str) -> Result<Self> {
        let applicable = ALL.iter().copied().filter(|correction| correction.is_missing_from(written_by, table));
        let mut corrected = Self { applicable: applicable.collect(), ..Self::default() };
        if corrected.has(&UPGRADE_FEE) && ledger.header().ledger_version > 20 {
            for transaction in ledger.transactions()?.iter().filter(|each| result_omits_refund(ledger, each)) {
                let gross = transaction.result.value.result.fee_charged;
                corrected.numbers.insert(transaction.id.0.to_string(), (&UPGRADE_FEE, "fee_charged", gross));
            }
        }
        if corrected.has(&REFUND_ORDER) {
            corrected.rank(&REFUND_ORDER, ledger, ranks::token_transfers(ledger)?);
        }
        if corrected.has(&EVENT_ORDER) {
            corrected.rank(&EVENT_ORDER, ledger, ranks::events(ledger)?);
        }
        if corrected.has(&CREATED_BY_CALLS) {
            let (earlier, added) = ranks::effects(ledger)?;
            corrected.rank(&CREATED_BY_CALLS, ledger, earlier);
            corrected.added = added.into_iter().collect();
        }
        let shows = |types: Vec<Entry>| types.into_iter().any(|of| tables_that_read(of).contains(&table));
        if corrected.has(&STATE_BY_KEY) && shows(ledger.meta.types_out_of_place()) {
            corrected.misread = Some(&STATE_BY_KEY);
        }
        let is_state = table.kind().is_compacted();
        if corrected.has(&ROLLED_BACK) && is_state && shows(ledger.meta.types_rolled_back_before_upgrade()) {
            corrected.misread = Some(&ROLLED_BACK);
        }
        Ok(corrected)
    }

    fn has(&self, correction: &Correction) -> bool {
        self.applicable.contains(&correction)
    }

    /// Notes each row's `position`, given the keys in the order in which that release wrote them.
    fn rank(&mut self, correction: &'static Correction, ledger: &Ledger, keys: Vec<String>) {
        let positions = Toid::ledger(ledger.position.sequence).0..;
        self.numbers.extend(keys.into_iter().zip(positions).map(|(key, at)| (key, (correction, "position", at))));
    }

    /// The corrections that account for all that differs between today's row and the one that was written, or `None`
    /// if they do not. Rows are the JSON of the stream's form, at one schema revision.
    pub fn explain(
        &self,
        key: &str,
        expected: Option<&Value>,
        actual: Option<&Value>,
    ) -> Option<Vec<&'static Correction>> {
        let exact = match (expected, actual) {
            (Some(expected), Some(actual)) => self.explain_values(key, expected.clone(), actual.clone()),
            (Some(_), None) if self.added.contains(key) => Some(vec![&CREATED_BY_CALLS]),
            _ => None,
        };
        exact.or_else(|| Some(vec![self.misread?]))
    }

    fn explain_values(&self, key: &str, mut expected: Value, mut actual: Value) -> Option<Vec<&'static Correction>> {
        let mut used = Vec::new();
        if let Some(&(correction, column, earlier)) = self.numbers.get(key)
            && values::set(&mut expected, column, earlier.into())
        {
            used.push(correction);
        }
        if self.has(&NUL) && values::replace_nuls(&mut actual) {
            used.push(&NUL);
        }
        let reversals: [(&'static Correction, values::Reversal); 4] = [
            (&MUXED_TOPIC, values::join_muxed_topics),
            (&MUXED_CREDIT, values::drop_muxed_credit),
            (&BALANCE_CHANGES, values::drop_balance_changes),
            (&TEMPORARY_BALANCE, values::trust_temporary_balance),
        ];
        for (correction, reverse) in reversals {
            if self.has(correction) && reverse(&mut expected, &actual) {
                used.push(correction);
            }
        }
        (!used.is_empty() && expected == actual).then_some(used)
    }

    /// How many more rows the table has today, unless [`misread`](Self::misread) leaves that open.
    pub fn added_rows(&self) -> u32 {
        self.added.len() as u32
    }

    /// The correction that lets any of the table's rows in this ledger differ, and so their count too.
    pub fn misread(&self) -> Option<&'static Correction> {
        self.misread
    }
}

/// The released tables whose rows depend on the earlier state of such an entry.
fn tables_that_read(entry: Entry) -> &'static [TableId] {
    match entry {
        Entry::Account => {
            &[TableId::ACCOUNTS, TableId::SIGNERS, TableId::EFFECTS, TableId::OPERATIONS, TableId::TOKEN_TRANSFER]
        }
        Entry::Trustline => &[TableId::TRUSTLINES, TableId::EFFECTS],
        Entry::Offer => &[TableId::OFFERS, TableId::TRADES],
        Entry::Data => &[TableId::DATA_ENTRIES, TableId::EFFECTS],
        Entry::ClaimableBalance => &[TableId::CLAIMABLE_BALANCES, TableId::EFFECTS, TableId::TOKEN_TRANSFER],
        Entry::LiquidityPool => {
            &[TableId::LIQUIDITY_POOLS, TableId::EFFECTS, TableId::OPERATIONS, TableId::TRADES, TableId::TOKEN_TRANSFER]
        }
        Entry::ContractData => &[TableId::CONTRACT_DATA, TableId::RESTORED_KEY],
        Entry::ContractCode => &[TableId::CONTRACT_CODE, TableId::RESTORED_KEY],
        Entry::ConfigSetting => &[TableId::CONFIG_SETTINGS],
        Entry::Ttl => &[TableId::TTL, TableId::RESTORED_KEY],
    }
}
