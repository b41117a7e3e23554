use stellar_xdr as xdr;

/// What tells one payment to an address from another: a transaction's memo, or a token event's `to_muxed_id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memo<'a> {
    /// Bytes that are meant as text.
    Text(&'a [u8]),
    /// A number.
    Id(u64),
    /// A hash.
    Hash(&'a [u8]),
}

impl<'a> Memo<'a> {
    /// A transaction's memo, if it has one.
    pub fn of(memo: &'a xdr::Memo) -> Option<Self> {
        match memo {
            xdr::Memo::None => None,
            xdr::Memo::Text(text) => Some(Self::Text(text)),
            xdr::Memo::Id(id) => Some(Self::Id(*id)),
            xdr::Memo::Hash(hash) | xdr::Memo::Return(hash) => Some(Self::Hash(&hash.0)),
        }
    }

    /// The name of its XDR `MemoType`.
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Text(_) => "Text",
            Self::Id(_) => "Id",
            Self::Hash(_) => "Hash",
        }
    }

    /// The number, if it is one.
    pub fn id(self) -> Option<u64> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }

    /// The bytes of a text or a hash.
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::Text(bytes) | Self::Hash(bytes) => Some(bytes),
            Self::Id(_) => None,
        }
    }
}
