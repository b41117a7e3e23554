//! How much a server is asked for at a time.

use std::time::Duration;

use tokio::time::Instant;

/// A server's own limit unless its operator has changed it.
const MAX_PAGE: u32 = 200;
const FIRST_PAGE: u32 = 4;
/// The XDR that a page should have. On pubnet that is about eight ledgers; servers have timed out above ten.
const PAGE_BYTES: usize = 8 << 20;
/// How long what a server has refused is not tried again.
const MEMORY: Duration = Duration::from_secs(300);

/// How many ledgers to ask for at once.
pub struct PageSize {
    wanted: u32,
    /// The most that the server takes, and when it showed that.
    ceiling: Option<(u32, Instant)>,
}

impl Default for PageSize {
    fn default() -> Self {
        Self { wanted: FIRST_PAGE, ceiling: None }
    }
}

impl PageSize {
    pub fn get(&self) -> u32 {
        self.wanted.min(self.ceiling())
    }

    fn ceiling(&self) -> u32 {
        self.ceiling.filter(|(_, since)| since.elapsed() < MEMORY).map_or(MAX_PAGE, |(ceiling, _)| ceiling)
    }

    /// Takes note of a page that came.
    pub fn served(&mut self, ledgers: usize, bytes: usize) {
        let fitting = PAGE_BYTES / (bytes / ledgers.max(1)).max(1);
        let grown = (self.get() as usize).max(ledgers * 2);
        self.wanted = fitting.min(grown).clamp(1, MAX_PAGE as usize) as u32;
    }

    pub fn lower_to(&mut self, ceiling: u32) {
        self.ceiling = Some((ceiling.clamp(1, self.ceiling()), Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_grows_with_small_ledgers_and_keeps_below_what_was_refused() {
        let mut page = PageSize::default();
        let serve = |page: &mut PageSize, ledger_bytes: usize| {
            (0..10).for_each(|_| page.served(page.get() as usize, page.get() as usize * ledger_bytes));
            page.get()
        };
        assert_eq!(serve(&mut page, 1 << 10), MAX_PAGE);
        assert_eq!(serve(&mut page, 1 << 20), 8);
        assert_eq!(serve(&mut page, 40 << 20), 1);
        page.lower_to(20);
        page.lower_to(100);
        assert_eq!(serve(&mut page, 1 << 10), 20);
    }
}
