//! What must be decoded of a ledger for an encoder's tables.

use super::Encoder;
use crate::ledger::{Needs, Scope};
use crate::schema::{Form, Kind};
use crate::tables::TableId;

impl Encoder {
    /// A ledger that is decoded within this gives the same records as one that is decoded whole.
    pub fn scope(&self) -> Scope {
        let of_code = Needs { all_changes: self.code().next().is_some(), ..Needs::NOTHING };
        let needs = self.tables.iter().map(|&table| self.needs_of(table)).fold(of_code, Needs::and);
        match (&self.watchlist, &self.beyond) {
            (Some(watchlist), Some(beyond)) => watchlist.scope_with(beyond, needs),
            (Some(watchlist), None) => watchlist.scope(needs),
            (None, _) => Scope { needs, sieve: None },
        }
    }

    /// The hashes of the Wasms whose contracts are watched or decoded. Any transaction can bring another contract.
    pub fn code(&self) -> impl Iterator<Item = &[u8; 32]> {
        let watched = self.watchlist.iter().flat_map(|list| list.code());
        watched.chain(self.decoder.iter().flat_map(|decoder| decoder.code()))
    }

    fn needs_of(&self, table: TableId) -> Needs {
        if table.has_lifetimes() && self.watchlist.is_some() {
            return Needs { set: true, ..table.profile().needs };
        }
        // stellar-etl's files have only what the envelopes name.
        if table.kind() == Kind::Sighting && self.encoding.form() == Form::Files {
            return Needs { set: true, ..Needs::NOTHING };
        }
        let is_by_owner = self.watchlist.as_ref().is_some_and(|watchlist| watchlist.has_only_owners());
        match table.kind() == Kind::Entry && table.has_owners() && is_by_owner {
            true => Needs { changes: true, fees: true, ..Needs::NOTHING },
            false => table.profile().needs,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use stellar_xdr::LedgerCloseMeta;

    use super::*;
    use crate::format::{Encoding, Records};
    use crate::ledger::{Batch, Crew, Ledger, Meta, Network};
    use crate::sample::{self, Chain, LakeWriter, PASSPHRASE};
    use crate::schema::{Form, Revision};
    use crate::tables::tests::corpus::on_the_corpus;
    use crate::tables::tests::stories;
    use crate::watch::{Subject, Watchlist, subjects_in};

    fn decode<'a>(batch: &'a [u8], scope: &Scope) -> Meta<'a> {
        Batch::open(batch).unwrap().next_within(scope).unwrap().unwrap().build()
    }

    /// Compares each table alone: without a list, with some of the ledger's owners, and with some of all its subjects.
    /// Returns the number of records.
    fn assert_scope_changes_nothing(network: &Network, meta: &LedgerCloseMeta) -> usize {
        let batch = LakeWriter::batch_xdr(std::slice::from_ref(meta));
        let whole = decode(&batch, &Scope::WHOLE);
        let whole = Ledger::new(&whole, network);
        let sequence = whole.position.sequence as usize;
        let mut rng = fastrand::Rng::with_seed(batch.len() as u64);
        let shown = rng.choose_multiple(whole.transactions().unwrap().iter(), 12);
        let mut subjects = Vec::from_iter(shown.into_iter().flat_map(|transaction| subjects_in(network, transaction)));
        subjects.retain(|_| rng.u8(..3) == 0);
        let owners = subjects.iter().filter(|subject| !matches!(subject, Subject::Contract(_))).cloned().collect();
        let [owners, subjects] = [owners, subjects].map(|list| Some(Arc::new(Watchlist::new(network, list))));

        let mut compared = 0;
        for watchlist in [None, owners, subjects] {
            for &table in TableId::BUILT_IN {
                let files = Encoding::JsonLines(Default::default());
                let is_files = sequence % 2 == batch.len() / 4 % 2 && table.is_in(Form::Files);
                let encoding = if is_files { files } else { Encoding::Avro(Default::default()) };
                let encoder = Encoder {
                    watchlist: watchlist.clone(),
                    revision: if is_files { Revision::FIRST } else { Revision::LATEST },
                    ..Encoder::new(encoding, vec![table])
                };
                let narrow = decode(&batch, &encoder.scope());
                let [mut actual, mut expected] = [Records::default(), Records::default()];
                // A story that is told for one table may lack what another needs.
                let refusal = |ledger: &Ledger, records: &mut Records| {
                    encoder.encode(ledger, records).err().map(|error| format!("{error:#}"))
                };
                let refused = refusal(&whole, &mut expected);
                assert_eq!(refusal(&Ledger::new(&narrow, network), &mut actual), refused);
                for (actual, expected) in actual.tables().zip(expected.tables()) {
                    assert!(actual.iter().eq(expected.iter()), "{table} of ledger {sequence} with {watchlist:?}");
                    compared += expected.iter().len();
                }
            }
        }
        compared
    }

