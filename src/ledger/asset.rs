use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use stellar_xdr as xdr;

use super::{Network, Strkey, hash_xdr};

/// Several times the assets of a busy ledger.
const MOST_CONTRACTS: usize = 3_000;

/// A network's id, and an asset.
type AssetOn = ([u8; 32], xdr::Asset);

thread_local! {
    /// Ledger after ledger names the same assets.
    static CONTRACTS: RefCell<HashMap<AssetOn, [u8; 32]>> = RefCell::default();
}

/// A classic asset, whichever XDR union it came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asset<'a> {
    /// Lumens.
    Native,
    /// A padded code of up to 4 bytes, and its issuer's key.
    Alphanum4(&'a [u8; 4], &'a [u8; 32]),
    /// A padded code of up to 12 bytes, and its issuer's key.
    Alphanum12(&'a [u8; 12], &'a [u8; 32]),
}

/// In whole words, since tables look assets up thousands of times in a ledger.
impl Hash for Asset<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (code, issuer): (&[u8], _) = match *self {
            Self::Native => return state.write_u8(0),
            Self::Alphanum4(code, issuer) => (code, issuer),
            Self::Alphanum12(code, issuer) => (code, issuer),
        };
        code.as_chunks().0.iter().for_each(|&word| state.write_u32(u32::from_ne_bytes(word)));
        issuer.as_chunks().0.iter().for_each(|&half| state.write_u128(u128::from_ne_bytes(half)));
    }
}

impl<'a> Asset<'a> {
    /// `native`, `credit_alphanum4` or `credit_alphanum12`.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Alphanum4(..) => "credit_alphanum4",
            Self::Alphanum12(..) => "credit_alphanum12",
        }
    }

    /// The code without its trailing NULs.
    pub fn code(self) -> Option<&'a [u8]> {
        let padded: &[u8] = match self {
            Self::Native => return None,
            Self::Alphanum4(code, _) => code,
            Self::Alphanum12(code, _) => code,
        };
        Some(&padded[..padded.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
    }

    /// The issuer.
    pub fn issuer(self) -> Option<Strkey<'a>> {
        match self {
            Self::Native => None,
            Self::Alphanum4(_, issuer) | Self::Alphanum12(_, issuer) => Some(Strkey::Account(issuer)),
        }
    }

    /// stellar-etl's asset id: BigQuery's `FARM_FINGERPRINT` of code, issuer and type.
    pub fn id(self) -> i64 {
        let mut text = Vec::with_capacity(96);
        text.extend_from_slice(self.code().unwrap_or_default());
        if let Some(issuer) = self.issuer() {
            issuer.write(&mut text);
        }
        text.extend_from_slice(self.type_name().as_bytes());
        farmhash::fingerprint64(&text).cast_signed()
    }

    /// The id of the asset's contract, deployed or not.
    pub fn contract_id(self, network: &Network) -> [u8; 32] {
        CONTRACTS.with_borrow_mut(|known| {
            if known.len() == MOST_CONTRACTS {
                known.clear();
            }
            let work_out = || network.contract_id(xdr::ContractIdPreimage::Asset(self.to_xdr()));
            *known.entry((*network.id(), self.to_xdr())).or_insert_with(work_out)
        })
    }

    /// The asset as XDR has it.
    pub fn to_xdr(self) -> xdr::Asset {
        match self {
            Self::Native => xdr::Asset::Native,
            Self::Alphanum4(code, issuer) => {
                xdr::Asset::CreditAlphanum4(xdr::AlphaNum4 { asset_code: (*code).into(), issuer: account_id(issuer) })
            }
            Self::Alphanum12(code, issuer) => {
                xdr::Asset::CreditAlphanum12(xdr::AlphaNum12 { asset_code: (*code).into(), issuer: account_id(issuer) })
            }
        }
    }

    /// The asset with this code whose issuer is `issuer`.
    pub fn issued_by(issuer: Strkey<'a>, code: &'a xdr::AssetCode) -> Self {
        match code {
            xdr::AssetCode::CreditAlphanum4(code) => Self::Alphanum4(&code.0, issuer.key()),
            xdr::AssetCode::CreditAlphanum12(code) => Self::Alphanum12(&code.0, issuer.key()),
        }
    }
}

