//! `export_ledger_entry_changes`, which has a switch for each table.

use anyhow::Result;
use clap::Args;

use super::{ExportArgs, file_tables};
use crate::observe::log::LogFormat;
use crate::schema::Kind;
use crate::shutdown::Shutdown;
use crate::tables::TableId;

#[derive(Args)]
pub struct EntryChangesArgs {
    #[command(flatten)]
    export: ExportArgs,
    #[command(flatten)]
    only: EntryTables,
}

#[derive(Args)]
#[command(next_help_heading = "Tables (all, if none is chosen)")]
struct EntryTables {
    /// Write accounts and signers
    #[arg(short = 'a', long)]
    export_accounts: bool,
    /// Write trustlines
    #[arg(short = 't', long)]
    export_trustlines: bool,
    /// Write offers
    #[arg(short = 'f', long)]
    export_offers: bool,
    /// Write liquidity_pools
    #[arg(short = 'p', long)]
    export_pools: bool,
    /// Write claimable_balances
    #[arg(short = 'l', long)]
    export_balances: bool,
    /// Write contract_code
    #[arg(long)]
    export_contract_code: bool,
    /// Write contract_data
    #[arg(long)]
    export_contract_data: bool,
    /// Write config_settings
    #[arg(long)]
    export_config_settings: bool,
    /// Write ttl
    #[arg(long)]
    export_ttl: bool,
    /// Write restored_key
    #[arg(long)]
    export_restored_keys: bool,
    /// Unused, as in stellar-etl
    #[arg(short = 'x', long, hide = true)]
    core_executable: Option<String>,
    /// Unused, as in stellar-etl
    #[arg(short = 'c', long, hide = true)]
    core_config: Option<String>,
}

impl EntryChangesArgs {
    pub fn has_end(&self) -> bool {
        self.export.run.has_end()
    }

    pub fn run(&self, log_format: LogFormat, shutdown: &Shutdown) -> Result<()> {
        let only = &self.only;
        let switches = [
            (only.export_accounts, TableId::ACCOUNTS),
            (only.export_accounts, TableId::SIGNERS),
            (only.export_trustlines, TableId::TRUSTLINES),
            (only.export_offers, TableId::OFFERS),
            (only.export_pools, TableId::LIQUIDITY_POOLS),
            (only.export_balances, TableId::CLAIMABLE_BALANCES),
            (only.export_contract_code, TableId::CONTRACT_CODE),
            (only.export_contract_data, TableId::CONTRACT_DATA),
            (only.export_config_settings, TableId::CONFIG_SETTINGS),
            (only.export_ttl, TableId::TTL),
            (only.export_restored_keys, TableId::RESTORED_KEY),
        ];
        let mut tables: Vec<_> = switches.into_iter().filter_map(|(is_on, table)| is_on.then_some(table)).collect();
        if tables.is_empty() {
            tables = file_tables().filter(|table| table.kind() == Kind::Entry).collect();
        }
        self.export.in_batches("export_ledger_entry_changes", "changes_output/", tables, log_format, shutdown)
    }
}
