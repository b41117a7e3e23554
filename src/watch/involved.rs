//! Looks for a list's subjects in one transaction.
//!
//! Each match names every arm of its union, so a protocol that adds a place for an address does not compile until
//! that place is searched.

use stellar_xdr as xdr;
use stellar_xdr::{LedgerEntryChange as Element, LedgerEntryData as Data, OperationBody as Body, ScVal};

use super::Watchlist;
use crate::ledger::{Asset, Holding, Ledger, Operation, Strkey, Transaction, entry, event_name};

/// Each method says whether a subject is in that part.
pub(super) struct Search<'s, 'a> {
    pub list: &'s Watchlist,
    pub ledger: &'s Ledger<'a>,
}

impl<'a> Search<'_, 'a> {
    pub fn transaction(&self, transaction: &Transaction<'a>) -> bool {
        // A fee's event is of the lumens' contract, which a fee alone does not involve.
        let is_fee = |event| event_name(event) == Some(b"fee");
        self.address(transaction.envelope.source)
            || self.address(transaction.envelope.fee_payer())
            || transaction.operations().any(|operation| self.operation(&operation) || self.outcome(&operation))
            || self.changes(&transaction.fee_changes.value)
            || self.changes(transaction.post_fee_changes)
            || self.meta(&transaction.meta.value)
            || transaction.events().iter().any(|staged| !is_fee(&staged.event) && self.event(&staged.event))
    }

    fn address<'k>(&self, address: impl Into<Strkey<'k>>) -> bool {
        self.list.has_address(address.into())
    }

    /// An issuer is only a part of its asset's name, and is not searched.
    fn asset(&self, asset: impl Into<Asset<'a>>) -> bool {
        self.list.has_asset(asset.into())
    }

    fn assets(&self, assets: impl IntoIterator<Item = &'a xdr::Asset>) -> bool {
        assets.into_iter().any(|asset| self.asset(asset))
    }

    fn holding(&self, holding: impl Into<Holding<'a>>) -> bool {
        match holding.into() {
            Holding::Asset(asset) => self.asset(asset),
            Holding::PoolShares(pool) => self.list.has_pool(&pool),
        }
    }

    fn claimants(&self, claimants: &[xdr::Claimant]) -> bool {
        claimants.iter().any(|xdr::Claimant::ClaimantTypeV0(claimant)| self.address(&claimant.destination))
    }

    fn operation(&self, operation: &Operation<'_, 'a>) -> bool {
        self.address(operation.source)
            || match operation.body {
                Body::CreateAccount(op) => self.address(&op.destination) || self.asset(Asset::Native),
                Body::AccountMerge(destination) => self.address(destination) || self.asset(Asset::Native),
                Body::Inflation => self.asset(Asset::Native),
                Body::Payment(op) => self.address(&op.destination) || self.asset(&op.asset),
                Body::PathPaymentStrictReceive(op) => {
                    self.address(&op.destination) || self.assets(op.path.iter().chain([&op.send_asset, &op.dest_asset]))
                }
                Body::PathPaymentStrictSend(op) => {
                    self.address(&op.destination) || self.assets(op.path.iter().chain([&op.send_asset, &op.dest_asset]))
                }
                Body::ManageSellOffer(op) => self.assets([&op.selling, &op.buying]),
                Body::ManageBuyOffer(op) => self.assets([&op.selling, &op.buying]),
                Body::CreatePassiveSellOffer(op) => self.assets([&op.selling, &op.buying]),
                Body::SetOptions(op) => {
                    op.inflation_dest.iter().any(|account| self.address(account))
                        || op.signer.iter().any(|signer| self.address(&signer.key))
                }
                Body::ChangeTrust(op) => {
                    use xdr::ChangeTrustAsset::{CreditAlphanum4, CreditAlphanum12, Native, PoolShare};
                    self.holding(&op.line)
                        || match &op.line {
                            PoolShare(xdr::LiquidityPoolParameters::LiquidityPoolConstantProduct(pool)) => {
                                self.assets([&pool.asset_a, &pool.asset_b])
                            }
                            Native | CreditAlphanum4(_) | CreditAlphanum12(_) => false,
                        }
                }
                Body::AllowTrust(op) => {
                    self.address(&op.trustor) || self.asset(Asset::issued_by(operation.source, &op.asset))
                }
                Body::SetTrustLineFlags(op) => self.address(&op.trustor) || self.asset(&op.asset),
                Body::Clawback(op) => self.address(&op.from) || self.asset(&op.asset),
                Body::CreateClaimableBalance(op) => self.claimants(&op.claimants) || self.asset(&op.asset),
                Body::BeginSponsoringFutureReserves(op) => self.address(&op.sponsored_id),
                Body::RevokeSponsorship(xdr::RevokeSponsorshipOp::LedgerEntry(key)) => self.key(key),
                Body::RevokeSponsorship(xdr::RevokeSponsorshipOp::Signer(signer)) => {
                    self.address(&signer.account_id) || self.address(&signer.signer_key)
                }
                Body::LiquidityPoolDeposit(op) => self.address(&op.liquidity_pool_id),
                Body::LiquidityPoolWithdraw(op) => self.address(&op.liquidity_pool_id),
                Body::InvokeHostFunction(op) => {
                    self.host_function(&op.host_function) || op.auth.iter().any(|entry| self.authorisation(entry))
                }
                // These two have their operands in the footprint. A call's footprint is only what it might touch.
                Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_) => {
                    let footprint = operation.transaction.envelope.soroban.map(|data| &data.resources.footprint);
                    footprint.is_some_and(|keys| keys.read_only.iter().chain(&keys.read_write).any(|key| self.key(key)))
                }
                Body::ManageData(_)
                | Body::BumpSequence(_)
                | Body::ClaimClaimableBalance(_)
                | Body::ClawbackClaimableBalance(_)
                | Body::EndSponsoringFutureReserves => false,
            }
    }

    /// What a result names beyond its operation. A failed transaction has crossings too, and changes no entry.
    fn outcome(&self, operation: &Operation<'_, 'a>) -> bool {
        operation.claims().any(|claim| {
            self.address(claim.maker.address()) || self.asset(claim.asset_sold) || self.asset(claim.asset_bought)
        }) || matches!(operation.body, Body::Inflation)
            && operation.payouts().is_ok_and(|payouts| payouts.iter().any(|payout| self.address(&payout.destination)))
    }

    fn host_function(&self, function: &'a xdr::HostFunction) -> bool {
        match function {
            xdr::HostFunction::InvokeContract(call) => self.call(call),
            xdr::HostFunction::CreateContract(new) => self.creation(&new.contract_id_preimage, &new.executable, &[]),
            xdr::HostFunction::CreateContractV2(new) => {
                self.creation(&new.contract_id_preimage, &new.executable, &new.constructor_args)
            }
            xdr::HostFunction::UploadContractWasm(_) => false,
        }
    }

    fn call(&self, call: &xdr::InvokeContractArgs) -> bool {
        self.address(&call.contract_address) || self.values(&call.args)
    }

    fn creation(&self, preimage: &xdr::ContractIdPreimage, code: &xdr::ContractExecutable, args: &[ScVal]) -> bool {
        let is_deployer = match preimage {
            xdr::ContractIdPreimage::Address(from) => self.address(&from.address),
            xdr::ContractIdPreimage::Asset(_) => false,
        };
        is_deployer
            || self.list.has_contract(&self.ledger.network.contract_id(preimage.clone()))
            || self.executable(code)
            || self.values(args)
    }

    fn executable(&self, executable: &xdr::ContractExecutable) -> bool {
        match executable {
            xdr::ContractExecutable::ExternalRef(reference) => self.address(&reference.executable_owner),
            xdr::ContractExecutable::Wasm(_) | xdr::ContractExecutable::StellarAsset => false,
        }
    }

    fn authorisation(&self, entry: &xdr::SorobanAuthorizationEntry) -> bool {
        use xdr::SorobanCredentials::{Address, AddressV2, AddressWithDelegates, SourceAccount};
        let signer = |by: &xdr::SorobanAddressCredentials| self.address(&by.address) || self.value(&by.signature);
        self.invocation(&entry.root_invocation)
            || match &entry.credentials {
                SourceAccount => false,
                Address(by) | AddressV2(by) => signer(by),
                AddressWithDelegates(by) => signer(&by.address_credentials) || self.delegates(&by.delegates),
            }
    }

    fn delegates(&self, delegates: &[xdr::SorobanDelegateSignature]) -> bool {
        delegates.iter().any(|delegate| {
            self.address(&delegate.address)
                || self.value(&delegate.signature)
                || self.delegates(&delegate.nested_delegates)
        })
    }

    fn invocation(&self, invocation: &xdr::SorobanAuthorizedInvocation) -> bool {
        use xdr::SorobanAuthorizedFunction::{ContractFn, CreateContractHostFn, CreateContractV2HostFn};
        let in_function = match &invocation.function {
            ContractFn(call) => self.call(call),
            CreateContractHostFn(new) => self.creation(&new.contract_id_preimage, &new.executable, &[]),
            CreateContractV2HostFn(new) => {
                self.creation(&new.contract_id_preimage, &new.executable, &new.constructor_args)
            }
        };
        in_function || invocation.sub_invocations.iter().any(|nested| self.invocation(nested))
    }

    fn values(&self, values: &[ScVal]) -> bool {
        values.iter().any(|value| self.value(value))
    }

    fn map(&self, map: Option<&xdr::ScMap>) -> bool {
        map.is_some_and(|map| map.iter().any(|entry| self.value(&entry.key) || self.value(&entry.val)))
    }

    fn value(&self, value: &ScVal) -> bool {
        match value {
            ScVal::Address(address) => self.address(address),
            ScVal::Vec(items) => items.as_ref().is_some_and(|items| self.values(items)),
            ScVal::Map(map) => self.map(map.as_ref()),
            ScVal::ContractInstance(instance) => {
                self.executable(&instance.executable) || self.map(instance.storage.as_ref())
            }
            ScVal::Bool(_) | ScVal::Void | ScVal::Error(_) | ScVal::Timepoint(_) | ScVal::Duration(_) => false,
            ScVal::U32(_) | ScVal::I32(_) | ScVal::U64(_) | ScVal::I64(_) => false,
            ScVal::U128(_) | ScVal::I128(_) | ScVal::U256(_) | ScVal::I256(_) => false,
            ScVal::Bytes(_) | ScVal::String(_) | ScVal::Symbol(_) | ScVal::ExecutableTag(_) => false,
            ScVal::LedgerKeyContractInstance | ScVal::LedgerKeyNonce(_) => false,
        }
    }

    fn meta(&self, meta: &'a xdr::TransactionMeta) -> bool {
        let operations = |list: &'a [xdr::OperationMeta]| list.iter().any(|meta| self.changes(&meta.changes));
        let around = |before, after| self.changes(before) || self.changes(after);
        let events = |list: &[xdr::ContractEvent]| list.iter().any(|event| self.event(event));
        let diagnostics = |list: &[xdr::DiagnosticEvent]| list.iter().any(|logged| self.event(&logged.event));
        match meta {
            xdr::TransactionMeta::V0(list) => operations(list),
            xdr::TransactionMeta::V1(meta) => self.changes(&meta.tx_changes) || operations(&meta.operations),
            xdr::TransactionMeta::V2(meta) => {
                around(&meta.tx_changes_before, &meta.tx_changes_after) || operations(&meta.operations)
            }
            xdr::TransactionMeta::V3(meta) => {
                around(&meta.tx_changes_before, &meta.tx_changes_after)
                    || operations(&meta.operations)
                    || meta.soroban_meta.iter().any(|call| events(&call.events) || diagnostics(&call.diagnostic_events))
            }
            xdr::TransactionMeta::V4(meta) => {
                around(&meta.tx_changes_before, &meta.tx_changes_after)
                    || meta.operations.iter().any(|meta| self.changes(&meta.changes) || events(&meta.events))
                    || diagnostics(&meta.diagnostic_events)
            }
        }
    }

    fn event(&self, event: &xdr::ContractEvent) -> bool {
        let xdr::ContractEventBody::V0(body) = &event.body;
        // The host logs a call with the callee's id as plain bytes.
        let callee = match (event.type_, event_name(event), body.topics.get(1)) {
            (xdr::ContractEventType::Diagnostic, Some(b"fn_call"), Some(ScVal::Bytes(id))) => id.as_slice(),
            _ => &[],
        };
        event.contract_id.iter().any(|contract| self.address(contract))
            || callee.try_into().is_ok_and(|id| self.list.has_contract(id))
            || self.values(&body.topics)
    }

    fn changes(&self, changes: &'a [Element]) -> bool {
        changes.iter().any(|element| match element {
            Element::Created(entry) | Element::Updated(entry) | Element::State(entry) | Element::Restored(entry) => {
                self.entry(entry)
            }
            Element::Removed(key) => self.key(key),
        })
    }

    fn entry(&self, whole: &'a xdr::LedgerEntry) -> bool {
        entry::sponsor(whole).is_some_and(|sponsor| self.address(sponsor))
            || match &whole.data {
                Data::Account(account) => {
                    let sponsors = entry::extensions(account).1.map_or(&[][..], |ext| &ext.signer_sponsoring_i_ds);
                    self.address(&account.account_id)
                        || account.inflation_dest.iter().any(|account| self.address(account))
                        || account.signers.iter().any(|signer| self.address(&signer.key))
                        || sponsors.iter().flat_map(|sponsor| &sponsor.0).any(|sponsor| self.address(sponsor))
                }
                Data::Trustline(line) => self.address(&line.account_id) || self.holding(&line.asset),
                Data::Offer(offer) => self.address(&offer.seller_id) || self.assets([&offer.selling, &offer.buying]),
                Data::Data(data) => self.address(&data.account_id),
                Data::ClaimableBalance(balance) => self.claimants(&balance.claimants) || self.asset(&balance.asset),
                Data::LiquidityPool(pool) => {
                    let xdr::LiquidityPoolEntryBody::LiquidityPoolConstantProduct(state) = &pool.body;
                    self.address(&pool.liquidity_pool_id) || self.assets([&state.params.asset_a, &state.params.asset_b])
                }
                Data::ContractData(data) => {
                    self.address(&data.contract) || self.value(&data.key) || self.value(&data.val)
                }
                Data::ContractCode(_) | Data::ConfigSetting(_) | Data::Ttl(_) => false,
            }
    }

    fn key(&self, key: &'a xdr::LedgerKey) -> bool {
        use xdr::LedgerKey as Key;
        match key {
            Key::Account(key) => self.address(&key.account_id),
            Key::Trustline(key) => self.address(&key.account_id) || self.holding(&key.asset),
            Key::Offer(key) => self.address(&key.seller_id),
            Key::Data(key) => self.address(&key.account_id),
            Key::LiquidityPool(key) => self.address(&key.liquidity_pool_id),
            Key::ContractData(key) => self.address(&key.contract) || self.value(&key.key),
            Key::ClaimableBalance(_) | Key::ContractCode(_) | Key::ConfigSetting(_) | Key::Ttl(_) => false,
        }
    }
}
