//! The few kinds of failure that change what happens next, and the one function that says what does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, io};

/// A failure that the engine or the exit status tells apart. It may stand anywhere in an error's chain.
#[derive(Debug)]
pub struct Fault {
    pub cause: Cause,
    /// What failed, where and why.
    pub message: String,
    /// What the operator can do about it.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The command line or the settings are wrong.
    Usage,
    /// A newer instance has taken the pipeline over.
    Fenced,
    /// The checkpoint does not fit this source, these topics or these settings.
    Mismatch,
    /// A server did not answer as it should. The same work may succeed later.
    Down(Service),
    /// A server refused the credentials.
    Denied(Service),
    /// The source does not have a ledger yet.
    NotYet,
    /// The source no longer has a ledger, or never had it.
    Gone,
    /// The source's copy of a ledger cannot be read, or is not what its header commits to.
    Damaged,
    /// The run was told to stop, by a signal or by a closed pipe, while it waited for something.
    Stopped,
}

/// A server that ledgertap depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// A lake, an RPC server or a history archive.
    Source,
    Kafka,
    Registry,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Running,
}

/// What follows from an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Try this service again after a pause.
    Retry(Service),
    /// End the process with this status.
    Stop(u8),
}

impl Policy {
    pub fn of(error: &anyhow::Error, phase: Phase) -> Self {
        match Cause::of(error) {
            Some(Cause::Down(service)) => Self::Retry(service),
            // Credentials that have worked are being rotated. Those that never have are wrong.
            Some(Cause::Denied(service)) if phase == Phase::Running => Self::Retry(service),
            Some(Cause::Stopped) => Self::Stop(0),
            Some(Cause::Denied(_) | Cause::NotYet | Cause::Gone | Cause::Damaged) | None => Self::Stop(1),
            Some(Cause::Usage) => Self::Stop(2),
            Some(Cause::Fenced) => Self::Stop(3),
            Some(Cause::Mismatch) => Self::Stop(4),
        }
    }
}

/// The status that a process ends with if it gives up after `error`.
pub fn exit_status(error: &anyhow::Error) -> u8 {
    match Policy::of(error, Phase::Starting) {
        Policy::Retry(_) => 1,
        Policy::Stop(status) => status,
    }
}

impl Cause {
    /// The cause of the outermost [`Fault`] in `error`.
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref::<Fault>().map(|fault| fault.cause)
    }
}

impl Fault {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Cause::Usage, message)
    }

    pub fn stopped() -> Self {
        Self::new(Cause::Stopped, "stopped")
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, ": {hint}"))
    }
}

impl std::error::Error for Fault {}

/// Returns early with a [`Fault`]: `fault!(Mismatch, "what {failed}"; "what to {try}")`. The hint may be left out.
macro_rules! fault {
    ($cause:ident $(($service:ident))?, $($message:expr),+ $(,)? $(; $($hint:expr),+ $(,)?)?) => {
        return Err($crate::error::Fault::new(
            $crate::error::Cause::$cause $(($crate::error::Service::$service))?,
            format!($($message),+),
        )
        $(.with_hint(format!($($hint),+)))?
        .into())
    };
}

pub(crate) use fault;

/// The error for a failed write to standard output. A reader that has had enough is no failure.
pub fn stdout_error(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Fault::stopped().into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    }
}

/// Turns a thread's panic into an error, for whoever waits for its work.
pub fn guarded<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| anyhow::bail!("a bug stopped a worker; please report it"))
}

/// Turns the error for a file or folder that is not there into `None`.
pub fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_outage_and_a_denial_after_the_start_are_retried() {
        let policy = |cause, phase| Policy::of(&anyhow::Error::new(Fault::new(cause, "")).context("outer"), phase);
        assert_eq!(policy(Cause::Down(Service::Kafka), Phase::Starting), Policy::Retry(Service::Kafka));
        assert_eq!(policy(Cause::Denied(Service::Source), Phase::Starting), Policy::Stop(1));
        assert_eq!(policy(Cause::Denied(Service::Source), Phase::Running), Policy::Retry(Service::Source));
        assert_eq!(policy(Cause::Damaged, Phase::Running), Policy::Stop(1));
        assert_eq!(policy(Cause::Fenced, Phase::Running), Policy::Stop(3));
        assert_eq!(Policy::of(&anyhow::anyhow!("a full disk"), Phase::Running), Policy::Stop(1));
    }
}
