//! Soroban operations. Their footprints and fees belong to the transaction.

use stellar_xdr::{OperationBody as Body, OperationResultTr as Outcome, *};

use super::Op;
use crate::sample::encoding::{digest, hash_of, list, opaque, text};
use crate::sample::names::contract_preimage;
use crate::sample::{Holder, val};

/// The transaction fills in the result's hash, from the return value and the events.
pub fn host_function(host_function: HostFunction) -> Op {
    let op = InvokeHostFunctionOp { host_function, auth: VecM::default() };
    Op::new(Body::InvokeHostFunction(op), Outcome::InvokeHostFunction(InvokeHostFunctionResult::Success(Hash([0; 32]))))
}

pub fn invoke(contract: impl Holder, function: &str, args: impl IntoIterator<Item = ScVal>) -> Op {
    host_function(HostFunction::InvokeContract(InvokeContractArgs {
        contract_address: contract.to_address(),
        function_name: ScSymbol(text(function)),
        args: list(args),
    }))
}

pub fn upload_wasm(wasm: impl AsRef<[u8]>) -> Op {
    host_function(HostFunction::UploadContractWasm(opaque(&wasm))).returning(val::bytes(digest(wasm).0))
}

/// Creates [`contract(name)`](crate::sample::contract), through the host function that takes constructor arguments.
pub fn create_contract(name: &str, wasm_hash: &Hash, constructor_args: impl IntoIterator<Item = ScVal>) -> Op {
    host_function(HostFunction::CreateContractV2(CreateContractArgsV2 {
        contract_id_preimage: contract_preimage(name),
        executable: ContractExecutable::Wasm(wasm_hash.clone()),
        constructor_args: list(constructor_args),
    }))
}

pub fn create_asset_contract(asset: &Asset) -> Op {
    host_function(HostFunction::CreateContract(CreateContractArgs {
        contract_id_preimage: ContractIdPreimage::Asset(asset.clone()),
        executable: ContractExecutable::StellarAsset,
    }))
}

pub fn extend_ttl(extend_to: u32) -> Op {
    let op = ExtendFootprintTtlOp { ext: ExtensionPoint::V0, extend_to };
    Op::new(Body::ExtendFootprintTtl(op), Outcome::ExtendFootprintTtl(ExtendFootprintTtlResult::Success))
}

pub fn restore_footprint() -> Op {
    let op = RestoreFootprintOp { ext: ExtensionPoint::V0 };
    Op::new(Body::RestoreFootprint(op), Outcome::RestoreFootprint(RestoreFootprintResult::Success))
}

impl Op {
    /// What a host function returned, if not void.
    pub fn returning(self, return_value: ScVal) -> Self {
        Self { return_value, ..self }
    }

    /// Authorises a call or a creation. An upload needs no authorisation and gets none.
    pub fn authorized_by(mut self, credentials: SorobanCredentials) -> Self {
        let Body::InvokeHostFunction(op) = &mut self.body else { return self };
        let function = match op.host_function.clone() {
            HostFunction::InvokeContract(args) => SorobanAuthorizedFunction::ContractFn(args),
            HostFunction::CreateContract(args) => SorobanAuthorizedFunction::CreateContractHostFn(args),
            HostFunction::CreateContractV2(args) => SorobanAuthorizedFunction::CreateContractV2HostFn(args),
            HostFunction::UploadContractWasm(_) => return self,
        };
        let root_invocation = SorobanAuthorizedInvocation { function, sub_invocations: VecM::default() };
        op.auth = list(op.auth.iter().cloned().chain([SorobanAuthorizationEntry { credentials, root_invocation }]));
        self
    }

    /// The result, with a host function's hash of what it returned and emitted.
    pub(in crate::sample) fn sealed_result(&self) -> OperationResult {
        let mut result = self.result.clone();
        if let OperationResult::OpInner(Outcome::InvokeHostFunction(InvokeHostFunctionResult::Success(hash))) =
            &mut result
        {
            let events = list(self.events.iter().cloned());
            *hash = hash_of(&InvokeHostFunctionSuccessPreImage { return_value: self.return_value.clone(), events });
        }
        result
    }
}
