use std::sync::OnceLock;

use crate::schema::Text;
use crate::tables::SnakeName;

fn snake(known: &'static OnceLock<String>, name: &'static str) -> &'static str {
    known.get_or_init(|| SnakeName(name).to_text())
}

macro_rules! effects {
    ($($name:ident = $number:literal,)+) => {
        /// The type of an effect. Names and numbers are Horizon's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(in crate::tables) enum Effect {
            $($name = $number,)+
        }

        impl Effect {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => {
                        static NAME: OnceLock<String> = OnceLock::new();
                        snake(&NAME, stringify!($name))
                    })+
                }
            }
        }
    };
}

effects! {
    AccountCreated = 0,
    AccountRemoved = 1,
    AccountCredited = 2,
    AccountDebited = 3,
    AccountThresholdsUpdated = 4,
    AccountHomeDomainUpdated = 5,
    AccountFlagsUpdated = 6,
    AccountInflationDestinationUpdated = 7,
    SignerCreated = 10,
    SignerRemoved = 11,
    SignerUpdated = 12,
    TrustlineCreated = 20,
    TrustlineRemoved = 21,
    TrustlineUpdated = 22,
    TrustlineFlagsUpdated = 26,
    Trade = 33,
    DataCreated = 40,
    DataRemoved = 41,
    DataUpdated = 42,
    SequenceBumped = 43,
    ClaimableBalanceCreated = 50,
    ClaimableBalanceClaimantCreated = 51,
    ClaimableBalanceClaimed = 52,
    AccountSponsorshipCreated = 60,
    AccountSponsorshipUpdated = 61,
    AccountSponsorshipRemoved = 62,
    TrustlineSponsorshipCreated = 63,
    TrustlineSponsorshipUpdated = 64,
    TrustlineSponsorshipRemoved = 65,
    DataSponsorshipCreated = 66,
    DataSponsorshipUpdated = 67,
    DataSponsorshipRemoved = 68,
    ClaimableBalanceSponsorshipCreated = 69,
    ClaimableBalanceSponsorshipUpdated = 70,
    ClaimableBalanceSponsorshipRemoved = 71,
    SignerSponsorshipCreated = 72,
    SignerSponsorshipUpdated = 73,
    SignerSponsorshipRemoved = 74,
    ClaimableBalanceClawedBack = 80,
    LiquidityPoolDeposited = 90,
    LiquidityPoolWithdrew = 91,
    LiquidityPoolTrade = 92,
    LiquidityPoolCreated = 93,
    LiquidityPoolRemoved = 94,
    LiquidityPoolRevoked = 95,
    ContractCredited = 96,
    ContractDebited = 97,
    ExtendFootprintTtl = 98,
    RestoreFootprint = 99,
}
