//! One thing that is watched, and its spelling.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use stellar_strkey::Strkey as Parsed;
use stellar_xdr as xdr;

use crate::ledger::{Asset, Network, Strkey, credit_asset};

/// A word of this length may be a strkey that has lost a few letters.
const LONG_WORD: usize = 48;

/// It is spelled `G…`, `C…`, `L…`, `native`, `CODE:ISSUER`, or as a hash in hex. A muxed address is read as its account or contract.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Account([u8; 32]),
    Contract([u8; 32]),
    Pool([u8; 32]),
    Asset(xdr::Asset),
    /// A Wasm. It has no rows of its own: a pipeline watches each contract that it finds to run it.
    Code([u8; 32]),
}

/// What a subject is found by. That of an asset is its contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Account([u8; 32]),
    Contract([u8; 32]),
    Pool([u8; 32]),
    Code([u8; 32]),
}

impl Address {
    /// A muxed id makes no difference.
    pub fn of(strkey: Strkey) -> Option<Self> {
        match strkey {
            Strkey::Account(key) | Strkey::Muxed(key, _) => Some(Self::Account(*key)),
            Strkey::Contract(id) | Strkey::MuxedContract(id, _) => Some(Self::Contract(*id)),
            Strkey::Pool(id) => Some(Self::Pool(*id)),
            Strkey::SignedPayload(signer) => Some(Self::Account(signer.ed25519.0)),
            Strkey::PreAuth(_) | Strkey::HashX(_) | Strkey::Balance(_) => None,
        }
    }
}

impl Subject {
    pub fn address(&self, network: &Network) -> Address {
        match *self {
            Self::Account(key) => Address::Account(key),
            Self::Contract(id) => Address::Contract(id),
            Self::Pool(id) => Address::Pool(id),
            Self::Code(hash) => Address::Code(hash),
            Self::Asset(ref asset) => Address::Contract(Asset::from(asset).contract_id(network)),
        }
    }
}

/// The same for the same `subjects`, in any order and in every release.
pub fn digest<'s>(subjects: impl IntoIterator<Item = &'s Subject>) -> String {
    let hash = |subject: &Subject| match subject {
        Subject::Account(key) | Subject::Contract(key) | Subject::Pool(key) => farmhash::fingerprint64(key),
        Subject::Asset(_) | Subject::Code(_) => farmhash::fingerprint64(subject.to_string().as_bytes()),
    };
    format!("{:016x}", subjects.into_iter().map(hash).fold(0, u64::wrapping_add))
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Account(key) => Strkey::Account(key).fmt(f),
            Self::Contract(id) => Strkey::Contract(id).fmt(f),
            Self::Pool(id) => Strkey::Pool(id).fmt(f),
            Self::Code(hash) => f.write_str(&const_hex::encode(hash)),
            Self::Asset(asset) => match Asset::from(asset).code().zip(Asset::from(asset).issuer()) {
                Some((code, issuer)) => write!(f, "{}:{issuer}", code.escape_ascii()),
                None => f.write_str("native"),
            },
        }
    }
}

impl FromStr for Subject {
    type Err = anyhow::Error;

    /// An error never repeats what could be a secret key.
    fn from_str(text: &str) -> Result<Self> {
        ensure!(!has_secret(text), SECRET);
        if text.eq_ignore_ascii_case("native") {
            return Ok(Self::Asset(xdr::Asset::Native));
        }
        match text.split_once(':') {
            Some((code, issuer)) if long_words(issuer).next().is_some() => asset(code.trim(), issuer.trim()),
            _ => hash(text).map_or_else(|| address(text), |hash| Ok(Self::Code(hash))),
        }
    }
}

pub(super) const SECRET: &str =
    "it holds a secret key (S…): list the account's address (G…), and replace the key if others can read the file";

