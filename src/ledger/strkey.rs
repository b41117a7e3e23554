//! Addresses, and their text form (SEP-23).

use std::cell::RefCell;
use std::fmt;

use stellar_xdr as xdr;

static CRC: crc::Crc<u16, crc::Table<16>> = crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);

/// The length of a strkey whose payload is 32 bytes.
const KEY_LETTERS: usize = 56;

/// A key with the text that it was last written as, whose first letter tells its kind.
type Written = ([u8; 32], [u8; KEY_LETTERS]);

thread_local! {
    /// By a byte of the key. Rows that follow each other name the same few accounts, issuers and contracts.
    static RECENT: RefCell<[Written; 256]> = const { RefCell::new([([0; 32], [0; KEY_LETTERS]); 256]) };
}

/// Anything that has a strkey. It borrows its bytes, and is only encoded when it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strkey<'a> {
    /// `G…`: an account, an ed25519 signer or a node.
    Account(&'a [u8; 32]),
    /// `M…`: an account with an id.
    Muxed(&'a [u8; 32], u64),
    /// `T…`: a pre-authorised transaction.
    PreAuth(&'a [u8; 32]),
    /// `X…`: a hash whose preimage signs.
    HashX(&'a [u8; 32]),
    /// `P…`: a key with the payload that it must sign.
    SignedPayload(&'a xdr::SignerKeyEd25519SignedPayload),
    /// `C…`: a contract.
    Contract(&'a [u8; 32]),
    /// `W…`: a contract with an id.
    MuxedContract(&'a [u8; 32], u64),
    /// `L…`: a liquidity pool.
    Pool(&'a [u8; 32]),
    /// `B…`: a claimable balance.
    Balance(&'a [u8; 32]),
}

impl<'a> Strkey<'a> {
    /// The address without its muxed id.
    pub fn unmuxed(self) -> Self {
        match self {
            Self::Muxed(key, _) => Self::Account(key),
            Self::MuxedContract(id, _) => Self::Contract(id),
            other => other,
        }
    }

    /// The key, hash or id at the heart of the address.
    pub fn key(self) -> &'a [u8; 32] {
        match self {
            Self::SignedPayload(signer) => &signer.ed25519.0,
            Self::Account(key)
            | Self::Muxed(key, _)
            | Self::PreAuth(key)
            | Self::HashX(key)
            | Self::Contract(key)
            | Self::MuxedContract(key, _)
            | Self::Pool(key)
            | Self::Balance(key) => key,
        }
    }

    /// The muxed id, if there is one.
    pub fn muxed_id(self) -> Option<u64> {
        match self {
            Self::Muxed(_, id) | Self::MuxedContract(_, id) => Some(id),
            _ => None,
        }
    }

    /// The address, if it is muxed.
    pub fn if_muxed(self) -> Option<Self> {
        self.muxed_id().map(|_| self)
    }

    /// The length of the text form, for the kinds that nearly all addresses are of.
    #[inline]
    pub(crate) fn usual_length(self) -> Option<usize> {
        matches!(self, Self::Account(_) | Self::Contract(_)).then_some(KEY_LETTERS)
    }

    /// Appends the text form.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Account(key) => write_key(b'G', key, out),
            Self::Muxed(key, id) => Self::write_parts(b'M', &[key, &id.to_be_bytes()], out),
            Self::PreAuth(hash) => write_key(b'T', hash, out),
            Self::HashX(hash) => write_key(b'X', hash, out),
            Self::SignedPayload(signer) => Self::write_parts(b'P', &[&super::to_xdr(signer)], out),
            Self::Contract(id) => write_key(b'C', id, out),
            Self::MuxedContract(contract, id) => Self::write_parts(b'W', &[contract, &id.to_be_bytes()], out),
            Self::Pool(id) => write_key(b'L', id, out),
            Self::Balance(hash) => Self::write_parts(b'B', &[&[0], hash], out),
        }
    }

    /// Appends the strkey that starts with `letter` and whose payload, of at most 100 bytes, is `parts`.
    #[inline(always)]
    pub(crate) fn write_parts(letter: u8, parts: &[&[u8]], out: &mut Vec<u8>) {
        let mut raw = [0; 105];
        let mut length = 1;
        raw[0] = (letter - b'A') << 3;
        for part in parts {
            raw[length..length + part.len()].copy_from_slice(part);
            length += part.len();
        }
        let checksum = CRC.checksum(&raw[..length]);
        raw[length..length + 2].copy_from_slice(&checksum.to_le_bytes());
        let mut text = [[0; 8]; 21];
        for (letters, group) in text.iter_mut().zip(raw.as_chunks().0).take((length + 2).div_ceil(5)) {
            *letters = base32(*group);
        }
        out.extend_from_slice(&text.as_flattened()[..((length + 2) * 8).div_ceil(5)]);
    }
}

/// Appends the strkey whose whole payload is `key`.
fn write_key(letter: u8, key: &[u8; 32], out: &mut Vec<u8>) {
    #[inline(never)]
    fn write_anew(letter: u8, key: &[u8; 32], place: &mut Written, out: &mut Vec<u8>) {
        let start = out.len();
        Strkey::write_parts(letter, &[key], out);
        place.0 = *key;
        place.1.copy_from_slice(&out[start..]);
    }
    // Vanity addresses share their first and last bytes.
    RECENT.with_borrow_mut(|recent| match &mut recent[usize::from(key[16])] {
        (known, text) if known == key && text[0] == letter => out.extend_from_slice(text),
        place => write_anew(letter, key, place, out),
    });
}

/// Five bytes as eight letters, all in one word. A ledger's rows have tens of thousands of strkeys, and no base32 crate
/// does more than a letter at a time.
#[inline(always)]
fn base32([a, b, c, d, e]: [u8; 5]) -> [u8; 8] {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let bits = u64::from_be_bytes([0, 0, 0, a, b, c, d, e]);
    let halves = (bits >> 20) << 32 | bits & 0xf_ffff;
    let quarters = (halves & 0x000f_fc00_000f_fc00) << 6 | halves & 0x0000_03ff_0000_03ff;
    let digits = (quarters & 0x03e0_03e0_03e0_03e0) << 3 | quarters & 0x001f_001f_001f_001f;
    // 26 to 31 are `2` to `7`. Adding 102 carries just those into a byte's top bit.
    let are_numerals = (digits + 102 * EACH_BYTE) >> 7 & EACH_BYTE;
    (digits + u64::from(b'A') * EACH_BYTE - are_numerals * u64::from(b'A' + 26 - b'2')).to_be_bytes()
}

impl fmt::Display for Strkey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::with_capacity(KEY_LETTERS);
        self.write(&mut text);
        f.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

macro_rules! from_xdr {
    ($($ty:ident: |$value:pat_param| $strkey:expr;)+) => {$(
        impl<'a> From<&'a xdr::$ty> for Strkey<'a> {
            fn from($value: &'a xdr::$ty) -> Self {
                $strkey
            }
        }
    )+};
}

from_xdr! {
    PublicKey: |xdr::PublicKey::PublicKeyTypeEd25519(key)| Self::Account(&key.0);
    AccountId: |account| (&account.0).into();
    ContractId: |contract| Self::Contract(&contract.0.0);
    PoolId: |pool| Self::Pool(&pool.0.0);
    ClaimableBalanceId: |xdr::ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash)| Self::Balance(&hash.0);
    MuxedAccount: |account| match account {
        xdr::MuxedAccount::Ed25519(key) => Self::Account(&key.0),
        xdr::MuxedAccount::MuxedEd25519(muxed) => Self::Muxed(&muxed.ed25519.0, muxed.id),
    };
    SignerKey: |signer| match signer {
        xdr::SignerKey::Ed25519(key) => Self::Account(&key.0),
        xdr::SignerKey::PreAuthTx(hash) => Self::PreAuth(&hash.0),
        xdr::SignerKey::HashX(hash) => Self::HashX(&hash.0),
        xdr::SignerKey::Ed25519SignedPayload(signer) => Self::SignedPayload(signer),
    };
    ScAddress: |address| match address {
        xdr::ScAddress::Account(account) => account.into(),
        xdr::ScAddress::Contract(contract) => contract.into(),
        xdr::ScAddress::MuxedAccount(muxed) => Self::Muxed(&muxed.ed25519.0, muxed.id),
        xdr::ScAddress::ClaimableBalance(balance) => balance.into(),
        xdr::ScAddress::LiquidityPool(pool) => pool.into(),
        xdr::ScAddress::MuxedContract(muxed) => Self::MuxedContract(&muxed.contract_id.0.0, muxed.id),
    };
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn keys_that_are_remembered_in_one_place_keep_their_own_text() {
        let mut other = [0; 32];
        other[31] = 1;
        for key in [[0; 32], [0; 32], other, [0; 32]] {
            let account = xdr::PublicKey::PublicKeyTypeEd25519(xdr::Uint256(key));
            assert_eq!(Strkey::Account(&key).to_string(), account.to_string());
        }
        assert_eq!(Strkey::Contract(&[0; 32]).to_string(), xdr::ContractId(xdr::Hash([0; 32])).to_string());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn strkeys_equal_those_of_stellar_xdr(key: [u8; 32], id: u64, payload in prop::collection::vec(any::<u8>(), 1..=64)) {
            let ed25519 = xdr::Uint256(key);
            let hash = xdr::Hash(key);
            for address in [
                xdr::ScAddress::Account(xdr::AccountId(xdr::PublicKey::PublicKeyTypeEd25519(ed25519.clone()))),
                xdr::ScAddress::Contract(xdr::ContractId(hash.clone())),
                xdr::ScAddress::MuxedAccount(xdr::MuxedEd25519Account { id, ed25519: ed25519.clone() }),
                xdr::ScAddress::ClaimableBalance(xdr::ClaimableBalanceId::ClaimableBalanceIdTypeV0(hash.clone())),
                xdr::ScAddress::LiquidityPool(xdr::PoolId(hash.clone())),
                xdr::ScAddress::MuxedContract(xdr::MuxedContract { id, contract_id: xdr::ContractId(hash) }),
            ] {
                prop_assert_eq!(Strkey::from(&address).to_string(), address.to_string());
            }
            let payload = payload.try_into().unwrap();
            for signer in [
                xdr::SignerKey::PreAuthTx(ed25519.clone()),
                xdr::SignerKey::HashX(ed25519.clone()),
                xdr::SignerKey::Ed25519SignedPayload(xdr::SignerKeyEd25519SignedPayload { ed25519, payload }),
            ] {
                prop_assert_eq!(Strkey::from(&signer).to_string(), signer.to_string());
            }
        }
    }
}