/// The asset with a code of 1 to 12 bytes, whose length decides its type.
pub fn credit_asset(code: &[u8], issuer: &[u8; 32]) -> Option<xdr::Asset> {
    let mut padded = [0; 12];
    padded.get_mut(..code.len()).filter(|_| !code.is_empty())?.copy_from_slice(code);
    let asset = if code.len() <= 4 {
        Asset::Alphanum4(padded.first_chunk()?, issuer)
    } else {
        Asset::Alphanum12(&padded, issuer)
    };
    Some(asset.to_xdr())
}

/// Reads `native` or `CODE:ISSUER`.
fn parse(name: &[u8]) -> Option<xdr::Asset> {
    if name.eq_ignore_ascii_case(b"native") {
        return Some(xdr::Asset::Native);
    }
    let (code, issuer) = str::from_utf8(name).ok()?.split_once(':')?;
    credit_asset(code.as_bytes(), key_of(&issuer.parse().ok()?))
}

/// What a trustline holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding<'a> {
    /// An asset.
    Asset(Asset<'a>),
    /// Shares of the pool with this id.
    PoolShares([u8; 32]),
}

impl<'a> Holding<'a> {
    /// The asset, unless it is pool shares.
    pub fn asset(self) -> Option<Asset<'a>> {
        if let Self::Asset(asset) = self { Some(asset) } else { None }
    }
}

impl<'a> From<&'a xdr::TrustLineAsset> for Holding<'a> {
    fn from(line: &'a xdr::TrustLineAsset) -> Self {
        match line {
            xdr::TrustLineAsset::Native => Self::Asset(Asset::Native),
            xdr::TrustLineAsset::CreditAlphanum4(asset) => Self::Asset(asset.into()),
            xdr::TrustLineAsset::CreditAlphanum12(asset) => Self::Asset(asset.into()),
            xdr::TrustLineAsset::PoolShare(pool) => Self::PoolShares(pool.0.0),
        }
    }
}

impl<'a> From<&'a xdr::ChangeTrustAsset> for Holding<'a> {
    fn from(line: &'a xdr::ChangeTrustAsset) -> Self {
        match line {
            xdr::ChangeTrustAsset::Native => Self::Asset(Asset::Native),
            xdr::ChangeTrustAsset::CreditAlphanum4(asset) => Self::Asset(asset.into()),
            xdr::ChangeTrustAsset::CreditAlphanum12(asset) => Self::Asset(asset.into()),
            xdr::ChangeTrustAsset::PoolShare(parameters) => Self::PoolShares(hash_xdr(parameters)),
        }
    }
}

/// What takes a hash to work out about an asset. A ledger names the same few assets thousands of times.
#[derive(Default)]
pub(super) struct AssetCache<'a> {
    ids: HashMap<Asset<'a>, i64>,
    named: HashMap<(&'a [u8; 32], &'a [u8]), Option<xdr::Asset>>,
}

impl<'a> AssetCache<'a> {
    pub fn id(&mut self, asset: Asset<'a>) -> i64 {
        *self.ids.entry(asset).or_insert_with(|| asset.id())
    }

    pub fn of_contract(&mut self, contract: &'a [u8; 32], name: &'a [u8], network: &Network) -> Option<xdr::Asset> {
        let verify = || parse(name).filter(|asset| Asset::from(asset).contract_id(network) == *contract);
        self.named.entry((contract, name)).or_insert_with(verify).clone()
    }
}

/// The account with this key.
pub fn account_id(key: &[u8; 32]) -> xdr::AccountId {
    xdr::AccountId(xdr::PublicKey::PublicKeyTypeEd25519(xdr::Uint256(*key)))
}

fn key_of(xdr::AccountId(xdr::PublicKey::PublicKeyTypeEd25519(key)): &xdr::AccountId) -> &[u8; 32] {
    &key.0
}

impl<'a> From<&'a xdr::AlphaNum4> for Asset<'a> {
    fn from(asset: &'a xdr::AlphaNum4) -> Self {
        Self::Alphanum4(&asset.asset_code.0, key_of(&asset.issuer))
    }
}

impl<'a> From<&'a xdr::AlphaNum12> for Asset<'a> {
    fn from(asset: &'a xdr::AlphaNum12) -> Self {
        Self::Alphanum12(&asset.asset_code.0, key_of(&asset.issuer))
    }
}

impl<'a> From<&'a xdr::Asset> for Asset<'a> {
    fn from(asset: &'a xdr::Asset) -> Self {
        match asset {
            xdr::Asset::Native => Self::Native,
            xdr::Asset::CreditAlphanum4(asset) => asset.into(),
            xdr::Asset::CreditAlphanum12(asset) => asset.into(),
        }
    }
}
