//! The macros that declare rows and tables.

use super::{Column, Revision, Schema, Writer};

/// A struct whose fields are columns.
pub trait Row {
    /// The fields that exactly this revision added, in order.
    fn fields(revision: Revision) -> Vec<Column>;

    /// Hands `out` those of the first revision.
    fn write_fields(&self, out: &mut impl Writer);

    /// Hands `out` the fields that a revision after the first added, in the same order.
    fn write_added_fields(&self, _revision: Revision, _out: &mut impl Writer) {}
}

/// The type of a table's rows, and their key.
pub trait RowShape {
    /// One row. It borrows from the ledger.
    type Row<'a>: Row;

    /// Appends the row's key, which is UTF-8.
    fn write_key(row: &Self::Row<'_>, out: &mut Vec<u8>);
}

/// A table that is declared in the source.
pub trait Declared: RowShape {
    /// The declaration.
    const SCHEMA: Schema;
}

/// Declares a struct of columns.
///
/// A field is `name: Type`, then optionally `=> modifier().modifier()`, which are [`Column`]'s methods. Its doc
/// comment is what users read in every schema. Fields under `..name: Group` are spliced in from another such struct.
macro_rules! columns {
    (
        $(#[doc = $doc:literal])+
        $(#[derive($derive:ident)])?
        $vis:vis struct $row:ident $(<$life:lifetime>)? {
            $(
                $(#[doc = $field_doc:literal])+
                $field:ident: $ty:ty $(=> $($modifier:ident($($argument:expr)?)).+)?,
            )+
            $(..$group:ident: $group_ty:ty,)*
        }
    ) => {
        $(#[doc = $doc])+
        $(#[derive($derive)])?
        $vis struct $row $(<$life>)? {
            $($(#[doc = $field_doc])+ pub $field: $ty,)+
            $(#[doc = "Columns that several tables share."] pub $group: $group_ty,)*
        }

        impl $(<$life>)? $crate::schema::Row for $row $(<$life>)? {
            fn write_fields(&self, out: &mut impl $crate::schema::Writer) {
                $({
                    let column = &const {
                        $crate::schema::Column::of::<$ty>(stringify!($field), "") $($(.$modifier($($argument)?))+)?
                    };
                    if column.revision().number() == 1 {
                        out.column(column, &self.$field);
                    }
                })+
                $($crate::schema::Row::write_fields(&self.$group, out);)*
            }

            fn fields(revision: $crate::schema::Revision) -> Vec<$crate::schema::Column> {
                let own = [$(
                    $crate::schema::Column::of::<$ty>(stringify!($field), concat!($($field_doc),+))
                        $($(.$modifier($($argument)?))+)?
                ),+];
                own.into_iter()
                    .filter(|column| column.revision() == revision)
                    $(.chain(<$group_ty as $crate::schema::Row>::fields(revision)))*
                    .collect()
            }

            fn write_added_fields(&self, revision: $crate::schema::Revision, out: &mut impl $crate::schema::Writer) {
                $({
                    let column = &const {
                        $crate::schema::Column::of::<$ty>(stringify!($field), "") $($(.$modifier($($argument)?))+)?
                    };
                    if column.revision().number() > 1 && column.revision() == revision {
                        out.column(column, &self.$field);
                    }
                })+
                $($crate::schema::Row::write_added_fields(&self.$group, revision, out);)*
            }
        }
    };
}

/// Declares a table: its marker type, name and [`Kind`](super::Kind), its key, and its row as in `columns!`.
///
/// A column that is added to a released table is an `Option` with `=> since(N)`, where N is a revision that is not
/// yet released.
macro_rules! table {
    (
        $(#[doc = $doc:literal])+
        pub table $table:ident($name:literal, $kind:ident);

        $(#[doc = $key_doc:literal])+
        key = |$subject:ident| $key:expr;

        pub struct $row:ident $(<$life:lifetime>)? { $($fields:tt)+ }
    ) => {
        $(#[doc = $doc])+
        pub struct $table;

        $crate::schema::columns! {
            $(#[doc = $doc])+
            pub struct $row $(<$life>)? { $($fields)+ }
        }

        impl $crate::schema::Declared for $table {
            const SCHEMA: $crate::schema::Schema = $crate::schema::Schema {
                name: $name,
                kind: $crate::schema::Kind::$kind,
                record: stringify!($table),
                doc: concat!($($doc),+),
                key_doc: concat!($($key_doc),+),
                fields: $crate::schema::Fields::Declared(<$row as $crate::schema::Row>::fields),
            };
        }

        impl $crate::schema::RowShape for $table {
            type Row<'a> = $row $(<$life>)?;

            fn write_key($subject: &Self::Row<'_>, out: &mut Vec<u8>) {
                $crate::schema::Text::write_text(&$key, out);
            }
        }
    };
}

pub(crate) use {columns, table};
