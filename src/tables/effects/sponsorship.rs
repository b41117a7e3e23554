use anyhow::Result;
use stellar_xdr::LedgerEntryData as Data;

use super::Effect::{self, *};
use super::accounts::signer_changes;
use super::{EffectTokens, Recorder};
use crate::ledger::{Asset, Holding, Strkey};
use crate::schema::{Hex, JsonObject, Lossy};
use crate::tables::BalanceId;

/// The effects of a sponsorship that is created, updated and removed.
type Family = [Effect; 3];

const ACCOUNT: Family = [AccountSponsorshipCreated, AccountSponsorshipUpdated, AccountSponsorshipRemoved];
const TRUSTLINE: Family = [TrustlineSponsorshipCreated, TrustlineSponsorshipUpdated, TrustlineSponsorshipRemoved];
const DATA: Family = [DataSponsorshipCreated, DataSponsorshipUpdated, DataSponsorshipRemoved];
const BALANCE: Family =
    [ClaimableBalanceSponsorshipCreated, ClaimableBalanceSponsorshipUpdated, ClaimableBalanceSponsorshipRemoved];
const SIGNER: Family = [SignerSponsorshipCreated, SignerSponsorshipUpdated, SignerSponsorshipRemoved];

/// A sponsor before and after.
type Sponsors<'a> = [Option<Strkey<'a>>; 2];

impl Recorder<'_, '_, '_> {
    pub(super) fn sponsorships(&mut self) -> Result<()> {
        for change in self.operation.sponsor_changes()? {
            let sponsors = change.sponsors();
            match &change.entry.data {
                Data::Account(account) => {
                    let owner = Strkey::from(&account.account_id);
                    self.sponsorship(ACCOUNT, owner, None, sponsors, |_| {});
                    for (key, before, after) in signer_changes(&change, |signer| signer.sponsor) {
                        self.sponsorship(SIGNER, owner, None, [before, after], |details| details.field("signer", key));
                    }
                }
                Data::Trustline(line) => {
                    let holding = Holding::from(&line.asset);
                    self.sponsorship(TRUSTLINE, (&line.account_id).into(), holding.asset(), sponsors, |details| {
                        match holding {
                            Holding::Asset(asset) => details.field("asset", asset),
                            Holding::PoolShares(pool) => {
                                details.field("asset_type", "liquidity_pool");
                                details.field("liquidity_pool_id", Hex(pool));
                            }
                        }
                    });
                }
                Data::Data(data) => self.sponsorship(DATA, (&data.account_id).into(), None, sponsors, |details| {
                    details.field("data_name", Lossy(&data.data_name));
                }),
                Data::ClaimableBalance(balance) => {
                    self.sponsorship(BALANCE, self.source, Some((&balance.asset).into()), sponsors, |details| {
                        details.field("balance_id", BalanceId(&balance.balance_id));
                    });
                }
                Data::Offer(_)
                | Data::LiquidityPool(_)
                | Data::ContractData(_)
                | Data::ContractCode(_)
                | Data::ConfigSetting(_)
                | Data::Ttl(_) => {}
            }
        }
        Ok(())
    }

    fn sponsorship(
        &mut self,
        family: Family,
        party: Strkey,
        token: Option<Asset>,
        sponsors: Sponsors,
        subject: impl FnOnce(&mut JsonObject),
    ) {
        let [created, updated, removed] = family;
        let [before, after] = sponsors;
        let (effect, key_of_new) = match sponsors {
            _ if before == after => return,
            [None, _] => (created, "sponsor"),
            [Some(_), Some(_)] => (updated, "new_sponsor"),
            [Some(_), None] => (removed, ""),
        };
        self.add_about(EffectTokens::one(token), effect, party, |details| {
            details.optional("former_sponsor", before);
            details.optional(key_of_new, after);
            subject(details);
        });
    }
}
