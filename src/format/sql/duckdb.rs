//! DuckDB's SQL, for a folder of `export_parquet`.

use super::literal;
use super::units::{DECIMALS, Dialect, View};
use crate::format::parquet::SNAPSHOT_KEY;
use crate::schema::{Form, Revision, Schema};
use crate::tables::TableId;

const HEAD: &str = "-- The tables of an export_parquet as DuckDB views. Made by `ledgertap schema duckdb`.\n";

const DIALECT: Dialect = Dialect {
    quote: '"',
    // DuckDB refuses a long number with an exponent, and multiplies decimals exactly.
    shifted: |digits, decimals| {
        let least = format!("0.{:0>1$}", 1, usize::from(DECIMALS));
        format!("TRY_CAST({digits} || repeat('0', {DECIMALS} - {decimals}) AS DECIMAL(38, 0)) * {least}")
    },
};

/// A view for each of `tables`, whose files are under the folder or URL `root`. One whose rows replace each other also
/// gets its state at any ledger, and at the last. A name that is not built in is a contract's table.
pub fn ddl(root: &str, tables: &[String]) -> String {
    let statements = tables.iter().map(|name| {
        let files = literal(&format!("{}/{name}/*-{name}.parquet", without_wildcards(root)));
        let scan = format!("read_parquet({files}, union_by_name = true, hive_partitioning = false");
        let keyed = TableId::named(name).map(TableId::schema).filter(|schema| schema.kind.is_compacted());
        let state = keyed.map(|schema| state(schema, &files, &scan)).unwrap_or_default();
        format!("\nCREATE OR REPLACE VIEW {} AS\nFROM {scan});\n{state}", identifier(name))
    });
    let built_in = Vec::from_iter(tables.iter().filter_map(|name| TableId::named(name)));
    let with_units = built_in.iter().filter(|_| built_in.contains(&TableId::TOKENS));
    let views = with_units.filter_map(|table| in_units(table.schema()));
    statements.chain(views).fold(HEAD.to_owned(), |ddl, statement| ddl + &statement)
}

/// It names only the amounts, since a folder of an earlier revision lacks other columns.
fn in_units(schema: &Schema) -> Option<String> {
    let columns = schema.columns(Form::Stream, Revision::LATEST);
    let view = View::of(&columns, &DIALECT)?;
    let amounts = Vec::from_iter(columns.iter().filter_map(|column| view.in_units(column.name))).join(", ");
    let rows = format!("{}{}", schema.name, if schema.kind.is_compacted() { "_current" } else { "" });
    let definition = view.definition(schema.name, &rows, vec![format!("r.* REPLACE ({amounts})")]);
    Some(format!("\nCREATE OR REPLACE VIEW {definition};\n"))
}

/// A snapshot has no row for what is gone, so the rows before the last one do not count. A ledger's rows are all in one
/// file, so their places there tell which of two came last. A ledger that no file has, from that snapshot up to the one
/// that is asked for, is an error.
fn state(schema: &Schema, files: &str, scan: &str) -> String {
    let name = schema.name;
    let key = Vec::from_iter(schema.key_columns().into_iter().map(identifier)).join(", ");
    let is_live = if schema.has_column("deleted") { " AND NOT deleted" } else { "" };
    let newest = u32::MAX;
    format!(
        "
CREATE OR REPLACE MACRO {name}_at(ledger) AS TABLE
WITH base AS (
  SELECT coalesce(max(first_ledger) FILTER (first_ledger <= ledger), 0) AS base_ledger
  FROM (SELECT split_part(parse_filename(file_name), '-', 1)::BIGINT AS first_ledger
        FROM parquet_kv_metadata({files}) WHERE key = '{SNAPSHOT_KEY}')
), files AS (
  SELECT split_part(parse_filename(file), '-', 1)::BIGINT AS first_ledger, split_part(parse_filename(file), '-', 2)::BIGINT AS last_ledger
  FROM glob({files})
), gaps AS (
  SELECT max(last_ledger) OVER (ORDER BY first_ledger) + 1 AS gap_start,
         coalesce(lead(first_ledger) OVER (ORDER BY first_ledger) - 1, nullif(ledger, {newest})) AS gap_end FROM files
  UNION ALL SELECT ledger, min(first_ledger) - 1 FROM files
), missing AS (
  SELECT string_agg(gap_start || ' to ' || gap_end, ', ' ORDER BY gap_start) AS ranges
  FROM gaps, base WHERE gap_start <= gap_end AND gap_start BETWEEN base_ledger AND ledger
)
SELECT * EXCLUDE (file_row_number)
FROM {scan}, file_row_number = true)
WHERE ledger_sequence BETWEEN (SELECT base_ledger FROM base)
  AND (SELECT if(ranges IS NULL, ledger, error('the files of {name} lack ledgers ' || ranges || ': export them')) FROM missing)
QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY ledger_sequence DESC, file_row_number DESC) = 1{is_live};

CREATE OR REPLACE VIEW {name}_current AS
FROM {name}_at({newest});
"
    )
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn without_wildcards(path: &str) -> String {
    path.chars().map(|letter| if "*?[".contains(letter) { format!("[{letter}]") } else { letter.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_whose_rows_replace_each_other_names_the_columns_of_its_key() {
        for table in TableId::BUILT_IN.iter().filter(|table| table.kind().is_compacted()) {
            assert!(!table.schema().key_columns().is_empty(), "{table}");
        }
        let of_trustlines = ["account_id", "asset_code", "asset_issuer", "liquidity_pool_id_strkey"];
        assert_eq!(TableId::TRUSTLINES.schema().key_columns(), of_trustlines);
    }
}
