//! The two tables of events, which have the same columns.

use anyhow::Result;
use stellar_xdr as xdr;
use stellar_xdr::TransactionEventStage as Stage;

use super::scval::{write_json, write_json_array};
use super::{EnumName, Numbered, Out, Profile, Table, Varies};
use crate::ledger::{Ledger, Needs, Strkey, Toid, Transaction, event_name, write_xdr};
use crate::schema::{Bytes, Form, Hex, Json, JsonWriter, Lossy, Pieces, Time, columns, table};

table! {
    /// One row for each event of a transaction or an operation, as far as the meta was made with them. As in
    /// stellar-etl, files also have the diagnostic events, many of which repeat one of the others.
    pub table ContractEvents("contract_events", History);

    /// `<transaction_id>-<n>`, where n counts the transaction's rows from 0, before any filter.
    key = |row| Numbered(row.event.transaction_id, row.number);

    pub struct ContractEventRow<'a> {
        /// Its place among its transaction's rows.
        number: u32 => key_only(),
        ..event: EventColumns<'a>,
    }
}

table! {
    /// One row for each diagnostic event: calls, errors, logs, metrics, and copies of contracts' events, also from
    /// calls that failed. They are outside consensus, and only some lakes have them.
    pub table DiagnosticEvents("diagnostic_events", History);

    /// `<transaction_id>-<n>`, where n counts the transaction's rows from 0, before any filter.
    key = |row| Numbered(row.event.transaction_id, row.number);

    pub struct DiagnosticEventRow<'a> {
        /// Its place among its transaction's rows.
        number: u32 => key_only(),
        ..event: EventColumns<'a>,
    }
}

columns! {
    /// The columns of an event.
    pub struct EventColumns<'a> {
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The transaction's id.
        transaction_id: Toid,
        /// The id of the operation that emitted it. No value for fees and diagnostic events.
        operation_id: Option<Toid>,
        /// Whether the transaction took effect.
        successful: bool,
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
        /// False for a diagnostic event of a call that failed, and true for all other events.
        in_successful_contract_call: bool,
        /// The contract that emitted it. No value if the host did, outside any contract.
        contract_id: Option<Strkey<'a>> => or_filler(),
        /// 0 system, 1 contract, 2 diagnostic.
        type_code: i32 => named("type"),
        /// `ContractEventType`, then `System`, `Contract` or `Diagnostic`.
        type_string: EnumName,
        /// Its topics, each an XDR `SCVal`.
        topics: Pieces<'a>,
        /// Its topics, as one array of SEP-51 JSON.
        topics_decoded: Json<'a>,
        /// Its data, as an XDR `SCVal`.
        data: Bytes<'a>,
        /// Its data, as SEP-51 JSON.
        data_decoded: Json<'a>,
        /// The whole event, always wrapped as an XDR `DiagnosticEvent`.
        contract_event_xdr: Bytes<'a>,
        /// Its first topic, such as `transfer`. No value if that is not a symbol.
        event_name: Option<Lossy<'a>> => stream_only(),
        /// The type of the operation that it came from, such as `payment`. No value if it is the whole transaction's.
        operation_type: Option<&'a str> => stream_only(),
        /// When a transaction's own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other
        /// events.
        stage: Option<&'a str> => stream_only(),
    }
}

impl Table for ContractEvents {
    const PROFILE: Profile = Profile {
        needs: Needs { events: true, diagnostics: true, ..Needs::TRANSACTIONS },
        varies: Some(Varies::ClassicEvents),
        ..Profile::HISTORY
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut buffers = Buffers::default();
        let mut push = |out: &mut Out<Self>, transaction: &Transaction, (number, listed): (u32, Listed)| {
            out.push(&ContractEventRow { number, event: buffers.columns(ledger, transaction, &listed) });
        };
        if out.form() == Form::Files {
            return out.each_transaction(ledger, |out, transaction| {
                let events = own_events(transaction).chain(operation_events(transaction));
                (0..).zip(events.chain(diagnostic_events(transaction))).for_each(|event| push(out, transaction, event));
                Ok(())
            });
        }
        // The stream has them in the order in which they happened (CAP-67), under the numbers of the meta's order.
        for transaction in out.transactions(ledger)? {
            at_stage(transaction, Stage::BeforeAllTxs).for_each(|event| push(out, transaction, event));
        }
        out.each_transaction(ledger, |out, transaction| {
            let of_operations = (transaction.events().len() as u32..).zip(operation_events(transaction));
            of_operations.chain(at_stage(transaction, Stage::AfterTx)).for_each(|event| push(out, transaction, event));
            Ok(())
        })?;
        for transaction in out.transactions(ledger)? {
            at_stage(transaction, Stage::AfterAllTxs).for_each(|event| push(out, transaction, event));
        }
        Ok(())
    }
}

impl Table for DiagnosticEvents {
    const PROFILE: Profile = Profile {
        needs: Needs { diagnostics: true, ..Needs::TRANSACTIONS },
        varies: Some(Varies::Diagnostics),
        is_bulky: true,
        ..Profile::HISTORY
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut buffers = Buffers::default();
        out.each_transaction(ledger, |out, transaction| {
            for (number, listed) in (0..).zip(diagnostic_events(transaction)) {
                out.push(&DiagnosticEventRow { number, event: buffers.columns(ledger, transaction, &listed) });
            }
            Ok(())
        })
    }
}

