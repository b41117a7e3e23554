//! `contract`: from an address to a file for `--decode`.

mod text;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use sha2::{Digest, Sha256};
use stellar_xdr as xdr;

use super::archive::ArchiveArgs;
use super::source::SourceArgs;
use super::{decode, print_line, values};
use crate::contracts::draft::Drafts;
use crate::contracts::{ASSET, Spec, names, wasm};
use crate::error::{Fault, fault};
use crate::ledger::{Asset, Network};
use crate::ops::contract::{Code, Search};
use crate::shutdown::Shutdown;
use crate::source::Source;
use crate::source::archive::default_roots;
use crate::watch::Subject;

/// How many letters of an address name its tables, unless the user has a name.
const NAME_LETTERS: usize = 6;

#[derive(Args)]
pub struct ContractArgs {
    /// The contract's address, or an asset as native or CODE:ISSUER
    #[arg(value_name = "CONTRACT")]
    contract: String,

    /// What its tables' names start with [default: the first six letters of its address]
    #[arg(long, value_parser = name, value_name = "NAME")]
    name: Option<String>,

    /// The file to write. The contract's Wasm is saved beside it [default: NAME.toml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The contract's Wasm, in place of the one that an RPC source or an archive has
    #[arg(long, value_name = "FILE")]
    wasm: Option<PathBuf>,

    /// How many of the newest ledgers to look through for its events and calls
    #[arg(long, default_value = "720", value_parser = values::number, value_name = "N")]
    ledgers: u32,

    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    archive: ArchiveArgs,
}

fn name(text: &str) -> Result<String, String> {
    let most = names::MAX_GROUP_CHARS;
    names::group(text).ok_or_else(|| format!("expected up to {most} letters, digits and underscores, a letter first"))
}

impl ContractArgs {
    pub fn run(&self, shutdown: &Shutdown) -> Result<()> {
        let subject: Subject = self.contract.trim().parse().map_err(|error| Fault::usage(format!("{error:#}")))?;
        if !matches!(subject, Subject::Contract(_) | Subject::Asset(_)) {
            fault!(Usage, "{subject} is not a contract, whose address starts with C");
        }
        let given = self.wasm.as_deref().map(read_wasm).transpose()?;
        // An archive that the user names may be of another network than the default lake.
        let has_source = self.source.is_given() || !self.archive.is_given() && self.ledgers > 0;
        let source = has_source.then(|| self.source.open_source(false, shutdown)).transpose()?;
        let network = source.as_ref().map(|source| source.network().clone()).or(self.source.named_network());
        let id = match &subject {
            Subject::Contract(id) => *id,
            Subject::Asset(asset) => Asset::from(asset).contract_id(&network.clone().unwrap_or_else(Network::pubnet)),
            _ => unreachable!("it was refused above"),
        };
        let address = xdr::ContractId(id.into());
        let name = self.name.clone().unwrap_or_else(|| address.to_string()[..NAME_LETTERS].to_ascii_lowercase());
        let path = self.output.clone().unwrap_or_else(|| format!("{name}.toml").into());
        // A shell that redirects to the same file has made it already.
        if std::fs::metadata(&path).is_ok_and(|file| file.len() > 0) {
            fault!(Usage, "{} exists, and may have your changes", path.display(); "remove it, or give another --output");
        }

        let mut search = Search::new(address.clone());
        if matches!(subject, Subject::Asset(_)) {
            search.know_as_asset();
        }
        self.search(&mut search, source, network, given.is_some(), shutdown)?;
        let module = checked_module(&search, given)?;
        let section = module.as_deref().map(wasm::spec_section).transpose()?;
        let spec = match &section {
            None => ASSET.clone(),
            Some(section) => Spec::read(section.as_deref().unwrap_or_default())?,
        };
        let hash = module.as_ref().map(|module| xdr::Hash(Sha256::digest(module).into()));
        let spec_name = match (&module, &hash, section) {
            (Some(module), Some(hash), Some(Some(_))) => Some(save_wasm(&path, &name, hash, module)?),
            (None, ..) => Some("asset".to_owned()),
            _ => None,
        };

        let mut drafts = Drafts::new(&spec);
        search.events.iter().for_each(|event| drafts.see(event));
        let found = text::Found { name: &name, address: &address, hash, spec: &spec, spec_name, search: &search };
        let file = found.file(drafts);
        std::fs::write(&path, &file).with_context(|| format!("cannot write {}", path.display()))?;
        let is_terminal = std::io::stdout().is_terminal();
        print_line(if is_terminal { found.interface() } else { file }.trim_end())?;
        report(&path);
        Ok(())
    }

