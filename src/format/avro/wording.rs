//! The docs that frozen revisions keep. To a registry, a schema with other words is a new version, and a read-only one
//! would refuse it.

use crate::schema::Revision;

/// A table, its column unless the doc is the table's own, and the doc up to revision 2.
const REWORDED: &[(&str, Option<&str>, &str)] = &[
    (
        "assets",
        None,
        "The assets that payments send and sell offers sell, failed ones too, so it is no register of assets. The \
         stream has a row for each ledger that shows an asset; files have only the first of a run. Key: \
         `asset_id`.",
    ),
    (
        "balances",
        None,
        "What each holder has of each token: accounts' lumens, trustlines, pools' reserves, claimable balances, \
         and the persistent `Balance` entries of contracts. There is a row only when one of its values changed. An \
         archived balance still belongs to its holder, so it stays. Pool shares are no token, and are in \
         `trustlines`. Key: `<contract_id>:<holder>`.",
    ),
    (
        "balances",
        Some("token"),
        "`native` or `CODE:ISSUER`. No value for a custom token, or for a contract's balance of an issued asset, \
         whose entry does not name it: `tokens` does.",
    ),
    (
        "effects",
        None,
        "What each successful operation did, one row for each party and consequence. Fees have no rows. Only files \
         have `offer_created`, `offer_updated` and `offer_removed`, which stellar-etl writes for every trade, true or \
         not. Key: `id`.",
    ),
    (
        "effects",
        Some("index"),
        "Its place among the operation's effects, from 0. The rows that only files have are counted too.",
    ),
    (
        "tokens",
        None,
        "Each deployed asset contract, and each contract whose instance has a token's metadata. There is a row \
         only when one of its values changed. An archived contract stays. Key: `contract_id`.",
    ),
];

/// The doc of a table or of its column at `revision`, given the present one.
pub(super) fn doc(table: &str, column: Option<&str>, revision: Revision, present: String) -> String {
    let earlier = REWORDED.iter().find(|&&(of, name, _)| (of, name) == (table, column) && revision <= Revision::SECOND);
    earlier.map_or(present, |&(.., doc)| doc.to_owned())
}
