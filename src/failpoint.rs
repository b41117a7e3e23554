//! Named points at which a test can hold a debug build, to kill it or break its broker just there.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;

use crate::error::fault;

/// `E2E_PAUSE_AT=NAME:N`. A release build ignores it.
static SETTING: LazyLock<Option<(String, u32)>> = LazyLock::new(|| {
    let setting = std::env::var("E2E_PAUSE_AT").ok().filter(|_| cfg!(debug_assertions))?;
    let (name, pass) = setting.split_once(':')?;
    Some((name.to_owned(), pass.parse().ok()?))
});
static PASSES: AtomicU32 = AtomicU32::new(0);

pub(crate) fn is_set(name: &str) -> bool {
    SETTING.as_ref().is_some_and(|(point, _)| point == name)
}

/// The N-th time that the named point is reached, says so on standard error and waits for a line on standard input.
/// If that is `fail`, the point fails as a lost connection would.
pub(crate) fn failpoint(name: &str) -> Result<()> {
    if is_set(name) && SETTING.as_ref().is_some_and(|(_, pass)| *pass == PASSES.fetch_add(1, Ordering::Relaxed) + 1) {
        crate::observe::log::print(&format!("paused at {name}"));
        if std::io::stdin().lines().next().transpose()?.as_deref() == Some("fail") {
            fault!(Down(Kafka), "a failure was injected at {name}");
        }
    }
    Ok(())
}
