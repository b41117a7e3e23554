//! The interface of the Stellar asset contract, which has no Wasm to read it from.
//!
//! Pipelines that declare it have topics of these columns. So a later protocol may add functions, events and errors
//! here, and must change none.

use std::sync::LazyLock;

use super::spec::{Definition, Event, Function, Parameter, Spec};
use super::syntax;

/// Each with its inputs and its output.
const FUNCTIONS: [(&str, &str, &str); 17] = [
    ("admin", "", "Address"),
    ("allowance", "from: Address, spender: Address", "i128"),
    ("approve", "from: Address, spender: Address, amount: i128, expiration_ledger: u32", "()"),
    ("authorized", "id: Address", "bool"),
    ("balance", "id: Address", "i128"),
    ("burn", "from: Address, amount: i128", "()"),
    ("burn_from", "spender: Address, from: Address, amount: i128", "()"),
    ("clawback", "from: Address, amount: i128", "()"),
    ("decimals", "", "u32"),
    ("mint", "to: Address, amount: i128", "()"),
    ("name", "", "String"),
    ("set_admin", "new_admin: Address", "()"),
    ("set_authorized", "id: Address, authorize: bool", "()"),
    ("symbol", "", "String"),
    ("transfer", "from: Address, to: MuxedAddress, amount: i128", "()"),
    ("transfer_from", "spender: Address, from: Address, to: Address, amount: i128", "()"),
    ("trust", "addr: Address", "()"),
];

/// Each with its topics before the asset's name, and its data. An optional `admin` was there until protocol 23.
const EVENTS: [(&str, &str, &str); 7] = [
    ("approve", "from: Address, spender: Address", "amount: i128, expiration_ledger: u32"),
    ("burn", "from: Address", "amount: i128"),
    ("clawback", "admin: Option<Address>, from: Address", "amount: i128"),
    ("mint", "admin: Option<Address>, to: Address", "amount: i128, to_muxed_id: Option<Val>"),
    ("set_admin", "admin: Address", "new_admin: Address"),
    ("set_authorized", "admin: Option<Address>, id: Address", "authorize: bool"),
    ("transfer", "from: Address, to: Address", "amount: i128, to_muxed_id: Option<Val>"),
];

/// The host's own names, from code 1 on.
const ERRORS: [&str; 15] = [
    "InternalError",
    "OperationNotSupportedError",
    "AlreadyInitializedError",
    "UnauthorizedError",
    "AuthenticationError",
    "AccountMissingError",
    "AccountIsNotClassic",
    "NegativeAmountError",
    "AllowanceError",
    "BalanceError",
    "BalanceDeauthorizedError",
    "OverflowError",
    "TrustlineMissingError",
    "InsufficientAccountReserve",
    "TooManyAccountSubentries",
];

pub static ASSET: LazyLock<Spec> = LazyLock::new(|| {
    let function = |(name, inputs, output): (&str, &str, &str)| Function {
        name: name.to_owned(),
        inputs: parameters(inputs),
        output: syntax::type_def(output, &Spec::default()).expect("the types above are well written"),
        doc: String::new(),
    };
    let event = |(name, topics, data): (&str, &str, &str)| Event {
        name: name.to_owned(),
        prefix: vec![name.to_owned()],
        topics: parameters(&format!("{topics}, asset: String")),
        data: parameters(data),
        format: None,
        doc: String::new(),
    };
    let errors = Definition::Errors((1..).zip(ERRORS.map(String::from)).collect());
    Spec {
        functions: FUNCTIONS.map(function).into(),
        events: EVENTS.map(event).into(),
        types: [(b"ContractError".to_vec(), vec![errors])].into(),
    }
});

fn parameters(list: &str) -> Vec<Parameter> {
    let parameter = |text| syntax::parameter(text, &Spec::default()).expect("the types above are well written");
    list.split_terminator(',').map(parameter).collect()
}
