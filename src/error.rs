//! The few kinds of failure that change what happens next. Any other error ends the run with status 1.

/// A failure that the pipeline or the exit status tells apart. It may stand anywhere in an error's chain.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The command line or the settings are wrong.
    #[error("{0}")]
    Usage(String),
    /// A newer instance has taken the pipeline over.
    #[error("{0}")]
    Fenced(String),
    /// The checkpoint does not fit this source, these topics or these settings.
    #[error("{0}")]
    Mismatch(String),
    /// A server did not answer as it should. The same work may succeed later.
    #[error("{1}")]
    Unavailable(Service, String),
    /// The run was told to stop, by a signal or by a closed pipe, while it waited for something.
    #[error("stopped")]
    Stopped,
}

/// A server that ledgertap depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Lake,
    Kafka,
    Registry,
}

impl Fault {
    pub fn of(error: &anyhow::Error) -> Option<&Self> {
        error.downcast_ref()
    }

    /// The status that a process ends with after `error`.
    pub fn exit_status(error: &anyhow::Error) -> u8 {
        match Self::of(error) {
            Some(Self::Stopped) => 0,
            Some(Self::Unavailable(..)) | None => 1,
            Some(Self::Usage(_)) => 2,
            Some(Self::Fenced(_)) => 3,
            Some(Self::Mismatch(_)) => 4,
        }
    }
}

/// Returns early with a [`Fault`] of the named kind and a formatted message.
macro_rules! fault {
    (Unavailable($service:ident), $($message:tt)+) => {
        return Err($crate::error::Fault::Unavailable($crate::error::Service::$service, format!($($message)+)).into())
    };
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::error::Fault::$kind(format!($($message)+)).into())
    };
}

pub(crate) use fault;

/// The error for a failed write to standard output. A reader that has had enough is no failure.
pub fn stdout_error(error: std::io::Error) -> anyhow::Error {
    match error.kind() {
        std::io::ErrorKind::BrokenPipe => Fault::Stopped.into(),
        _ => anyhow::Error::new(error).context("cannot write to standard output"),
    }
}
