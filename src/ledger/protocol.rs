//! Which protocol's rules a ledger's transactions ran under. An upgrade follows them, yet shows in their header.

use stellar_xdr as xdr;

use super::Meta;

impl Meta<'_> {
    /// Whether the ledger ends with an upgrade of the protocol.
    pub(crate) fn upgrades_protocol(&self) -> bool {
        self.upgrades.iter().any(|meta| matches!(meta.upgrade, xdr::LedgerUpgrade::Version(_)))
    }

    /// The newest protocol that its transactions can have run under.
    pub(crate) fn applied_protocol(&self) -> u32 {
        let in_header = self.header.value.header.ledger_version;
        if !self.upgrades_protocol() {
            return in_header;
        }
        // An upgrade can skip versions. The meta's own form was chosen before it, and so bounds where it came from.
        let last_with_this_form = match self.version {
            0 => 19,
            1 => 22,
            _ => u32::MAX,
        };
        in_header.saturating_sub(1).min(last_with_this_form)
    }
}
