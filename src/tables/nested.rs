//! Pieces of nested JSON that several tables share.

use stellar_xdr as xdr;
use stellar_xdr::ClaimPredicate as Predicate;

use crate::ledger::{Asset, Strkey};
use crate::schema::{Civil, Digits, Hex, JsonObject, JsonWriter};

/// A JSON `null`.
pub(super) const NULL: Option<bool> = None;

/// Adds an asset's type and, unless it is native, its code and issuer.
pub(super) fn asset_keys(object: &mut JsonObject, prefix: &str, asset: Asset) {
    object.field((prefix, "asset_type"), asset.type_name());
    object.optional((prefix, "asset_code"), asset.code_text());
    object.optional((prefix, "asset_issuer"), asset.issuer());
}

/// Adds a pool's id, in hex and as a strkey.
pub(super) fn pool_keys(object: &mut JsonObject, prefix: &str, id: &[u8; 32]) {
    object.field((prefix, "liquidity_pool_id"), Hex(id));
    object.field((prefix, "liquidity_pool_id_strkey"), Strkey::Pool(id));
}

/// Adds an account's address and, if it is muxed, its muxed address and id.
pub(super) fn account_keys(object: &mut JsonObject, key: &str, account: Strkey) {
    object.field(key, account.unmuxed());
    object.optional((key, "_muxed"), account.if_muxed());
    object.optional((key, "_muxed_id"), account.muxed_id());
}

/// Appends the claimants of a claimable balance.
pub(super) fn write_claimants(json: &mut JsonWriter, claimants: &[xdr::Claimant]) {
    if claimants.is_empty() {
        return json.value(NULL);
    }
    json.array(|list| {
        for xdr::Claimant::ClaimantTypeV0(claimant) in claimants {
            list.object(|object| {
                object.field("destination", Strkey::from(&claimant.destination));
                object.field_with("predicate", |json| write_predicate(json, &claimant.predicate));
            });
        }
    });
}

/// Appends the condition under which a balance can be claimed.
pub(super) fn write_predicate(json: &mut JsonWriter, predicate: &Predicate) {
    let operands = |object: &mut JsonObject, key: &str, operands: &[Predicate]| {
        object.array(key, |list| operands.iter().for_each(|each| list.item_with(|json| write_predicate(json, each))));
    };
    json.object(|object| match predicate {
        Predicate::Unconditional => object.field("unconditional", true),
        Predicate::And(all) => operands(object, "and", all),
        Predicate::Or(any) => operands(object, "or", any),
        Predicate::Not(Some(operand)) => object.field_with("not", |json| write_predicate(json, operand)),
        Predicate::Not(None) => object.field("not", NULL),
        Predicate::BeforeAbsoluteTime(time) => {
            object.field("abs_before", (Civil::from_unix(*time), "Z"));
            object.field("abs_before_epoch", Digits(*time));
        }
        Predicate::BeforeRelativeTime(seconds) => object.field("rel_before", Digits(*seconds)),
    });
}
