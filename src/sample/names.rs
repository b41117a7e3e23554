//! Accounts, assets and contracts by name. The same name always gives the same key.

use stellar_xdr::*;

use super::PASSPHRASE;
use super::encoding::{digest, hash_of};
use crate::ledger::account_id;

/// Whole units of an asset, in stroops.
pub const fn units(whole: i64) -> i64 {
    whole.saturating_mul(10_000_000)
}

/// The account with this name.
pub fn account(name: &str) -> AccountId {
    account_id(&digest(name).0)
}

/// An `M…` address.
pub fn muxed(owner: impl Party, id: u64) -> MuxedAccount {
    MuxedAccount::MuxedEd25519(MuxedAccountMed25519 { id, ed25519: owner.to_key() })
}

/// An account's key, as a signer of another account.
pub fn signer_key(owner: impl Party) -> SignerKey {
    SignerKey::Ed25519(owner.to_key())
}

/// Lumens.
pub fn native() -> Asset {
    Asset::Native
}

/// A credit asset: alphanum4 for a code of up to four bytes, otherwise alphanum12.
pub fn asset(code: impl AsRef<[u8]>, issuer: impl Party) -> Asset {
    fn padded<const N: usize>(code: &[u8]) -> [u8; N] {
        std::array::from_fn(|i| code.get(i).copied().unwrap_or(0))
    }
    let code = code.as_ref();
    let issuer = issuer.to_account();
    if code.len() <= 4 {
        Asset::CreditAlphanum4(AlphaNum4 { asset_code: AssetCode4(padded(code)), issuer })
    } else {
        Asset::CreditAlphanum12(AlphaNum12 { asset_code: AssetCode12(padded(code)), issuer })
    }
}

/// `USD`, issued by `anchor`.
pub fn usd() -> Asset {
    asset("USD", "anchor")
}

/// `EUR`, issued by `anchor`.
pub fn eur() -> Asset {
    asset("EUR", "anchor")
}

/// `COFFEE`, issued by `cafe`, which can claw it back.
pub fn coffee() -> Asset {
    asset("COFFEE", "cafe")
}

/// The code without padding, and the issuer. `None` for lumens.
pub(super) fn code_and_issuer(asset: &Asset) -> Option<(&[u8], &AccountId)> {
    let (code, issuer) = match asset {
        Asset::Native => return None,
        Asset::CreditAlphanum4(asset) => (&asset.asset_code.0[..], &asset.issuer),
        Asset::CreditAlphanum12(asset) => (&asset.asset_code.0[..], &asset.issuer),
    };
    let length = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Some((&code[..length], issuer))
}

/// The contract that `deployer` creates on the sample network, with this name's hash as its salt.
pub fn contract(name: &str) -> ContractId {
    contract_on(PASSPHRASE, name)
}

/// [`contract`] on another network.
pub fn contract_on(passphrase: &str, name: &str) -> ContractId {
    contract_id(passphrase, contract_preimage(name))
}

/// The custom token of a [`Chain`](super::Chain).
pub fn token_contract() -> ContractId {
    contract("token")
}

/// The contract of a [`Chain`](super::Chain) that holds `USD` and keeps short-lived notes.
pub fn vault_contract() -> ContractId {
    contract("vault")
}

/// An asset's contract on the sample network.
pub fn asset_contract(asset: &Asset) -> ContractId {
    asset_contract_on(PASSPHRASE, asset)
}

/// [`asset_contract`] on another network.
pub fn asset_contract_on(passphrase: &str, asset: &Asset) -> ContractId {
    contract_id(passphrase, ContractIdPreimage::Asset(asset.clone()))
}

/// A `W…` address.
pub fn muxed_contract(contract: &ContractId, id: u64) -> ScAddress {
    ScAddress::MuxedContract(MuxedContract { id, contract_id: contract.clone() })
}

pub(super) fn contract_preimage(name: &str) -> ContractIdPreimage {
    let salt = Uint256(digest(name).0);
    ContractIdPreimage::Address(ContractIdPreimageFromAddress { address: "deployer".to_address(), salt })
}

fn contract_id(passphrase: &str, contract_id_preimage: ContractIdPreimage) -> ContractId {
    let preimage = HashIdPreimageContractId { network_id: digest(passphrase), contract_id_preimage };
    ContractId(hash_of(&HashIdPreimage::ContractId(preimage)))
}

/// The id of the pool of two assets, given in either order.
pub fn pool_id(a: &Asset, b: &Asset) -> PoolId {
    PoolId(hash_of(&LiquidityPoolParameters::LiquidityPoolConstantProduct(pool_parameters(a, b))))
}

pub(super) fn pool_parameters(a: &Asset, b: &Asset) -> LiquidityPoolConstantProductParameters {
    LiquidityPoolConstantProductParameters { asset_a: a.min(b).clone(), asset_b: a.max(b).clone(), fee: 30 }
}

/// The id of the claimable balance with this name.
pub fn balance_id(name: &str) -> ClaimableBalanceId {
    ClaimableBalanceId::ClaimableBalanceIdTypeV0(digest(name))
}

/// Whatever stands for an account: its name, its id or a muxed form of it.
pub trait Party {
    fn to_muxed(&self) -> MuxedAccount;

    fn to_key(&self) -> Uint256 {
        match self.to_muxed() {
            MuxedAccount::Ed25519(key) => key,
            MuxedAccount::MuxedEd25519(muxed) => muxed.ed25519,
        }
    }

    fn to_account(&self) -> AccountId {
        account_id(&self.to_key().0)
    }
}

impl Party for str {
    fn to_muxed(&self) -> MuxedAccount {
        account(self).to_muxed()
    }
}

impl Party for AccountId {
    fn to_muxed(&self) -> MuxedAccount {
        let PublicKey::PublicKeyTypeEd25519(key) = &self.0;
        MuxedAccount::Ed25519(key.clone())
    }
}

impl Party for MuxedAccount {
    fn to_muxed(&self) -> MuxedAccount {
        self.clone()
    }
}

impl<T: Party + ?Sized> Party for &T {
    fn to_muxed(&self) -> MuxedAccount {
        T::to_muxed(self)
    }
}

/// Whatever can hold a token: an account or its name, a contract, a pool or a claimable balance.
pub trait Holder {
    fn to_address(&self) -> ScAddress;
}

impl Holder for str {
    fn to_address(&self) -> ScAddress {
        ScAddress::Account(account(self))
    }
}

impl Holder for AccountId {
    fn to_address(&self) -> ScAddress {
        ScAddress::Account(self.clone())
    }
}

impl Holder for MuxedAccount {
    fn to_address(&self) -> ScAddress {
        match self {
            Self::Ed25519(_) => ScAddress::Account(self.to_account()),
            Self::MuxedEd25519(muxed) => {
                ScAddress::MuxedAccount(MuxedEd25519Account { id: muxed.id, ed25519: muxed.ed25519.clone() })
            }
        }
    }
}

impl Holder for ContractId {
    fn to_address(&self) -> ScAddress {
        ScAddress::Contract(self.clone())
    }
}

impl Holder for PoolId {
    fn to_address(&self) -> ScAddress {
        ScAddress::LiquidityPool(self.clone())
    }
}

impl Holder for ClaimableBalanceId {
    fn to_address(&self) -> ScAddress {
        ScAddress::ClaimableBalance(self.clone())
    }
}

impl Holder for ScAddress {
    fn to_address(&self) -> ScAddress {
        self.clone()
    }
}

impl<T: Holder + ?Sized> Holder for &T {
    fn to_address(&self) -> ScAddress {
        T::to_address(self)
    }
}
