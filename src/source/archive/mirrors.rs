//! The archives that the user named. They publish the same files, so any of them may serve any file.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow};
use tokio::time::Instant;

use crate::error::{Cause, Fault, Service};
use crate::objects::{Access, Location, Objects, Tries};
use crate::observe::metrics::{ErrorKind, METRICS};
use crate::shutdown::Shutdown;

pub struct Mirrors {
    mirrors: Vec<Mirror>,
    access: Access,
    /// The one to ask first: that which last served when another did not answer.
    preferred: AtomicUsize,
}

struct Mirror {
    location: Location,
    objects: OnceLock<Objects>,
}

/// The error for an object that an archive lacks.
pub fn missing(objects: &Objects, key: &str) -> anyhow::Error {
    Fault::new(Cause::Gone, format!("{} is missing{}", objects.describe(key), objects.forbidden_hint())).into()
}

fn is_down(error: &anyhow::Error) -> bool {
    matches!(Cause::of(error), Some(Cause::Down(_)))
}

impl Mirrors {
    pub fn new(locations: Vec<Location>, access: &Access) -> Self {
        let mirrors = locations.into_iter().map(|location| Mirror { location, objects: OnceLock::new() }).collect();
        Self { mirrors, access: access.clone(), preferred: AtomicUsize::new(0) }
    }

    fn open<'a>(&self, mirror: &'a Mirror) -> Result<&'a Objects> {
        if let Some(objects) = mirror.objects.get() {
            return Ok(objects);
        }
        if matches!(&mirror.location, Location::Folder(path) if !path.is_dir()) {
            return Err(Fault::new(Cause::Gone, format!("the archive {} is not a folder", mirror.location)).into());
        }
        // Another mirror is a better answer to a failure than another try.
        let mut access = self.access.clone();
        access.retry_limit = 0;
        let objects = Objects::open(mirror.location.clone(), &access)?;
        Ok(mirror.objects.get_or_init(|| objects))
    }

    /// What the first mirror gives for which `attempt` succeeds.
    pub fn first<T>(&self, shutdown: &Shutdown, mut attempt: impl FnMut(&Objects) -> Result<T>) -> Result<T> {
        let found = self.ask(shutdown, |objects| Ok((Some(attempt(objects)?), true)))?;
        found.ok_or_else(|| anyhow!("no archive was given"))
    }

    /// Asks the mirrors in turn until one says that its answer is final, and returns the last answer that there was.
    ///
    /// A failure counts only if no mirror has an answer. If one of them was down, all are then asked again after a
    /// pause. An error without a [`Cause`] is this machine's own, and ends the asking.
    pub fn ask<T>(
        &self,
        shutdown: &Shutdown,
        mut attempt: impl FnMut(&Objects) -> Result<(Option<T>, bool)>,
    ) -> Result<Option<T>> {
        let mut tries = Tries::new(&self.access);
        loop {
            let began = Instant::now();
            let mut answer = None;
            let mut answered = false;
            let mut failures = Vec::new();
            let preferred = self.preferred.load(Ordering::Relaxed);
            for index in (preferred..self.mirrors.len()).chain(0..preferred) {
                match self.open(&self.mirrors[index]).and_then(&mut attempt) {
                    Ok((found, is_final)) => {
                        if found.is_some() && answer.is_none() && failures.iter().any(is_down) {
                            self.preferred.store(index, Ordering::Relaxed);
                        }
                        answered = true;
                        answer = found.or(answer);
                        if is_final {
                            break;
                        }
                    }
                    Err(error) if matches!(Cause::of(&error), None | Some(Cause::Stopped | Cause::Usage)) => {
                        return Err(error);
                    }
                    Err(error) => failures.push(error),
                }
            }
            let outages = failures.iter().filter(|failure| is_down(failure)).count();
            (0..outages).for_each(|_| METRICS.count_error(ErrorKind::Down(Service::Source)));
            if answer.is_some() || failures.is_empty() || (answered && outages == 0) {
                failures.iter().for_each(|failure| tracing::warn!("{failure:#}; another archive is used"));
                return Ok(answer);
            }
            let failure = combine(failures);
            if outages == 0 {
                return Err(failure);
            }
            let busy =
                Vec::from_iter(self.mirrors.iter().map(|it| it.location.throttle(&self.access).busy_since(began)));
            let Some(pause) = tries.pause(&busy) else {
                return Err(
                    failure.context(format!("no archive has answered in {} tries (--retry-limit)", tries.count()))
                );
            };
            tracing::warn!("{failure:#}; trying again in {:.1} s", pause.as_secs_f64());
            shutdown.sleep(pause)?;
        }
    }

    /// The mirrors that can be opened, in the order in which they are asked.
    pub fn in_order(&self) -> impl Iterator<Item = &Objects> {
        let (later, first) = self.mirrors.split_at(self.preferred.load(Ordering::Relaxed));
        first.iter().chain(later).filter_map(|mirror| self.open(mirror).ok())
    }
}

/// One error that tells of each mirror's. Its cause is the one that gives most hope, or else says most.
fn combine(mut failures: Vec<anyhow::Error>) -> anyhow::Error {
    if failures.len() == 1 {
        return failures.remove(0);
    }
    let cause = failures.iter().filter_map(Cause::of).min_by_key(|cause| match cause {
        Cause::Down(_) => 0,
        Cause::Gone => 2,
        _ => 1,
    });
    let each: Vec<_> = failures.iter().map(|failure| format!("{failure:#}")).collect();
    Fault::new(cause.unwrap_or(Cause::Gone), format!("every archive failed: {}", each.join("; "))).into()
}
