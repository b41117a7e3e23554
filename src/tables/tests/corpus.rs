//! Real ledgers, for the tests that are given some.

use std::path::{Path, PathBuf};

use stellar_xdr::{LedgerCloseMeta, LedgerCloseMetaBatch, Limits, ReadXdr};

use super::parse;
use crate::ledger::{Network, STACK_BYTES};

/// Returns how much it has checked.
pub(crate) type Check = fn(&Network, &LedgerCloseMeta) -> usize;

fn children(folder: &Path) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    listing.map(|child| child.unwrap().path()).collect()
}

fn batches_under(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        return children(&path).into_iter().flat_map(batches_under).collect();
    }
    Vec::from_iter(path.extension().is_some_and(|end| end == "zst" || end == "zstd").then_some(path))
}

/// Runs a check on every ledger of the corpus's lakes whose names start with one of `prefixes`.
pub(crate) fn on_the_corpus(prefixes: &'static [&str], check: Check) -> usize {
    let corpus = PathBuf::from(std::env::var_os("E2E_CORPUS").expect("E2E_CORPUS names a folder of lakes"));
    let wanted =
        |case: &PathBuf| prefixes.iter().any(|prefix| case.file_name().unwrap().to_string_lossy().starts_with(prefix));
    let on_lake = move |lake: PathBuf| -> usize {
        let manifest = parse(&std::fs::read(lake.join(".config.json")).unwrap());
        let network = Network::new(manifest["networkPassphrase"].as_str().unwrap());
        let decode = |file| {
            let bytes = zstd::decode_all(std::fs::File::open(file).unwrap()).unwrap();
            LedgerCloseMetaBatch::from_xdr(bytes, Limits::none()).unwrap().ledger_close_metas.into_vec()
        };
        batches_under(lake).into_iter().flat_map(decode).map(|meta| check(&network, &meta)).sum()
    };
    let run = move || children(&corpus).into_iter().filter(wanted).map(|case| on_lake(case.join("lake"))).sum();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap()
}
