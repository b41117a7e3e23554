use std::hash::{Hash, Hasher};

use stellar_xdr as xdr;

use super::recent::Recent;
use super::{Network, Strkey, hash_xdr};

/// An asset or a hash as whole words, which hash and compare quickest.
pub(crate) type Words = (u128, u128, u128);

thread_local! {
    static IDS: Recent<Words, i64> = Recent::default();
    /// By the network's tag too.
    static CONTRACTS: Recent<(u128, Words), [u8; 32]> = Recent::default();
    /// By the network's tag and the contract: the name that it was proved to have, and that asset.
    static NAMED: Recent<Words, (Box<[u8]>, xdr::Asset)> = Recent::default();
}

fn words(first: u128, key: &[u8; 32]) -> Words {
    let halves = key.as_chunks().0;
    (first, u128::from_ne_bytes(halves[0]), u128::from_ne_bytes(halves[1]))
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

impl Hash for Asset<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_words().hash(state);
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
        let work_out = || {
            let mut text = self.code().unwrap_or_default().to_vec();
            self.issuer().into_iter().for_each(|issuer| issuer.write(&mut text));
            text.extend_from_slice(self.type_name().as_bytes());
            farmhash::fingerprint64(&text).cast_signed()
        };
        IDS.with(|known| known.get_or(self.to_words(), work_out))
    }

    /// The id of the asset's contract, deployed or not.
    pub fn contract_id(self, network: &Network) -> [u8; 32] {
        let work_out = || network.contract_id(xdr::ContractIdPreimage::Asset(self.to_xdr()));
        CONTRACTS.with(|known| known.get_or((network.tag(), self.to_words()), work_out))
    }

    /// Equal only for equal assets.
    #[inline]
    pub(crate) fn to_words(self) -> Words {
        let with_code = |kind: u128, code: &[[u8; 4]]| {
            code.iter().fold(kind, |word, part| word << 32 | u128::from(u32::from_ne_bytes(*part)))
        };
        match self {
            Self::Native => (0, 0, 0),
            Self::Alphanum4(code, issuer) => words(with_code(1, code.as_chunks().0), issuer),
            Self::Alphanum12(code, issuer) => words(with_code(2, code.as_chunks().0), issuer),
        }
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

/// The asset that `name` names, if `contract` really is that asset's. Any contract can claim any name.
pub(super) fn of_contract(contract: &[u8; 32], name: &[u8], network: &Network) -> Option<xdr::Asset> {
    let key = words(network.tag(), contract);
    NAMED.with(|known| {
        known.find(&key, |(proved, asset)| (**proved == *name).then(|| asset.clone())).or_else(|| {
            let asset = parse(name).filter(|asset| Asset::from(asset).contract_id(network) == *contract)?;
            known.keep(key, (name.into(), asset.clone()));
            Some(asset)
        })
    })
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::{asset, usd};
    use crate::schema::Text;

    #[test]
    fn a_name_that_was_proved_once_proves_no_other_name_and_nothing_on_another_network() {
        let (network, other) = (Network::new("one"), Network::new("other"));
        let [name, lie] = [usd(), asset("EUR", "mallory")].map(|asset| Asset::from(&asset).to_text());
        let contract = Asset::from(&usd()).contract_id(&network);

        for _ in 0..2 {
            assert_eq!(of_contract(&contract, name.as_bytes(), &network), Some(usd()));
            assert_eq!(of_contract(&contract, lie.as_bytes(), &network), None);
            assert_eq!(of_contract(&contract, name.as_bytes(), &other), None);
            assert_ne!(Asset::from(&usd()).contract_id(&other), contract);
        }
    }

    #[test]
    fn a_short_and_a_long_code_of_the_same_letters_are_different_assets() {
        let [short, long] =
            [Asset::Alphanum4(b"USD\0", &[1; 32]), Asset::Alphanum12(b"USD\0\0\0\0\0\0\0\0\0", &[1; 32])];
        let network = Network::new("one");

        assert!(short.id() != long.id() && short.contract_id(&network) != long.contract_id(&network));
    }
}
