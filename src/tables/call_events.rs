use anyhow::Result;
use stellar_xdr as xdr;

use super::plain::{PlainText, plain_column, text, write_plain_array};
use super::{EnumName, Numbered, Out, Profile, Table, Varies};
use crate::ledger::{Ledger, Needs, Strkey, Toid};
use crate::schema::{Hex, Json, JsonWriter, Lossy, Time, table};

table! {
    /// One row for each event that a contract call emitted and that took effect: `contract_events` without those of
    /// fees and classic operations, and with plain JSON values.
    pub table CallEvents("call_events", History);

    /// The event's key in `contract_events`.
    key = |row| Numbered(row.transaction_id, row.number);

    pub struct CallEventRow<'a> {
        /// Its place among its transaction's rows in `contract_events`.
        number: u32 => key_only(),
        /// The transaction's id.
        transaction_id: Toid,
        /// The transaction's hash, in hex.
        transaction_hash: Hex<&'a [u8; 32]>,
        /// The operation's id.
        operation_id: Toid,
        /// The contract that emitted it.
        contract_id: Option<Strkey<'a>>,
        /// `ContractEventTypeContract`, or `ContractEventTypeSystem` for the host's own, such as an update of the code.
        type_string: EnumName,
        /// Its first topic, such as `transfer`. No value if that is neither a symbol nor a string.
        event_name: Option<Lossy<'a>>,
        /// Its first topic as text to filter on: its plain JSON, but a string without the quotes. No value if it has no
        /// topics.
        topic_0: Option<PlainText<'a>>,
        /// Its second topic, likewise.
        topic_1: Option<PlainText<'a>>,
        /// Its third topic, likewise.
        topic_2: Option<PlainText<'a>>,
        /// Its fourth topic, likewise.
        topic_3: Option<PlainText<'a>>,
        /// All its topics, as an array.
        topics: Json<'a>,
        /// Its data. No value if that is void.
        data: Option<Json<'a>>,
        /// The ledger's number.
        ledger_sequence: u32,
        /// When the ledger closed.
        closed_at: Time,
        /// Its place among its transaction's rows, from 0. With `transaction_id`, it joins a contract's own tables to this.
        event_index: Option<u32> => since(3),
    }
}

impl Table for CallEvents {
    const PROFILE: Profile = Profile {
        needs: Needs { events: true, ..Needs::TRANSACTIONS },
        varies: Some(Varies::FeeEvents),
        ..Profile::HISTORY.derived((0, 2))
    };

    fn rows(ledger: &Ledger, out: &mut Out<Self>) -> Result<()> {
        let mut topics = JsonWriter::default();
        let mut data = JsonWriter::default();
        out.each_transaction(ledger, |out, transaction| {
            let events = transaction
                .operations()
                .flat_map(|operation| (0..).zip(operation.events()).map(move |event| (operation, event)));
            for (number, (operation, (index, event))) in (transaction.events().len() as u32..).zip(events) {
                if !matches!(operation.body, xdr::OperationBody::InvokeHostFunction(_)) {
                    continue;
                }
                let xdr::ContractEventBody::V0(body) = &event.body;
                let topic = |index: usize| body.topics.get(index).map(PlainText);
                out.push(&CallEventRow {
                    number,
                    transaction_id: transaction.id,
                    transaction_hash: Hex(transaction.hash),
                    operation_id: operation.id,
                    contract_id: event.contract_id.as_ref().map(Strkey::from),
                    type_string: EnumName("ContractEventType", event.type_.name()),
                    event_name: body.topics.first().and_then(text).map(Lossy),
                    topic_0: topic(0),
                    topic_1: topic(1),
                    topic_2: topic(2),
                    topic_3: topic(3),
                    topics: topics.build(|json| write_plain_array(json, &body.topics)).0,
                    data: plain_column(&mut data, &body.data),
                    ledger_sequence: ledger.position.sequence,
                    closed_at: ledger.closed_at(),
                    event_index: Some(index),
                });
            }
            Ok(())
        })
    }
}
