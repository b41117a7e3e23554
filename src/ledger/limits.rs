//! How new, deep and large a ledger may be.

/// The newest protocol whose ledgers this release understands.
pub const MAX_PROTOCOL: u32 = 30;
/// How deep XDR may nest. Validators stop at 1,000 levels, and the meta wraps what they accept in a few more.
pub const MAX_DEPTH: u32 = 4_000;
/// The stack that a thread needs to decode, show and drop a value of [`MAX_DEPTH`].
pub const STACK_BYTES: usize = 64 << 20;
/// The most XDR that one ledger may have.
pub const MAX_LEDGER_BYTES: usize = 256 << 20;
/// The most memory that one ledger may take once it is decoded. Small values take many times their XDR.
pub const MAX_DECODED_BYTES: usize = 256 << 20;

/// Runs `work` on a thread that has the stack for the deepest XDR.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