fn address(text: &str) -> Result<Subject> {
    Ok(match Parsed::from_string(&text.to_ascii_uppercase()) {
        Ok(Parsed::PublicKeyEd25519(key)) => Subject::Account(key.0),
        Ok(Parsed::MuxedAccountEd25519(muxed)) => Subject::Account(muxed.ed25519),
        Ok(Parsed::Contract(id)) => Subject::Contract(id.0),
        Ok(Parsed::MuxedContract(muxed)) => Subject::Contract(muxed.contract_id),
        Ok(Parsed::LiquidityPool(id)) => Subject::Pool(id.0),
        Ok(Parsed::ClaimableBalance(_)) => bail!("{text} is a claimable balance: list its claimant or its asset"),
        Ok(Parsed::PreAuthTx(_) | Parsed::HashX(_) | Parsed::SignedPayloadEd25519(_)) => {
            bail!("{text} is a signer: list the account that it signs for")
        }
        Err(_) if is_address_like(text) => match (text.len(), if text.starts_with(['M', 'm']) { 69 } else { 56 }) {
            (actual, expected) if actual == expected => bail!("{text} has a wrong checksum, so it was mistyped"),
            (actual, expected) => bail!("{text} has {actual} characters, and such an address has {expected}"),
        },
        Err(_) if text.eq_ignore_ascii_case("xlm") => bail!("anyone can issue an {text}: for lumens, write native"),
        Err(_) => bail!(
            "{} is not an account (G… or M…), a contract (C…), a pool (L…) or an asset (native or CODE:ISSUER), nor a Wasm's hash",
            excerpt(text)
        ),
    })
}

pub(super) fn hash(text: &str) -> Option<[u8; 32]> {
    (text.len() >= 64).then(|| const_hex::decode_to_array(text).ok()).flatten()
}

fn asset(code: &str, issuer: &str) -> Result<Subject> {
    let key = match address(issuer).context("the asset's issuer is wrong")? {
        Subject::Account(key) if issuer.starts_with(['G', 'g']) => key,
        _ => bail!("the asset's issuer {issuer} is not an account (G…)"),
    };
    let asset = credit_asset(code.as_bytes(), &key).filter(|_| code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let asset = asset.with_context(|| format!("the asset code {} is not 1 to 12 letters and digits", excerpt(code)))?;
    let is_lowered = |text: &str| text.contains(char::is_lowercase) && !text.contains(char::is_uppercase);
    ensure!(
        !(is_lowered(code) && is_lowered(issuer)),
        "{code}:{issuer} is all in lower case, but {code} and {} are different assets: \
         write the code as it was issued, and the issuer in capitals",
        code.to_uppercase()
    );
    Ok(Subject::Asset(asset))
}

/// Quotes too little of `text` to give a damaged secret key away.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(16) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The runs of letters and digits that are about as long as an address, or longer.
fn long_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() >= LONG_WORD)
}

/// Whether `word` has one of these first letters, and then one that a strkey can have second.
fn starts_as_strkey(word: &str, letters: &[u8]) -> bool {
    matches!(word.as_bytes(), [first, b'A'..=b'D' | b'a'..=b'd', ..] if letters.contains(&first.to_ascii_uppercase()))
}

/// Whether `word` was meant as an address, be it mistyped or not. A hash in hex was not.
fn is_address_like(word: &str) -> bool {
    (LONG_WORD..=76).contains(&word.len())
        && word.starts_with(['G', 'M', 'C', 'L', 'g', 'm', 'c', 'l'])
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the whole of `text` was meant as an address, or as an asset with an issuer.
pub(super) fn is_subject_like(text: &str) -> bool {
    match text.split_once(':') {
        Some((code, issuer)) => !code.trim().contains([' ', ',', ';', '\t', '|']) && is_address_like(issuer.trim()),
        None => is_address_like(text),
    }
}

/// Whether an address stands anywhere in `text`.
pub(super) fn has_address(text: &str) -> bool {
    long_words(text).any(is_address_like)
}

/// Whether `text` could be a badly damaged subject, and so must not pass for a title or a header.
pub(super) fn could_be_subject(text: &str) -> bool {
    let start_of_address = |word: &str| {
        word.len() >= 8
            && starts_as_strkey(word, b"GMCL")
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && word.contains(['2', '3', '4', '5', '6', '7'])
    };
    long_words(text).next().is_some() || text.eq_ignore_ascii_case("xlm") || text.split(':').any(start_of_address)
}

/// Whether a secret key stands anywhere in `text`, be it mistyped or not.
pub(super) fn has_secret(text: &str) -> bool {
    // Most text is one address, which is quicker to tell than to split into words.
    let is_one_word = text.bytes().fold(true, |so_far, byte| so_far & byte.is_ascii_alphanumeric());
    let is_secret = |word: &str| (LONG_WORD..=60).contains(&word.len()) && starts_as_strkey(word, b"S");
    if is_one_word { is_secret(text) } else { long_words(text).any(is_secret) }
}