    /// Tries what is quick first. An archive is a large download, so with `--wasm` only one that the user named is read.
    fn search(
        &self,
        search: &mut Search,
        source: Option<Arc<dyn Source>>,
        network: Option<Network>,
        has_wasm: bool,
        shutdown: &Shutdown,
    ) -> Result<()> {
        if let Some(source) = source.as_deref() {
            search.ask(source, shutdown)?;
            if self.ledgers > 0 {
                search.look_through(source, self.ledgers, self.source.prefetch(), shutdown)?;
            }
        }
        let is_done =
            if has_wasm { search.code().is_some() || !self.archive.is_given() } else { search.next_key().is_none() };
        if is_done {
            return Ok(());
        }
        if !self.archive.is_given() {
            if network.as_ref().is_some_and(|network| default_roots(network).is_empty()) {
                fault!(
                    Usage,
                    "the source does not have the contract's code";
                    "check the address, and give --source rpc+https://…, --archive ROOT or --wasm FILE"
                );
            }
            tracing::info!("reading the network's state from its archive; --source rpc+https://… is much quicker");
        }
        let cache = tempfile::Builder::new().prefix("ledgertap-buckets-").tempdir_in(".");
        let cache = cache.context("cannot make a folder here for the archive's buckets")?;
        let archive = self.archive.history(network.as_ref(), &self.source.access(), cache.path())?;
        search.scan(&archive, source.as_deref(), network, shutdown)
    }
}

fn read_wasm(path: &Path) -> Result<Vec<u8>> {
    let module = decode::read_spec_file(path).and_then(|module| wasm::spec_section(&module).map(|_| module));
    module.map_err(|error| Fault::usage(format!("--wasm {}: {error:#}", path.display())).into())
}

/// The Wasm that the contract runs, unless it is an asset's.
fn checked_module(search: &Search, given: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
    let Some(given) = given else { return Ok(search.wasm()?.map(<[u8]>::to_vec)) };
    let hash = xdr::Hash(Sha256::digest(&given).into());
    match search.code() {
        Some(Code::Asset) => fault!(Usage, "this is an asset's contract, which has no Wasm"; "leave out --wasm"),
        Some(Code::Wasm(runs)) if runs != hash => {
            fault!(Usage, "the contract runs the Wasm {runs}, and --wasm is {hash}"; "give that one, or leave out --wasm")
        }
        Some(Code::Wasm(_)) => {}
        None => {
            tracing::warn!("the contract was not found, so nothing shows that it runs --wasm; RPC or --archive would")
        }
    }
    Ok(Some(given))
}

/// Returns the name that it has beside `file`. With a part of its hash in that name, it replaces no other Wasm.
fn save_wasm(file: &Path, name: &str, hash: &xdr::Hash, module: &[u8]) -> Result<String> {
    let name = format!("{name}-{}.wasm", const_hex::encode(&hash.0[..4]));
    let path = file.with_file_name(&name);
    std::fs::write(&path, module).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(name)
}

fn report(path: &Path) {
    let file = super::stream::quoted(path);
    match decode::read(path) {
        Ok(decoder) if !decoder.tables().is_empty() => {
            let tables = crate::tables::TableId::list(decoder.tables());
            tracing::info!("wrote {file}, with the tables {tables}. Add --decode {file} to stream, schema or show");
        }
        Ok(_) => tracing::warn!("wrote {file}, which has no table yet: list functions in it, or try more --ledgers"),
        Err(error) => tracing::warn!("wrote {file}, which --decode does not take yet: {error:#}"),
    }
}