/// An event, with what its place in the meta tells about it.
struct Listed<'a> {
    event: &'a xdr::ContractEvent,
    in_successful_call: bool,
    operation_id: Option<Toid>,
    operation_type: Option<&'a str>,
    stage: Option<Stage>,
}

impl<'a> Listed<'a> {
    fn new(event: &'a xdr::ContractEvent) -> Self {
        Self { event, in_successful_call: true, operation_id: None, operation_type: None, stage: None }
    }

    fn contract(&self) -> Option<Strkey<'a>> {
        self.event.contract_id.as_ref().map(Strkey::from)
    }
}

fn own_events<'a>(transaction: &Transaction<'a>) -> impl Iterator<Item = Listed<'a>> {
    transaction.events().iter().map(|own| Listed { stage: Some(own.stage), ..Listed::new(&own.event) })
}

/// The transaction's own events of one stage, each with its number.
fn at_stage<'a>(transaction: &Transaction<'a>, stage: Stage) -> impl Iterator<Item = (u32, Listed<'a>)> {
    (0..).zip(own_events(transaction)).filter(move |(_, listed)| listed.stage == Some(stage))
}

fn operation_events<'a>(transaction: &Transaction<'a>) -> impl Iterator<Item = Listed<'a>> {
    transaction.operations().flat_map(|operation| {
        let operation_id = Some(operation.id);
        let operation_type = Some(operation.type_name());
        operation.events().iter().map(move |event| Listed { operation_id, operation_type, ..Listed::new(event) })
    })
}

fn diagnostic_events<'a>(transaction: &Transaction<'a>) -> impl Iterator<Item = Listed<'a>> {
    // A Soroban transaction has only one operation.
    let operation_type = transaction.envelope.soroban.and(transaction.operations().next()).map(|only| only.type_name());
    transaction.diagnostic_events().iter().map(move |diagnostic| Listed {
        in_successful_call: diagnostic.in_successful_contract_call,
        operation_type,
        ..Listed::new(&diagnostic.event)
    })
}

#[derive(Default)]
struct Buffers {
    topics: JsonWriter,
    data: JsonWriter,
    whole: Vec<u8>,
    /// Where in `whole` each topic begins, and then the data.
    bounds: Vec<usize>,
}

impl Buffers {
    /// Writes the event as a `DiagnosticEvent`, which has the XDR of its topics and ends with that of its data. Returns
    /// where the data begins.
    fn write_whole(&mut self, listed: &Listed) -> usize {
        let xdr::ContractEvent { ext: ext @ xdr::ExtensionPoint::V0, contract_id, type_, body } = listed.event;
        let xdr::ContractEventBody::V0(xdr::ContractEventV0 { topics, data }) = body;
        let Self { whole, bounds, .. } = self;
        whole.clear();
        let head = [listed.in_successful_call.into(), ext.discriminant(), contract_id.is_some().into()];
        whole.extend_from_slice(head.map(i32::to_be_bytes).as_flattened());
        contract_id.iter().for_each(|id| whole.extend_from_slice(&id.0.0));
        let rest = [*type_ as i32, body.discriminant(), topics.len() as i32];
        whole.extend_from_slice(rest.map(i32::to_be_bytes).as_flattened());
        bounds.clear();
        for value in topics.iter().chain([data]) {
            bounds.push(whole.len());
            write_xdr(value, whole);
        }
        bounds[topics.len()]
    }

    fn columns<'a>(
        &'a mut self,
        ledger: &Ledger,
        transaction: &Transaction<'a>,
        listed: &Listed<'a>,
    ) -> EventColumns<'a> {
        let event = listed.event;
        let xdr::ContractEventBody::V0(body) = &event.body;
        let data_start = self.write_whole(listed);
        EventColumns {
            transaction_hash: Hex(transaction.hash),
            transaction_id: transaction.id,
            operation_id: listed.operation_id,
            successful: transaction.successful,
            ledger_sequence: ledger.position.sequence,
            closed_at: ledger.closed_at(),
            in_successful_contract_call: listed.in_successful_call,
            contract_id: listed.contract(),
            type_code: event.type_ as i32,
            type_string: EnumName("ContractEventType", event.type_.name()),
            topics: Pieces { whole: &self.whole, bounds: &self.bounds },
            topics_decoded: self.topics.build(|json| write_json_array(json, body.topics.iter())).0,
            data: Bytes(&self.whole[data_start..]),
            data_decoded: self.data.build(|json| write_json(json, &body.data)).0,
            contract_event_xdr: Bytes(&self.whole),
            event_name: event_name(event).map(Lossy),
            operation_type: listed.operation_type,
            stage: listed.stage.map(|stage| match stage {
                Stage::BeforeAllTxs => "before_all_txs",
                Stage::AfterTx => "after_tx",
                Stage::AfterAllTxs => "after_all_txs",
            }),
        }
    }
}
