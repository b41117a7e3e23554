use stellar_xdr as xdr;

use super::Details;
use crate::ledger::Strkey;
use crate::schema::{Bytes, Lossy};

const FLAGS: [&str; 4] = ["auth_required", "auth_revocable", "auth_immutable", "auth_clawback_enabled"];

impl Details<'_, '_, '_> {
    pub(super) fn set_options(&mut self, op: &xdr::SetOptionsOp) {
        self.object.optional("inflation_dest", op.inflation_dest.as_ref().map(Strkey::from));
        self.flags("set_flags", op.set_flags.unwrap_or(0), &FLAGS);
        self.flags("clear_flags", op.clear_flags.unwrap_or(0), &FLAGS);
        self.object.optional("master_key_weight", op.master_weight);
        self.object.optional("low_threshold", op.low_threshold);
        self.object.optional("med_threshold", op.med_threshold);
        self.object.optional("high_threshold", op.high_threshold);
        self.object.optional("home_domain", op.home_domain.as_ref().map(|domain| Lossy(domain)));
        if let Some(signer) = &op.signer {
            self.object.field("signer_key", Strkey::from(&signer.key));
            self.object.field("signer_weight", signer.weight);
        }
    }

    pub(super) fn manage_data(&mut self, op: &xdr::ManageDataOp) {
        self.object.field("name", Lossy(&op.data_name));
        self.object.field("value", op.data_value.as_ref().map(|value| Bytes(value)));
    }
}
