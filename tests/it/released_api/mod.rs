//! What a program that uses the released library may have written. This is a test by compiling: nothing here is called.
//!
//! A release adds to these lists. Nothing else may change them.

#![allow(dead_code, clippy::needless_lifetimes, clippy::extra_unused_lifetimes, clippy::type_complexity)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::time::Duration;

use anyhow::Result;
use ledgertap::lake::*;
use ledgertap::ledger::entry::Signer;
use ledgertap::ledger::*;
use ledgertap::schema::*;
use ledgertap::tables::*;
use ledgertap::xdr::{self, LiquidityPoolEntryConstantProduct as Pool, ScVal, TransactionMeta as TxMeta, WriteXdr};

/// Each function takes these arguments and gives this result.
macro_rules! functions {
    ($([$($generics:tt)*] $path:path = ($($name:ident: $type:ty),*) $(-> $result:ty)?;)+) => {$(
        const _: () = {
            fn call<$($generics)*>($($name: $type),*) $(-> $result)? {
                $path($($name),*)
            }
        };
    )+};
}

/// Each struct has these fields, and perhaps more.
macro_rules! fields {
    ($([$($generics:tt)*] $struct:ty { $($field:tt: $type:ty),+ $(,)? })+) => {$(
        const _: () = {
            fn read<$($generics)*>(value: &$struct) {
                $(let _: &$type = &value.$field;)+
            }
        };
    )+};
}

/// Each struct can be built from just these fields.
macro_rules! all_fields {
    ($([$($generics:tt)*] $struct:ty { $($field:tt: $type:ty),+ $(,)? })+) => {$(
        const _: () = {
            type Built<$($generics)*> = $struct;
            #[allow(clippy::init_numbered_fields)]
            fn build<$($generics)*>() -> $struct {
                Built { $($field: any::<$type>()),+ }
            }
        };
    )+};
}

/// Each enum has just these variants.
macro_rules! all_variants {
    ($([$($generics:tt)*] $enum:ty { $($variant:ident $({ $($field:tt: $type:ty),+ })?),+ $(,)? })+) => {$(
        const _: () = {
            type Built<$($generics)*> = $enum;
            #[allow(clippy::init_numbered_fields)]
            fn rebuild<$($generics)*>(value: $enum) -> $enum {
                match value {
                    $(Built::$variant { .. } => Built::$variant { $($($field: any::<$type>()),+)? },)+
                }
            }
        };
    )+};
}

macro_rules! implements {
    ($([$($bounds:tt)+] { $($type:ty),+ $(,)? })+) => {$(
        const _: fn() = || {
            fn require<T: $($bounds)+>() {}
            $(require::<$type>();)+
        };
    )+};
}

macro_rules! tables {
    ($($table:ident: $row:ident,)+) => {$(
        const _: fn(&Ledger) -> (TableId, Schema, bool, Result<()>) = |ledger| {
            (TableId::$table, $table::SCHEMA, $table::IN_FILES, $table::for_each(ledger, |_: &$row| ()))
        };
    )+};
}

mod functions;
mod rows;
mod traits;
mod types;

fn any<T>() -> T {
    unreachable!("nothing here is called")
}

const _: (u32, u32, usize, usize, &[TableId]) = (MAX_PROTOCOL, MAX_DEPTH, STACK_BYTES, MAX_LEDGER_BYTES, TableId::ALL);
