use stellar_xdr as xdr;

use super::{Network, Strkey};

/// A classic asset, whichever XDR union it came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Asset<'a> {
    /// Lumens.
    Native,
    /// A padded code of up to 4 bytes, and its issuer's key.
    Alphanum4(&'a [u8; 4], &'a [u8; 32]),
    /// A padded code of up to 12 bytes, and its issuer's key.
    Alphanum12(&'a [u8; 12], &'a [u8; 32]),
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
        let account = |key: &[u8; 32]| xdr::AccountId(xdr::PublicKey::PublicKeyTypeEd25519(xdr::Uint256(*key)));
        network.contract_id(xdr::ContractIdPreimage::Asset(match self {
            Self::Native => xdr::Asset::Native,
            Self::Alphanum4(code, issuer) => {
                xdr::Asset::CreditAlphanum4(xdr::AlphaNum4 { asset_code: (*code).into(), issuer: account(issuer) })
            }
            Self::Alphanum12(code, issuer) => {
                xdr::Asset::CreditAlphanum12(xdr::AlphaNum12 { asset_code: (*code).into(), issuer: account(issuer) })
            }
        }))
    }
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