    #[test]
    fn each_table_has_the_same_records_when_only_its_scope_is_decoded() {
        let network = Network::new(PASSPHRASE);
        let metas = stories::ledgers().chain(Chain::new(2).transactions(8).take(16));

        assert!(metas.map(|meta| assert_scope_changes_nothing(&network, &meta)).sum::<usize>() > 3_000);
    }

    #[test]
    fn a_large_ledger_that_threads_share_has_the_same_records() {
        let network = Network::new(PASSPHRASE);
        let batch = LakeWriter::batch_xdr(&[Chain::new(3).transactions(2_500).nth(7).unwrap()]);
        let encoder = Encoder::new(Encoding::Avro(Default::default()), TableId::BUILT_IN.to_vec());
        let checked = Batch::open(&batch).unwrap().next_within(&Scope::WHOLE).unwrap().unwrap();
        let [alone, shared] = [Crew::ALONE, Crew(3)].map(|crew| {
            let mut records = Records::default();
            checked.visit(crew, |meta| {
                assert_eq!(meta.crew, crew);
                encoder.encode(&Ledger::new(meta, &network), &mut records).unwrap();
            });
            records
        });

        assert!(alone.size() > 1 << 20 && alone.tally == shared.tally);
        assert!(alone.tables().zip(shared.tables()).all(|(alone, shared)| alone.iter().eq(shared.iter())));
    }

    #[test]
    fn transactions_without_a_subject_are_not_decoded_and_a_wrong_network_is_still_noticed() {
        let pay = |from| sample::tx(from).op(sample::op::payment("carol", &sample::usd(), 1));
        let batch = LakeWriter::batch_xdr(&[sample::ledger(4).txs(["alice", "bob"].map(pay)).reversed_set().build()]);
        let ids_on = |network: Network| {
            let bob = sample::account("bob").to_string().parse().unwrap();
            let watchlist = Some(Arc::new(Watchlist::new(&network, [bob])));
            let encoder = Encoder { watchlist, ..Encoder::new(Encoding::Json, vec![TableId::OPERATIONS]) };
            let meta = decode(&batch, &encoder.scope());
            Ledger::new(&meta, &network).transactions().map(|all| Vec::from_iter(all.iter().map(|kept| kept.id.0)))
        };

        assert_eq!(ids_on(Network::new(PASSPHRASE)).unwrap(), [(4 << 32) + (2 << 12)]);
        assert!(ids_on(Network::testnet()).unwrap_err().to_string().contains("another network"));
    }

    #[test]
    #[ignore = "takes minutes, and needs a corpus: set E2E_CORPUS to a folder of lakes"]
    fn opt_in_corpus_tables_have_the_same_records_when_only_their_scope_is_decoded() {
        let lakes = &["pubnet-", "scenarios-", "recorded-", "galexie-testnet"];
        assert!(on_the_corpus(lakes, assert_scope_changes_nothing) > 0);
    }
}
