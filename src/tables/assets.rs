use anyhow::Result;
use foldhash::HashSet;
use stellar_xdr as xdr;
use stellar_xdr::OperationBody as Body;

use super::entries::named;
use super::{Out, Owners, Profile, Table};
use crate::ledger::{Asset, Envelope, Holding, Ledger, Needs, Strkey, Words};
use crate::schema::{Digits, Form, Lossy, Time, table};

table! {
    /// In the stream, each asset that any row of a ledger names, in each such ledger, so that every join finds its row.
    /// Files have what stellar-etl's have: the assets that payments send and sell offers sell, once in a run. Failed
    /// operations count, so an asset need not exist.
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
    const PROFILE: Profile = Profile {
        owners: Owners::Nobody,
        needs: Needs { set: true, all_changes: true, ..Needs::NOTHING },
        ..Profile::HISTORY
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut sighted = Sighted { ledger, seen: HashSet::default() };
        let envelopes = ledger.meta.envelopes.iter().map(|envelope| Envelope::from(&envelope.value));
        if out.form() == Form::Files {
            let mut assets = envelopes.flat_map(|envelope| envelope.operations).filter_map(sent_or_sold);
            return assets.try_for_each(|asset| {
                out.attempt(|out| {
                    sighted.push(asset, out);
                    Ok(())
                })
            });
        }
        for envelope in envelopes {
            for operation in envelope.operations {
                let source = operation.source_account.as_ref().map_or(envelope.source, Strkey::from);
                each_in_operation(&operation.body, source, |asset| sighted.push(asset, out));
            }
            // Its fee.
            sighted.push(Asset::Native, out);
        }
        named::each_in_entries(ledger, |asset| sighted.push(asset, out))?;
        ledger.assets_of_calls().for_each(|asset| sighted.push((&asset).into(), out));
        Ok(())
    }
}

/// The assets that have their row in one ledger.
struct Sighted<'l, 'a> {
    ledger: &'l Ledger<'a>,
    seen: HashSet<Words>,
}

impl Sighted<'_, '_> {
    fn push(&mut self, asset: Asset, out: &mut Out<Assets>) {
        if self.seen.insert(asset.to_words()) {
            out.push(&AssetRow {
                asset_code: asset.code_text(),
                asset_issuer: asset.issuer(),
                asset_type: asset.type_name(),
                asset_id: asset.id(),
                closed_at: self.ledger.closed_at(),
                ledger_sequence: self.ledger.position.sequence,
                contract_id: Strkey::Contract(&asset.contract_id(self.ledger.network)),
                token: Some(asset),
            });
        }
    }
}

fn sent_or_sold(operation: &xdr::Operation) -> Option<Asset<'_>> {
    match &operation.body {
        Body::Payment(op) => Some((&op.asset).into()),
        Body::ManageSellOffer(op) => Some((&op.selling).into()),
        _ => None,
    }
}

/// What an operation trades is among the assets that it names. What it finds in a pool or a claimable balance is in
/// that entry's change.
fn each_in_operation<'a>(body: &'a Body, source: Strkey<'a>, mut visit: impl FnMut(Asset<'a>)) {
    let mut all = |assets: &[&'a xdr::Asset], path: &'a [xdr::Asset]| {
        assets.iter().copied().chain(path).for_each(|asset| visit(asset.into()));
    };
    match body {
        Body::Payment(xdr::PaymentOp { asset, .. })
        | Body::CreateClaimableBalance(xdr::CreateClaimableBalanceOp { asset, .. })
        | Body::Clawback(xdr::ClawbackOp { asset, .. })
        | Body::SetTrustLineFlags(xdr::SetTrustLineFlagsOp { asset, .. }) => all(&[asset], &[]),
        Body::PathPaymentStrictReceive(op) => all(&[&op.send_asset, &op.dest_asset], &op.path),
        Body::PathPaymentStrictSend(op) => all(&[&op.send_asset, &op.dest_asset], &op.path),
        Body::ManageSellOffer(op) => all(&[&op.selling, &op.buying], &[]),
        Body::ManageBuyOffer(op) => all(&[&op.selling, &op.buying], &[]),
        Body::CreatePassiveSellOffer(op) => all(&[&op.selling, &op.buying], &[]),
        Body::ChangeTrust(xdr::ChangeTrustOp { line: xdr::ChangeTrustAsset::PoolShare(pool), .. }) => {
            let xdr::LiquidityPoolParameters::LiquidityPoolConstantProduct(pool) = pool;
            all(&[&pool.asset_a, &pool.asset_b], &[]);
        }
        Body::ChangeTrust(op) => Holding::from(&op.line).asset().into_iter().for_each(visit),
        Body::AllowTrust(op) => visit(Asset::issued_by(source, &op.asset)),
        Body::RevokeSponsorship(xdr::RevokeSponsorshipOp::LedgerEntry(xdr::LedgerKey::Trustline(line))) => {
            Holding::from(&line.asset).asset().into_iter().for_each(visit);
        }
        Body::InvokeHostFunction(op) => match &op.host_function {
            xdr::HostFunction::CreateContract(xdr::CreateContractArgs { contract_id_preimage: preimage, .. })
            | xdr::HostFunction::CreateContractV2(xdr::CreateContractArgsV2 {
                contract_id_preimage: preimage, ..
            }) => {
                if let xdr::ContractIdPreimage::Asset(asset) = preimage {
                    all(&[asset], &[]);
                }
            }
            xdr::HostFunction::InvokeContract(_) | xdr::HostFunction::UploadContractWasm(_) => {}
        },
        Body::CreateAccount(_)
        | Body::AccountMerge(_)
        | Body::Inflation
        | Body::SetOptions(_)
        | Body::ManageData(_)
        | Body::BumpSequence(_)
        | Body::ClaimClaimableBalance(_)
        | Body::ClawbackClaimableBalance(_)
        | Body::BeginSponsoringFutureReserves(_)
        | Body::EndSponsoringFutureReserves
        | Body::RevokeSponsorship(_)
        | Body::LiquidityPoolDeposit(_)
        | Body::LiquidityPoolWithdraw(_)
        | Body::ExtendFootprintTtl(_)
        | Body::RestoreFootprint(_) => {}
    }
}
