use anyhow::Result;
use stellar_xdr::OperationBody as Body;

use super::{Out, Owners, Profile, Table};
use crate::ledger::{Asset, Envelope, Ledger, Needs, Strkey};
use crate::schema::{Digits, Lossy, Time, table};

table! {
    /// The assets that payments send and sell offers sell, failed ones too, so it is no register of assets. The stream
    /// has a row for each ledger that shows an asset; files have only the first of a run.
    pub table Assets("assets", Sighting);

    /// `asset_id`
    key = |row| Digits(row.asset_id);

    pub struct AssetRow<'a> {
        /// The asset's code. No value for lumens.
        asset_code: Option<Lossy<'a>> => or_filler(),
        /// Its issuer. No value for lumens.
        asset_issuer: Option<Strkey<'a>> => or_filler(),
        /// `native`, `credit_alphanum4` or `credit_alphanum12`.
        asset_type: &'a str,
        /// Its id in all tables: BigQuery's `FARM_FINGERPRINT` of its code, issuer and type, joined.
        asset_id: i64,
        /// When the ledger that showed it closed.
        closed_at: Time,
        /// That ledger's number.
        ledger_sequence: u32,
        /// The address of its contract on this network, deployed or not.
        contract_id: Strkey<'a> => stream_only(),
        /// The asset as `native` or `CODE:ISSUER`.
        token: Option<Asset<'a>> => since(2),
    }
}

impl Table for Assets {
    const PROFILE: Profile =
        Profile { owners: Owners::Nobody, needs: Needs { set: true, ..Needs::NOTHING }, ..Profile::HISTORY };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        for operation in ledger.meta.envelopes.iter().flat_map(|envelope| Envelope::from(&envelope.value).operations) {
            let asset = match &operation.body {
                Body::Payment(op) => Asset::from(&op.asset),
                Body::ManageSellOffer(op) => Asset::from(&op.selling),
                _ => continue,
            };
            out.attempt(|out| {
                let asset_id = ledger.asset_id(asset);
                if seen.insert(asset_id) {
                    out.push(&AssetRow {
                        asset_code: asset.code_text(),
                        asset_issuer: asset.issuer(),
                        asset_type: asset.type_name(),
                        asset_id,
                        closed_at: ledger.closed_at(),
                        ledger_sequence: ledger.position.sequence,
                        contract_id: Strkey::Contract(&ledger.asset_contract(asset)),
                        token: Some(asset),
                    });
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
