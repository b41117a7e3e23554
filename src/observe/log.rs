//! Logs, on standard error.

use std::cell::Cell;
use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::Once;

use serde_json::{Map, Value};
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::prelude::*;

pub use super::stderr::flush;
use super::{secrets, stderr, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Sends this crate's events up to `level` to standard error. Libraries are heard only at `trace`: what they report
/// reaches the log through our own errors.
pub fn init(format: LogFormat, level: LevelFilter) {
    let libraries = if level == LevelFilter::TRACE { LevelFilter::DEBUG } else { LevelFilter::OFF };
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level).with_default(libraries);
    let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(move || Stderr(format));
    let layer = match format {
        LogFormat::Text => {
            let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
            layer.with_ansi(has_colour).fmt_fields(debug_fn(write_field).delimited(" ")).boxed()
        }
        LogFormat::Json => layer.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
    };
    // The filter is global: a per-layer one drops the event that follows a library's `log_enabled!`.
    // This fails only if a program that embeds the commands has its own subscriber, which then gets the events.
    let _ = tracing_subscriber::registry().with(layer).with(filter).try_init();
}

/// Fields are escaped one by one, because the line around them has colours of its own.
fn write_field(out: &mut Writer, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(out, "{field}=")?;
    }
    out.write_str(&harmless(&format!("{value:?}")))
}

/// `line` without secrets, and as one line that a terminal only shows.
pub fn harmless(line: &str) -> String {
    text::printable(&secrets::scrub(line)).into_owned()
}

/// Masks field by field. In the whole line, escapes would hide a secret, and masking a number would break the JSON.
fn harmless_json(event: &[u8]) -> serde_json::Result<String> {
    let mut fields: Map<String, Value> = serde_json::from_slice(event)?;
    for value in fields.values_mut() {
        if let Value::String(text) = value {
            *text = secrets::scrub(text);
        }
    }
    Ok(text::printable_json(&serde_json::to_string(&fields)?).into_owned() + "\n")
}

/// Writes `line` to standard error, made [`harmless`], whatever the log's level and format.
pub fn print(line: &str) {
    stderr::write(harmless(line.trim_end()) + "\n");
}

/// Calls [`flush`] when it is dropped, by a panic too.
pub struct FlushOnDrop;

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        flush();
    }
}

/// Takes one whole event with each write.
struct Stderr(LogFormat);

impl Write for Stderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        stderr::write(match self.0 {
            LogFormat::Text => String::from_utf8_lossy(event).into_owned(),
            LogFormat::Json => harmless_json(event)?,
        });
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `work`, which catches its own panics, without their message and backtrace on standard error.
pub fn without_panic_message<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                usual(panic);
            }
        }));
    });
    QUIET.set(true);
    let result = work();
    QUIET.set(false);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_json_line_loses_its_secrets_and_stays_json() {
        let password = r#"ech"id\na"#;
        [password, "918273645"].into_iter().for_each(secrets::register);
        let event = serde_json::json!({ "message": format!("{password} or {password:?}"), "ledger": 918_273_645 });

        let line = harmless_json(event.to_string().as_bytes()).unwrap();

        assert_eq!(line, concat!(r#"{"message":"*** or \"***\"","ledger":918273645}"#, "\n"));
    }
}
