//! Reading the embedded store, from the command line and over HTTP.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{self, Path, Query};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::error::{Cause, fault};
use crate::state::{State, row_key};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1_000;

fn require_table(store: &State, table: &str) -> Result<()> {
    let tables = store.checkpoint()?.map(|checkpoint| checkpoint.tables).unwrap_or_default();
    if !tables.contains_key(table) {
        fault!(Usage, "the store has no table {table}; it has: {}", tables.into_keys().collect::<Vec<_>>().join(", "));
    }
    Ok(())
}

/// An entry's latest row, as JSON.
pub fn get_row(store: &State, table: &str, key: &str) -> Result<Option<bytes::Bytes>> {
    require_table(store, table)?;
    store.get(&row_key(table, key.as_bytes()))
}

fn holds_changes_only(store: &State) -> Result<bool> {
    Ok(store.checkpoint()?.is_some_and(|checkpoint| checkpoint.holds_changes_only()))
}

/// What to say of a key that the store lacks.
pub fn no_entry(store: &State, table: &str, key: &str) -> Result<String> {
    let doubt =
        if holds_changes_only(store)? { "; the store holds changes only, until a snapshot fills it" } else { "" };
    Ok(format!("{table} has no entry {key}{doubt}"))
}

/// Calls `visit` with the key and the row of up to `limit` entries, in the order of their keys.
pub fn scan(
    store: &State,
    table: &str,
    prefix: &str,
    after: Option<&str>,
    limit: usize,
    mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>,
) -> Result<()> {
    require_table(store, table)?;
    let prefix = row_key(table, prefix.as_bytes());
    let after = after.map(|key| row_key(table, key.as_bytes()));
    let table_bytes = row_key(table, b"").len();
    store
        .scan(&prefix, after.as_deref())
        .take(limit)
        .try_for_each(|entry| entry.and_then(|(key, row)| visit(&key[table_bytes..], &row)))
}

/// `/kv/`, `/kv/<table>?prefix=&after=&limit=` and `/kv/<table>/<key>`.
pub fn routes(store: Arc<State>) -> Router {
    Router::new()
        .route("/kv", get(index))
        .route("/kv/", get(index))
        .route("/kv/{table}", get(page))
        .route("/kv/{table}/", get(page))
        .route("/kv/{table}/{*key}", get(row))
        .with_state(store)
}

type Failure = (StatusCode, String);

/// Reads off the async threads, which the lake's downloads share.
async fn answer(read: impl FnOnce() -> Result<Result<Vec<u8>, Failure>> + Send + 'static) -> Response {
    let outcome = tokio::task::spawn_blocking(read).await.map_err(anyhow::Error::from).flatten();
    let outcome = outcome.unwrap_or_else(|error| match Cause::of(&error) {
        Some(Cause::Usage) => Err((StatusCode::NOT_FOUND, error.to_string())),
        _ => Err((StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))),
    });
    let (status, body) = match outcome {
        Ok(body) => (StatusCode::OK, body),
        Err((status, message)) => (status, json!({ "error": message }).to_string().into_bytes()),
    };
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}

async fn index(extract::State(store): extract::State<Arc<State>>) -> Response {
    answer(move || {
        let Some(checkpoint) = store.checkpoint()? else {
            return Ok(Err((StatusCode::SERVICE_UNAVAILABLE, "the stream is still starting".to_owned())));
        };
        let ledger = checkpoint.ledger.map(|last| last.sequence);
        let tables = Vec::from_iter(checkpoint.tables.keys());
        let index = json!({"start_ledger": checkpoint.start_ledger, "ledger": ledger, "tables": tables, "changes_only": checkpoint.holds_changes_only()});
        Ok(Ok(serde_json::to_vec(&index)?))
    })
    .await
}

async fn row(
    extract::State(store): extract::State<Arc<State>>,
    Path((table, key)): Path<(String, String)>,
) -> Response {
    answer(move || match get_row(&store, &table, &key)? {
        Some(row) => Ok(Ok(row.to_vec())),
        None => Ok(Err((StatusCode::NOT_FOUND, no_entry(&store, &table, &key)?))),
    })
    .await
}

#[derive(Deserialize)]
struct PageQuery {
    #[serde(default)]
    prefix: String,
    after: Option<String>,
    limit: Option<usize>,
}

#[derive(Default, Serialize)]
struct Page {
    rows: Vec<Box<RawValue>>,
    /// What to give as `after` for the next page; null on the last.
    next: Option<String>,
    changes_only: bool,
}

async fn page(
    extract::State(store): extract::State<Arc<State>>,
    Path(table): Path<String>,
    Query(query): Query<PageQuery>,
) -> Response {
    answer(move || {
        let limit = query.limit.unwrap_or(DEFAULT_PAGE).min(MAX_PAGE);
        if limit == 0 {
            return Ok(Err((StatusCode::BAD_REQUEST, "limit must be above 0".to_owned())));
        }
        let mut page = Page { changes_only: holds_changes_only(&store)?, ..Page::default() };
        let mut last_key = None;
        scan(&store, &table, &query.prefix, query.after.as_deref(), limit + 1, |key, row| {
            if page.rows.len() == limit {
                page.next = last_key.take();
            } else {
                page.rows.push(serde_json::from_slice(row)?);
                last_key = Some(String::from_utf8_lossy(key).into_owned());
            }
            Ok(())
        })?;
        Ok(Ok(serde_json::to_vec(&page)?))
    })
    .await
}
