use stellar_xdr as xdr;
use stellar_xdr::{HostFunction, OperationBody as Body, ScVal};

use super::Details;
use crate::ledger::{Asset, Network, Operation, Strkey, hash_xdr};
use crate::schema::{AmountText, Digits, Hex, Value};
use crate::tables::nested::{NULL, asset_keys};
use crate::tables::scval::{Printed, parameter_type, write_json_array};
use crate::tables::{EnumName, Xdr};

/// The contract that an operation calls or creates, or the first whose data it extends or restores.
pub(super) fn subject(operation: &Operation, network: &Network) -> Option<xdr::ScAddress> {
    match operation.body {
        Body::InvokeHostFunction(op) => match &op.host_function {
            HostFunction::InvokeContract(call) => Some(call.contract_address.clone()),
            HostFunction::CreateContract(xdr::CreateContractArgs { contract_id_preimage, .. })
            | HostFunction::CreateContractV2(xdr::CreateContractArgsV2 { contract_id_preimage, .. }) => {
                let id = network.contract_id(contract_id_preimage.clone());
                Some(xdr::ScAddress::Contract(xdr::ContractId(id.into())))
            }
            HostFunction::UploadContractWasm(_) => None,
        },
        Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => {
            let (read_only, read_write) = footprint(operation);
            read_write.iter().chain(read_only).find_map(|key| match key {
                xdr::LedgerKey::ContractData(xdr::LedgerKeyContractData {
                    contract: contract @ xdr::ScAddress::Contract(_),
                    ..
                }) => Some(contract.clone()),
                _ => None,
            })
        }
        _ => None,
    }
}

/// The contract function that an operation calls.
pub(super) fn function_name<'a>(operation: &Operation<'_, 'a>) -> Option<&'a [u8]> {
    let Body::InvokeHostFunction(op) = operation.body else { return None };
    if let HostFunction::InvokeContract(call) = &op.host_function { Some(&call.function_name) } else { None }
}

/// The keys that the operation may read, and those that it may also write.
fn footprint<'a>(operation: &Operation<'_, 'a>) -> (&'a [xdr::LedgerKey], &'a [xdr::LedgerKey]) {
    let footprint = operation.transaction.envelope.soroban.map(|data| &data.resources.footprint);
    footprint.map_or((&[], &[]), |footprint| (&footprint.read_only, &footprint.read_write))
}

impl Details<'_, '_, '_> {
    pub(super) fn host_function(&mut self, function: &HostFunction, contract: Option<Strkey>) {
        self.object.field("function", EnumName("HostFunctionTypeHostFunctionType", function.name()));
        self.object.optional("contract_id", contract);
        let name = match function {
            HostFunction::InvokeContract(call) => {
                // Both are small, and have to be values to be shown as the arguments are.
                let callee = [ScVal::Address(call.contract_address.clone()), ScVal::Symbol(call.function_name.clone())];
                self.parameters(callee.iter().chain(&call.args));
                self.balance_changes();
                "invoke_contract"
            }
            HostFunction::CreateContract(creation) => {
                self.origin(&creation.contract_id_preimage);
                self.constructor_balance_changes();
                "create_contract"
            }
            HostFunction::CreateContractV2(creation) => {
                self.origin(&creation.contract_id_preimage);
                self.parameters(creation.constructor_args.iter());
                self.constructor_balance_changes();
                "create_contract_v2"
            }
            HostFunction::UploadContractWasm(_) => "upload_wasm",
        };
        self.object.field("type", name);
        self.footprint_keys();
    }

    pub(super) fn footprint_operation(&mut self, extend_to: Option<u32>, contract: Option<Strkey>) {
        self.object.field("type", self.operation.type_name());
        self.object.optional("extend_to", extend_to);
        self.object.field_or_empty("contract_id", contract);
        self.footprint_keys();
    }

    fn footprint_keys(&mut self) {
        self.object.field("contract_code_hash", NULL);
        match footprint(&self.operation) {
            ([], []) => self.object.field("ledger_key_hash", NULL),
            (read_only, read_write) => self.object.array("ledger_key_hash", |list| {
                read_only.iter().chain(read_write).for_each(|key| list.item(Hex(hash_xdr(key))));
            }),
        }
    }

    fn origin(&mut self, preimage: &xdr::ContractIdPreimage) {
        match preimage {
            xdr::ContractIdPreimage::Address(deployer) => {
                self.object.field("from", "address");
                self.object.field("address", Strkey::from(&deployer.address));
            }
            xdr::ContractIdPreimage::Asset(asset) => {
                self.object.field("from", "asset");
                self.object.field("asset", Asset::from(asset));
            }
        }
    }

    fn parameters<'v>(&mut self, values: impl Iterator<Item = &'v ScVal> + Clone) {
        self.typed_values("parameters", values.clone(), Xdr);
        self.typed_values("parameters_decoded", values.clone(), Printed);
        self.object.array("parameters_json", |list| values.clone().for_each(|value| list.item(Xdr(value))));
        self.object.field_with("parameters_json_decoded", |json| write_json_array(json, values));
    }

    fn typed_values<'v, V: Value>(
        &mut self,
        key: &str,
        values: impl Iterator<Item = &'v ScVal>,
        show: impl Fn(&'v ScVal) -> V,
    ) {
        self.object.array(key, |list| {
            for value in values {
                list.object(|object| {
                    object.field("type", parameter_type(value));
                    object.field("value", show(value));
                });
            }
        });
    }

    /// Both ways of creating a contract run its constructor.
    fn constructor_balance_changes(&mut self) {
        if self.ledger.token_events(&self.operation).any(|event| event.asset.is_some()) {
            self.balance_changes();
        }
    }

    fn balance_changes(&mut self) {
        self.object.array("asset_balance_changes", |list| {
            for event in self.ledger.token_events(&self.operation) {
                let Some(asset) = &event.asset else { continue };
                list.object(|change| {
                    change.field("type", event.action.name());
                    change.optional("from", event.from.map(Strkey::unmuxed));
                    change.optional("to", event.to.map(Strkey::unmuxed));
                    change.field("amount", AmountText(event.amount));
                    asset_keys(change, "", asset.into());
                    change.optional("destination_muxed_id", event.to.and(event.to_muxed_id()).map(Digits));
                });
            }
        });
    }
}
