//! A figure over several rounds.

use std::fmt;
use std::time::Duration;

/// It prints as the median, with the least and the most if they differ.
pub struct Spread(Vec<f64>);

impl Spread {
    pub fn of<T>(rounds: impl IntoIterator<Item = T>, figure: impl FnMut(T) -> f64) -> Self {
        let mut figures = Vec::from_iter(rounds.into_iter().map(figure));
        figures.sort_by(f64::total_cmp);
        Self(figures)
    }

    /// One case's figure over another's, round by round.
    pub fn ratio<T>(case: &[T], base: &[T], figure: impl Fn(&T) -> f64) -> Self {
        Self::of(case.iter().zip(base), |(case, base)| figure(case) / figure(base))
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        self.0.get((self.0.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits = f.precision().unwrap_or(0);
        let [least, median, most] = [0, 50, 100].map(|percent| self.percentile(percent));
        write!(f, "{median:.digits$}")?;
        if least < most { write!(f, " ({least:.digits$} to {most:.digits$})") } else { Ok(()) }
    }
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
