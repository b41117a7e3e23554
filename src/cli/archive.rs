//! The flags that name history archives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use super::source::SourceArgs;
use crate::error::fault;
use crate::ledger::Network;
use crate::objects::{Access, Location};
use crate::source::archive::{Archive, HistoryArchive, default_roots};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Archive")]
pub struct ArchiveArgs {
    /// A history archive's root: a folder, or any URL that --source takes. Repeat it for others to fall back on [default: SDF's archives of the network]
    #[arg(long, value_name = "ROOT")]
    archive: Vec<String>,

    /// Where an archive's buckets are downloaded to, until the snapshot is done [default: a folder in the state folder]
    #[arg(long, value_name = "DIR")]
    archive_cache: Option<PathBuf>,
}

impl ArchiveArgs {
    /// Whether the user named an archive, rather than leaving it to the default.
    pub fn is_given(&self) -> bool {
        !self.archive.is_empty()
    }

    /// Whether a run has an archive without asking for a snapshot. One on this machine asks no public host unbidden.
    pub fn is_at_hand(&self, network: &Network, source: &SourceArgs) -> Result<bool> {
        Ok(self.is_given() || !(default_roots(network).is_empty() || source.is_local()?))
    }

    pub fn set_root(&mut self, folder: &Path) {
        self.archive = vec![folder.display().to_string()];
    }

    /// Connects to nothing yet.
    pub fn open(&self, network: &Network, access: &Access, default_cache: &Path) -> Result<Arc<dyn Archive>> {
        Ok(Arc::new(self.history(Some(network), access, default_cache)?))
    }

    /// Without a `network`, an archive of any is taken, and the default is pubnet's.
    pub fn history(&self, network: Option<&Network>, access: &Access, default_cache: &Path) -> Result<HistoryArchive> {
        let roots = self.roots(network.unwrap_or(&Network::pubnet()))?;
        Ok(HistoryArchive::new(roots, network, access, self.archive_cache.as_deref().unwrap_or(default_cache)))
    }

    fn roots(&self, network: &Network) -> Result<Vec<Location>> {
        let roots = if self.is_given() { self.archive.clone() } else { default_roots(network) };
        if roots.is_empty() {
            fault!(Usage, "no history archive of the network {} is known", network.name(); "name one with --archive");
        }
        roots.iter().map(|root| Location::parse(root)).collect()
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        source: SourceArgs,
        #[command(flatten)]
        archive: ArchiveArgs,
    }

    #[test]
    fn the_public_archives_are_at_hand_only_for_a_run_that_reads_from_another_machine() {
        let is_at_hand = |flags: &str, network: Network| {
            let Flags { source, archive } = Flags::parse_from(format!("x {flags}").split_whitespace());
            archive.is_at_hand(&network, &source).unwrap()
        };
        for local in ["lake", "file:///lake", "http://127.0.0.2:1/", "http://LOCALHOST/a", "rpc+http://[::1]:8000"] {
            assert!(!is_at_hand(&format!("--source {local} --fallback other"), Network::pubnet()), "{local}");
            assert!(is_at_hand(&format!("--source {local} --archive mine"), Network::new("mine")));
        }
        for remote in ["", "--source https://localhost.example", "--source lake --fallback rpc+https://rpc.example"] {
            assert!(is_at_hand(remote, Network::testnet()), "{remote}");
            assert!(!is_at_hand(remote, Network::new("mine")));
        }
    }

    #[test]
    fn only_sdfs_networks_have_default_archives() {
        let roots = |network| ArchiveArgs::default().roots(&network);
        let pubnet = roots(Network::pubnet()).unwrap();
        assert_eq!(pubnet.len(), 3);
        assert_eq!(pubnet[0].to_string(), "https://history.stellar.org/prd/core-live/core_live_001");
        let testnet = roots(Network::testnet()).unwrap();
        assert_eq!(testnet[2].to_string(), "https://history.stellar.org/prd/core-testnet/core_testnet_003");
        assert_eq!(crate::error::exit_status(&roots(Network::new("mine")).unwrap_err()), 2);
    }
}
