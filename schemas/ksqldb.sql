-- The topics of ledgertap as ksqlDB streams and tables. Made by `ledgertap schema ksqldb`.
-- Run it after `ledgertap stream` has made the topics, on a server with these settings:
--   bootstrap.servers=localhost:9092
--   ksql.schema.registry.url=(the --schema-registry of the stream: AVRO needs one)
--   ksql.streams.processing.guarantee=exactly_once_v2
--   ksql.streams.consumer.isolation.level=read_committed

-- Without these two, ksqlDB reads aborted transactions: the guarantee does not reach a query
-- without EMIT CHANGES. A SET lasts for one session.
SET 'processing.guarantee' = 'exactly_once_v2';
SET 'isolation.level' = 'read_committed';
SET 'auto.offset.reset' = 'earliest';

-- One row for each ledger, empty ones too.
CREATE SOURCE STREAM IF NOT EXISTS `LEDGERS` (
  -- The record’s key: `sequence`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The ledger’s number.
  `SEQUENCE` BIGINT,
  -- The hash of its header, in hex.
  `LEDGER_HASH` VARCHAR,
  -- The hash of the ledger before it, in hex.
  `PREVIOUS_LEDGER_HASH` VARCHAR,
  -- The XDR `LedgerHeader`.
  `LEDGER_HEADER` BYTES,
  -- The number of successful transactions. Despite the name, failed ones are not counted.
  `TRANSACTION_COUNT` INT,
  -- The number of operations in successful transactions.
  `OPERATION_COUNT` INT,
  -- The number of successful transactions.
  `SUCCESSFUL_TRANSACTION_COUNT` INT,
  -- The number of failed transactions.
  `FAILED_TRANSACTION_COUNT` INT,
  -- The number of operations in all transactions, in decimal.
  `TX_SET_OPERATION_COUNT` VARCHAR,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- All lumens in existence, in stroops.
  `TOTAL_COINS` BIGINT,
  -- The fees collected and not paid out, in stroops.
  `FEE_POOL` BIGINT,
  -- The lowest fee for one operation, in stroops.
  `BASE_FEE` BIGINT,
  -- The reserve for one entry, in stroops.
  `BASE_RESERVE` BIGINT,
  -- The most operations that a ledger may hold (transactions, before protocol 11).
  `MAX_TX_SET_SIZE` BIGINT,
  -- The protocol in force once the ledger had closed.
  `PROTOCOL_VERSION` BIGINT,
  -- The ledger’s total order id: its number times 2^32.
  `ID` BIGINT,
  -- The fee for writing a kilobyte of Soroban state, in stroops, if the meta has it.
  `SOROBAN_FEE_WRITE_1KB` BIGINT,
  -- The validator that proposed the ledger, if the header is signed.
  `NODE_ID` VARCHAR,
  -- That validator’s signature.
  `SIGNATURE` BYTES,
  -- The size of live Soroban state in bytes; before protocol 23, that of the whole bucket list.
  `TOTAL_BYTE_SIZE_OF_LIVE_SOROBAN_STATE` DECIMAL(20, 0),
  -- The type of each evicted entry. No value where the meta predates evictions.
  `EVICTED_LEDGER_KEYS_TYPE` ARRAY<VARCHAR>,
  -- The XDR `LedgerKey` of each evicted entry: despite the name, not its hash.
  `EVICTED_LEDGER_KEYS_HASH` ARRAY<BYTES>,
  -- The ledger’s number, under the name that every table has.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ledgers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of ledgers that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `LEDGERS_CURRENT` (
  -- The record’s key: `sequence`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The ledger’s number.
  `SEQUENCE` BIGINT,
  -- The hash of its header, in hex.
  `LEDGER_HASH` VARCHAR,
  -- The hash of the ledger before it, in hex.
  `PREVIOUS_LEDGER_HASH` VARCHAR,
  -- The XDR `LedgerHeader`.
  `LEDGER_HEADER` BYTES,
  -- The number of successful transactions. Despite the name, failed ones are not counted.
  `TRANSACTION_COUNT` INT,
  -- The number of operations in successful transactions.
  `OPERATION_COUNT` INT,
  -- The number of successful transactions.
  `SUCCESSFUL_TRANSACTION_COUNT` INT,
  -- The number of failed transactions.
  `FAILED_TRANSACTION_COUNT` INT,
  -- The number of operations in all transactions, in decimal.
  `TX_SET_OPERATION_COUNT` VARCHAR,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- All lumens in existence, in stroops.
  `TOTAL_COINS` BIGINT,
  -- The fees collected and not paid out, in stroops.
  `FEE_POOL` BIGINT,
  -- The lowest fee for one operation, in stroops.
  `BASE_FEE` BIGINT,
  -- The reserve for one entry, in stroops.
  `BASE_RESERVE` BIGINT,
  -- The most operations that a ledger may hold (transactions, before protocol 11).
  `MAX_TX_SET_SIZE` BIGINT,
  -- The protocol in force once the ledger had closed.
  `PROTOCOL_VERSION` BIGINT,
  -- The ledger’s total order id: its number times 2^32.
  `ID` BIGINT,
  -- The fee for writing a kilobyte of Soroban state, in stroops, if the meta has it.
  `SOROBAN_FEE_WRITE_1KB` BIGINT,
  -- The validator that proposed the ledger, if the header is signed.
  `NODE_ID` VARCHAR,
  -- That validator’s signature.
  `SIGNATURE` BYTES,
  -- The size of live Soroban state in bytes; before protocol 23, that of the whole bucket list.
  `TOTAL_BYTE_SIZE_OF_LIVE_SOROBAN_STATE` DECIMAL(20, 0),
  -- The type of each evicted entry. No value where the meta predates evictions.
  `EVICTED_LEDGER_KEYS_TYPE` ARRAY<VARCHAR>,
  -- The XDR `LedgerKey` of each evicted entry: despite the name, not its hash.
  `EVICTED_LEDGER_KEYS_HASH` ARRAY<BYTES>,
  -- The ledger’s number, under the name that every table has.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ledgers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each transaction, failed ones too. A fee bump and the transaction that it wraps share a row.
CREATE SOURCE STREAM IF NOT EXISTS `TRANSACTIONS` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex. For a fee bump, the hash of the wrapper.
  `TRANSACTION_HASH` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The source account.
  `ACCOUNT` VARCHAR,
  -- The source’s `M…` address. No value if it is not muxed.
  `ACCOUNT_MUXED` VARCHAR,
  -- The source’s sequence number that the transaction used.
  `ACCOUNT_SEQUENCE` BIGINT,
  -- The most that the source offered to pay, in stroops. A fee bump’s own offer is `new_max_fee`.
  `MAX_FEE` BIGINT,
  -- What was paid in the end, in stroops, net of any refund.
  `FEE_CHARGED` BIGINT,
  -- How many operations it has.
  `OPERATION_COUNT` INT,
  -- The kind of memo: `MemoTypeMemo`, then `None`, `Text`, `Id`, `Hash` or `Return`.
  `MEMO_TYPE` VARCHAR,
  -- The memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- When it was valid, as `[min,max)` in Unix seconds, or `[min,)` with no end. Despite the bracket, `max` itself is allowed. No value if it set no such bounds.
  `TIME_BOUNDS` VARCHAR,
  -- Whether it took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Its total order id: the ledger times 2^32, plus its place in the ledger (from 1) times 2^12.
  `ID` BIGINT,
  -- The account that paid for a fee bump. No value for other transactions.
  `FEE_ACCOUNT` VARCHAR,
  -- That account’s `M…` address. No value if it is not muxed.
  `FEE_ACCOUNT_MUXED` VARCHAR,
  -- The hash of the transaction inside a fee bump, in hex. No value for other transactions.
  `INNER_TRANSACTION_HASH` VARCHAR,
  -- The most that a fee bump offered to pay, in stroops. No value for other transactions.
  `NEW_MAX_FEE` BIGINT,
  -- The ledgers in which it was valid, as `[min,max)`, where a `max` of 0 means no end. No value if it set no such bounds.
  `LEDGER_BOUNDS` VARCHAR,
  -- The lowest sequence number that the source was allowed to have. No value if it set none.
  `MIN_ACCOUNT_SEQUENCE` BIGINT,
  -- The seconds that had to pass since the source’s sequence number last changed. No value without extended preconditions.
  `MIN_ACCOUNT_SEQUENCE_AGE` BIGINT,
  -- The ledgers that had to close since then. No value without extended preconditions.
  `MIN_ACCOUNT_SEQUENCE_LEDGER_GAP` BIGINT,
  -- Further keys that had to sign. No value if there are none.
  `EXTRA_SIGNERS` ARRAY<VARCHAR>,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The most that it offered for Soroban resources, in stroops. No value for a classic transaction.
  `RESOURCE_FEE` BIGINT,
  -- The instructions that it asked for. No value for a classic transaction.
  `SOROBAN_RESOURCES_INSTRUCTIONS` BIGINT,
  -- The bytes that it asked to read from disk. No value for a classic transaction.
  `SOROBAN_RESOURCES_DISK_READ_BYTES` BIGINT,
  -- The bytes that it asked to write. No value for a classic transaction.
  `SOROBAN_RESOURCES_WRITE_BYTES` BIGINT,
  -- The places in its read-write footprint of the entries that it asked to restore. No value if there are none.
  `SOROBAN_RESOURCES_ARCHIVED_ENTRIES` ARRAY<BIGINT>,
  -- The result, such as `TransactionResultCodeTxSuccess`. For a fee bump, that of the wrapper.
  `TRANSACTION_RESULT_CODE` VARCHAR,
  -- The part of its offer that was for a place in the ledger, in stroops. No value for a classic transaction.
  `INCLUSION_FEE_BID` BIGINT,
  -- What it paid for that place, in stroops. No value for a classic transaction.
  `INCLUSION_FEE_CHARGED` BIGINT,
  -- The part of `resource_fee` that was given back, in stroops. No value for a classic transaction.
  `RESOURCE_FEE_REFUND` BIGINT,
  -- What it paid for the resources that it declared, in stroops. No value if the meta does not say.
  `NON_REFUNDABLE_RESOURCE_FEE_CHARGED` BIGINT,
  -- What it paid for rent, events and its return value, in stroops. No value if the meta does not say.
  `REFUNDABLE_RESOURCE_FEE_CHARGED` BIGINT,
  -- The rent within that, in stroops. No value if the meta does not say.
  `RENT_FEE_CHARGED` BIGINT,
  -- The account that paid the fee: `fee_account` for a fee bump, and otherwise `account`.
  `FEE_PAYER` VARCHAR,
  -- Whether it is a Soroban transaction.
  `IS_SOROBAN` BOOLEAN,
  -- The result of the transaction inside a fee bump, spelt like `transaction_result_code`. No value for other transactions.
  `INNER_RESULT_CODE` VARCHAR,
  -- The exact bytes of a text or hash memo. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- Its signatures. For a fee bump, those of the wrapper.
  `SIGNATURES` ARRAY<STRUCT<`HINT` BYTES, `SIGNATURE` BYTES>>
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.transactions',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of transactions that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `TRANSACTIONS_CURRENT` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex. For a fee bump, the hash of the wrapper.
  `TRANSACTION_HASH` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The source account.
  `ACCOUNT` VARCHAR,
  -- The source’s `M…` address. No value if it is not muxed.
  `ACCOUNT_MUXED` VARCHAR,
  -- The source’s sequence number that the transaction used.
  `ACCOUNT_SEQUENCE` BIGINT,
  -- The most that the source offered to pay, in stroops. A fee bump’s own offer is `new_max_fee`.
  `MAX_FEE` BIGINT,
  -- What was paid in the end, in stroops, net of any refund.
  `FEE_CHARGED` BIGINT,
  -- How many operations it has.
  `OPERATION_COUNT` INT,
  -- The kind of memo: `MemoTypeMemo`, then `None`, `Text`, `Id`, `Hash` or `Return`.
  `MEMO_TYPE` VARCHAR,
  -- The memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- When it was valid, as `[min,max)` in Unix seconds, or `[min,)` with no end. Despite the bracket, `max` itself is allowed. No value if it set no such bounds.
  `TIME_BOUNDS` VARCHAR,
  -- Whether it took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Its total order id: the ledger times 2^32, plus its place in the ledger (from 1) times 2^12.
  `ID` BIGINT,
  -- The account that paid for a fee bump. No value for other transactions.
  `FEE_ACCOUNT` VARCHAR,
  -- That account’s `M…` address. No value if it is not muxed.
  `FEE_ACCOUNT_MUXED` VARCHAR,
  -- The hash of the transaction inside a fee bump, in hex. No value for other transactions.
  `INNER_TRANSACTION_HASH` VARCHAR,
  -- The most that a fee bump offered to pay, in stroops. No value for other transactions.
  `NEW_MAX_FEE` BIGINT,
  -- The ledgers in which it was valid, as `[min,max)`, where a `max` of 0 means no end. No value if it set no such bounds.
  `LEDGER_BOUNDS` VARCHAR,
  -- The lowest sequence number that the source was allowed to have. No value if it set none.
  `MIN_ACCOUNT_SEQUENCE` BIGINT,
  -- The seconds that had to pass since the source’s sequence number last changed. No value without extended preconditions.
  `MIN_ACCOUNT_SEQUENCE_AGE` BIGINT,
  -- The ledgers that had to close since then. No value without extended preconditions.
  `MIN_ACCOUNT_SEQUENCE_LEDGER_GAP` BIGINT,
  -- Further keys that had to sign. No value if there are none.
  `EXTRA_SIGNERS` ARRAY<VARCHAR>,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The most that it offered for Soroban resources, in stroops. No value for a classic transaction.
  `RESOURCE_FEE` BIGINT,
  -- The instructions that it asked for. No value for a classic transaction.
  `SOROBAN_RESOURCES_INSTRUCTIONS` BIGINT,
  -- The bytes that it asked to read from disk. No value for a classic transaction.
  `SOROBAN_RESOURCES_DISK_READ_BYTES` BIGINT,
  -- The bytes that it asked to write. No value for a classic transaction.
  `SOROBAN_RESOURCES_WRITE_BYTES` BIGINT,
  -- The places in its read-write footprint of the entries that it asked to restore. No value if there are none.
  `SOROBAN_RESOURCES_ARCHIVED_ENTRIES` ARRAY<BIGINT>,
  -- The result, such as `TransactionResultCodeTxSuccess`. For a fee bump, that of the wrapper.
  `TRANSACTION_RESULT_CODE` VARCHAR,
  -- The part of its offer that was for a place in the ledger, in stroops. No value for a classic transaction.
  `INCLUSION_FEE_BID` BIGINT,
  -- What it paid for that place, in stroops. No value for a classic transaction.
  `INCLUSION_FEE_CHARGED` BIGINT,
  -- The part of `resource_fee` that was given back, in stroops. No value for a classic transaction.
  `RESOURCE_FEE_REFUND` BIGINT,
  -- What it paid for the resources that it declared, in stroops. No value if the meta does not say.
  `NON_REFUNDABLE_RESOURCE_FEE_CHARGED` BIGINT,
  -- What it paid for rent, events and its return value, in stroops. No value if the meta does not say.
  `REFUNDABLE_RESOURCE_FEE_CHARGED` BIGINT,
  -- The rent within that, in stroops. No value if the meta does not say.
  `RENT_FEE_CHARGED` BIGINT,
  -- The account that paid the fee: `fee_account` for a fee bump, and otherwise `account`.
  `FEE_PAYER` VARCHAR,
  -- Whether it is a Soroban transaction.
  `IS_SOROBAN` BOOLEAN,
  -- The result of the transaction inside a fee bump, spelt like `transaction_result_code`. No value for other transactions.
  `INNER_RESULT_CODE` VARCHAR,
  -- The exact bytes of a text or hash memo. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- Its signatures. For a fee bump, those of the wrapper.
  `SIGNATURES` ARRAY<STRUCT<`HINT` BYTES, `SIGNATURE` BYTES>>
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.transactions',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- The raw XDR of each transaction, failed ones too.
CREATE SOURCE STREAM IF NOT EXISTS `LEDGER_TRANSACTION` (
  -- The record’s key: The transaction’s id, which is `id` in `transactions`.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The XDR `TransactionEnvelope`.
  `TX_ENVELOPE` BYTES,
  -- The XDR `TransactionResultPair`: the hash, then the result.
  `TX_RESULT` BYTES,
  -- The XDR `TransactionMeta`.
  `TX_META` BYTES,
  -- The XDR `LedgerEntryChanges` that took the fee.
  `TX_FEE_META` BYTES,
  -- The ledger’s XDR `LedgerHeaderHistoryEntry`.
  `TX_LEDGER_HISTORY` BYTES,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The transaction’s hash, in hex. For a fee bump, the hash of the wrapper.
  `TRANSACTION_HASH` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ledger_transaction',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of ledger_transaction that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `LEDGER_TRANSACTION_CURRENT` (
  -- The record’s key: The transaction’s id, which is `id` in `transactions`.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The XDR `TransactionEnvelope`.
  `TX_ENVELOPE` BYTES,
  -- The XDR `TransactionResultPair`: the hash, then the result.
  `TX_RESULT` BYTES,
  -- The XDR `TransactionMeta`.
  `TX_META` BYTES,
  -- The XDR `LedgerEntryChanges` that took the fee.
  `TX_FEE_META` BYTES,
  -- The ledger’s XDR `LedgerHeaderHistoryEntry`.
  `TX_LEDGER_HISTORY` BYTES,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The transaction’s hash, in hex. For a fee bump, the hash of the wrapper.
  `TRANSACTION_HASH` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ledger_transaction',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each operation, also those of failed transactions.
CREATE SOURCE STREAM IF NOT EXISTS `OPERATIONS` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account that it acts for: its own source, or else the transaction’s.
  `SOURCE_ACCOUNT` VARCHAR,
  -- That account’s `M…` address. No value if it is not muxed.
  `SOURCE_ACCOUNT_MUXED` VARCHAR,
  -- The number of its XDR `OperationType`.
  `TYPE` INT,
  -- The name of that type, such as `path_payment_strict_send`.
  `TYPE_STRING` VARCHAR,
  -- What was asked for, as an object whose keys depend on the type.
  `DETAILS` VARCHAR,
  -- The id of its transaction.
  `TRANSACTION_ID` BIGINT,
  -- Its total order id: the transaction’s, plus its place in the transaction (from 1).
  `ID` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- Whether it could be tried: `OperationResultCodeOpInner` if so. No value if the transaction failed before its operations.
  `OPERATION_RESULT_CODE` VARCHAR,
  -- How it went, such as `PaymentResultCodePaymentNoTrust`. It can be a success in a transaction that failed, and then had no effect. No value if it was not tried.
  `OPERATION_TRACE_CODE` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Whether its transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Its transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The contract that it calls or creates, or the first whose data it extends or restores. No value otherwise.
  `CONTRACT_ID` VARCHAR,
  -- The function that it calls. No value if it calls no contract.
  `FUNCTION_NAME` VARCHAR,
  -- The asset that it pays, delivers, trusts, claws back, puts in or takes from a claimable balance, or deploys the contract of, as `native` or `CODE:ISSUER`. No value otherwise.
  `TOKEN` VARCHAR,
  -- The asset that a path payment sends. No value for other operations.
  `SOURCE_TOKEN` VARCHAR,
  -- The asset that an offer sells. No value for other operations.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that an offer buys. No value for other operations.
  `BUYING_TOKEN` VARCHAR,
  -- The first asset of the pool that it trusts, or that it succeeded to deposit in or withdraw from. No value otherwise.
  `TOKEN_A` VARCHAR,
  -- That pool’s second asset.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.operations',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of operations that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `OPERATIONS_CURRENT` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account that it acts for: its own source, or else the transaction’s.
  `SOURCE_ACCOUNT` VARCHAR,
  -- That account’s `M…` address. No value if it is not muxed.
  `SOURCE_ACCOUNT_MUXED` VARCHAR,
  -- The number of its XDR `OperationType`.
  `TYPE` INT,
  -- The name of that type, such as `path_payment_strict_send`.
  `TYPE_STRING` VARCHAR,
  -- What was asked for, as an object whose keys depend on the type.
  `DETAILS` VARCHAR,
  -- The id of its transaction.
  `TRANSACTION_ID` BIGINT,
  -- Its total order id: the transaction’s, plus its place in the transaction (from 1).
  `ID` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- Whether it could be tried: `OperationResultCodeOpInner` if so. No value if the transaction failed before its operations.
  `OPERATION_RESULT_CODE` VARCHAR,
  -- How it went, such as `PaymentResultCodePaymentNoTrust`. It can be a success in a transaction that failed, and then had no effect. No value if it was not tried.
  `OPERATION_TRACE_CODE` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Whether its transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Its transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The contract that it calls or creates, or the first whose data it extends or restores. No value otherwise.
  `CONTRACT_ID` VARCHAR,
  -- The function that it calls. No value if it calls no contract.
  `FUNCTION_NAME` VARCHAR,
  -- The asset that it pays, delivers, trusts, claws back, puts in or takes from a claimable balance, or deploys the contract of, as `native` or `CODE:ISSUER`. No value otherwise.
  `TOKEN` VARCHAR,
  -- The asset that a path payment sends. No value for other operations.
  `SOURCE_TOKEN` VARCHAR,
  -- The asset that an offer sells. No value for other operations.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that an offer buys. No value for other operations.
  `BUYING_TOKEN` VARCHAR,
  -- The first asset of the pool that it trusts, or that it succeeded to deposit in or withdraw from. No value otherwise.
  `TOKEN_A` VARCHAR,
  -- That pool’s second asset.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.operations',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- What each successful operation did, one row for each party and consequence. Fees have no rows. There is no `offer_created`, `offer_updated` or `offer_removed`, which stellar-etl writes for every trade, true or not.
CREATE SOURCE STREAM IF NOT EXISTS `EFFECTS` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account that it is about.
  `ADDRESS` VARCHAR,
  -- That account’s `M…` address. No value if it was not given as muxed.
  `ADDRESS_MUXED` VARCHAR,
  -- The id of the operation.
  `OPERATION_ID` BIGINT,
  -- What happened, as an object whose keys depend on the type. Amounts in it are strings.
  `DETAILS` VARCHAR,
  -- The number of its type, as Horizon has it.
  `TYPE` INT,
  -- The name of its type, such as `account_credited`.
  `TYPE_STRING` VARCHAR,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Its place among the operation’s effects, from 0. It has gaps where stellar-etl has a false row.
  `INDEX` BIGINT,
  -- `<operation_id>-<index>`
  `ID` VARCHAR,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The asset of a credit, a debit, a trustline or a claimable balance, as `native` or `CODE:ISSUER`. No value for other effects.
  `TOKEN` VARCHAR,
  -- The asset that `details` calls sold, in a trade. No value for other effects.
  `SOLD_TOKEN` VARCHAR,
  -- The asset that `details` calls bought, in a trade. No value for other effects.
  `BOUGHT_TOKEN` VARCHAR,
  -- The first asset of the pool in `details`. No value if that has no `liquidity_pool`.
  `TOKEN_A` VARCHAR,
  -- That pool’s second asset.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.effects',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of effects that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `EFFECTS_CURRENT` (
  -- The record’s key: `id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account that it is about.
  `ADDRESS` VARCHAR,
  -- That account’s `M…` address. No value if it was not given as muxed.
  `ADDRESS_MUXED` VARCHAR,
  -- The id of the operation.
  `OPERATION_ID` BIGINT,
  -- What happened, as an object whose keys depend on the type. Amounts in it are strings.
  `DETAILS` VARCHAR,
  -- The number of its type, as Horizon has it.
  `TYPE` INT,
  -- The name of its type, such as `account_credited`.
  `TYPE_STRING` VARCHAR,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Its place among the operation’s effects, from 0. It has gaps where stellar-etl has a false row.
  `INDEX` BIGINT,
  -- `<operation_id>-<index>`
  `ID` VARCHAR,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The asset of a credit, a debit, a trustline or a claimable balance, as `native` or `CODE:ISSUER`. No value for other effects.
  `TOKEN` VARCHAR,
  -- The asset that `details` calls sold, in a trade. No value for other effects.
  `SOLD_TOKEN` VARCHAR,
  -- The asset that `details` calls bought, in a trade. No value for other effects.
  `BOUGHT_TOKEN` VARCHAR,
  -- The first asset of the pool in `details`. No value if that has no `liquidity_pool`.
  `TOKEN_A` VARCHAR,
  -- That pool’s second asset.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.effects',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each offer or pool that a successful operation traded with. The selling side is that offer or pool, and the buying side is the operation’s source.
CREATE SOURCE STREAM IF NOT EXISTS `TRADES` (
  -- The record’s key: `<history_operation_id>-<order>`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- Its place among the operation’s crossings, from 0. One in which nothing changed hands leaves a gap.
  `ORDER` INT,
  -- When the ledger closed.
  `LEDGER_CLOSED_AT` TIMESTAMP,
  -- The account whose offer was taken. No value for a pool.
  `SELLING_ACCOUNT_ADDRESS` VARCHAR,
  -- The code of the asset that the selling side gave. No value for lumens.
  `SELLING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `SELLING_ASSET_ISSUER` VARCHAR,
  -- That asset’s type: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `SELLING_ASSET_TYPE` VARCHAR,
  -- That asset’s id.
  `SELLING_ASSET_ID` BIGINT,
  -- How much of it was given.
  `SELLING_AMOUNT` DECIMAL(19, 7),
  -- The operation’s source account.
  `BUYING_ACCOUNT_ADDRESS` VARCHAR,
  -- The code of the asset that the selling side got in return. No value for lumens.
  `BUYING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `BUYING_ASSET_ISSUER` VARCHAR,
  -- That asset’s type.
  `BUYING_ASSET_TYPE` VARCHAR,
  -- That asset’s id.
  `BUYING_ASSET_ID` BIGINT,
  -- How much of it was given.
  `BUYING_AMOUNT` DECIMAL(19, 7),
  -- The numerator of the offer’s price. For a pool, `buying_amount` in stroops.
  `PRICE_N` BIGINT,
  -- The denominator of the offer’s price. For a pool, `selling_amount` in stroops.
  `PRICE_D` BIGINT,
  -- The offer that was taken. No value for a pool.
  `SELLING_OFFER_ID` BIGINT,
  -- The offer that the operation left on the book. If it left none, 2^62 plus the operation’s id.
  `BUYING_OFFER_ID` BIGINT,
  -- The pool’s id, in hex. No value for an offer.
  `SELLING_LIQUIDITY_POOL_ID` VARCHAR,
  -- The pool’s fee, in basis points. No value for an offer.
  `LIQUIDITY_POOL_FEE` BIGINT,
  -- The operation’s id.
  `HISTORY_OPERATION_ID` BIGINT,
  -- 1 for an offer, 2 for a pool.
  `TRADE_TYPE` INT,
  -- How much rounding to whole stroops moved a pool’s price, in whole percent, or 2^63 − 1 where that cannot be worked out. No value for an offer.
  `ROUNDING_SLIPPAGE` BIGINT,
  -- True in a strict-receive path payment, false in a strict-send one. No value for other operations.
  `SELLER_IS_EXACT` BOOLEAN,
  -- The pool’s `L…` address. No value for an offer.
  `SELLING_LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed, under the name that every table has.
  `CLOSED_AT` TIMESTAMP,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- Of the two assets, the one that the protocol sorts first, as `native` or `CODE:ISSUER`. With `counter_asset`, it names a market whichever way the trade went.
  `BASE_ASSET` VARCHAR,
  -- The other asset.
  `COUNTER_ASSET` VARCHAR,
  -- How much of the base asset changed hands.
  `BASE_AMOUNT` DECIMAL(19, 7),
  -- How much of the counter asset changed hands.
  `COUNTER_AMOUNT` DECIMAL(19, 7),
  -- The asset that the selling side gave, as `native` or `CODE:ISSUER`.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that it got in return, likewise.
  `BUYING_TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.trades',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of trades that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `TRADES_CURRENT` (
  -- The record’s key: `<history_operation_id>-<order>`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- Its place among the operation’s crossings, from 0. One in which nothing changed hands leaves a gap.
  `ORDER` INT,
  -- When the ledger closed.
  `LEDGER_CLOSED_AT` TIMESTAMP,
  -- The account whose offer was taken. No value for a pool.
  `SELLING_ACCOUNT_ADDRESS` VARCHAR,
  -- The code of the asset that the selling side gave. No value for lumens.
  `SELLING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `SELLING_ASSET_ISSUER` VARCHAR,
  -- That asset’s type: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `SELLING_ASSET_TYPE` VARCHAR,
  -- That asset’s id.
  `SELLING_ASSET_ID` BIGINT,
  -- How much of it was given.
  `SELLING_AMOUNT` DECIMAL(19, 7),
  -- The operation’s source account.
  `BUYING_ACCOUNT_ADDRESS` VARCHAR,
  -- The code of the asset that the selling side got in return. No value for lumens.
  `BUYING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `BUYING_ASSET_ISSUER` VARCHAR,
  -- That asset’s type.
  `BUYING_ASSET_TYPE` VARCHAR,
  -- That asset’s id.
  `BUYING_ASSET_ID` BIGINT,
  -- How much of it was given.
  `BUYING_AMOUNT` DECIMAL(19, 7),
  -- The numerator of the offer’s price. For a pool, `buying_amount` in stroops.
  `PRICE_N` BIGINT,
  -- The denominator of the offer’s price. For a pool, `selling_amount` in stroops.
  `PRICE_D` BIGINT,
  -- The offer that was taken. No value for a pool.
  `SELLING_OFFER_ID` BIGINT,
  -- The offer that the operation left on the book. If it left none, 2^62 plus the operation’s id.
  `BUYING_OFFER_ID` BIGINT,
  -- The pool’s id, in hex. No value for an offer.
  `SELLING_LIQUIDITY_POOL_ID` VARCHAR,
  -- The pool’s fee, in basis points. No value for an offer.
  `LIQUIDITY_POOL_FEE` BIGINT,
  -- The operation’s id.
  `HISTORY_OPERATION_ID` BIGINT,
  -- 1 for an offer, 2 for a pool.
  `TRADE_TYPE` INT,
  -- How much rounding to whole stroops moved a pool’s price, in whole percent, or 2^63 − 1 where that cannot be worked out. No value for an offer.
  `ROUNDING_SLIPPAGE` BIGINT,
  -- True in a strict-receive path payment, false in a strict-send one. No value for other operations.
  `SELLER_IS_EXACT` BOOLEAN,
  -- The pool’s `L…` address. No value for an offer.
  `SELLING_LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed, under the name that every table has.
  `CLOSED_AT` TIMESTAMP,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- Of the two assets, the one that the protocol sorts first, as `native` or `CODE:ISSUER`. With `counter_asset`, it names a market whichever way the trade went.
  `BASE_ASSET` VARCHAR,
  -- The other asset.
  `COUNTER_ASSET` VARCHAR,
  -- How much of the base asset changed hands.
  `BASE_AMOUNT` DECIMAL(19, 7),
  -- How much of the counter asset changed hands.
  `COUNTER_AMOUNT` DECIMAL(19, 7),
  -- The asset that the selling side gave, as `native` or `CODE:ISSUER`.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that it got in return, likewise.
  `BUYING_TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.trades',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- In the stream, each asset that any row of a ledger names, in each such ledger, so that every join finds its row. Files have what stellar-etl’s have: the assets that payments send and sell offers sell, once in a run. Failed operations count, so an asset need not exist.
CREATE SOURCE STREAM IF NOT EXISTS `ASSETS` (
  -- The record’s key: `asset_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The asset’s code. No value for lumens.
  `ASSET_CODE` VARCHAR,
  -- Its issuer. No value for lumens.
  `ASSET_ISSUER` VARCHAR,
  -- `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_TYPE` VARCHAR,
  -- Its id in all tables: BigQuery’s `FARM_FINGERPRINT` of its code, issuer and type, joined.
  `ASSET_ID` BIGINT,
  -- When the ledger that showed it closed.
  `CLOSED_AT` TIMESTAMP,
  -- That ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The address of its contract on this network, deployed or not.
  `CONTRACT_ID` VARCHAR,
  -- The asset as `native` or `CODE:ISSUER`.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.assets',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in assets, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `ASSETS_CURRENT` (
  -- The record’s key: `asset_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The asset’s code. No value for lumens.
  `ASSET_CODE` VARCHAR,
  -- Its issuer. No value for lumens.
  `ASSET_ISSUER` VARCHAR,
  -- `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_TYPE` VARCHAR,
  -- Its id in all tables: BigQuery’s `FARM_FINGERPRINT` of its code, issuer and type, joined.
  `ASSET_ID` BIGINT,
  -- When the ledger that showed it closed.
  `CLOSED_AT` TIMESTAMP,
  -- That ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The address of its contract on this network, deployed or not.
  `CONTRACT_ID` VARCHAR,
  -- The asset as `native` or `CODE:ISSUER`.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.assets',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each event of a transaction or an operation, as far as the meta was made with them. As in stellar-etl, files also have the diagnostic events, many of which repeat one of the others.
CREATE SOURCE STREAM IF NOT EXISTS `CONTRACT_EVENTS` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The id of the operation that emitted it. No value for fees and diagnostic events.
  `OPERATION_ID` BIGINT,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- False for a diagnostic event of a call that failed, and true for all other events.
  `IN_SUCCESSFUL_CONTRACT_CALL` BOOLEAN,
  -- The contract that emitted it. No value if the host did, outside any contract.
  `CONTRACT_ID` VARCHAR,
  -- 0 system, 1 contract, 2 diagnostic.
  `TYPE` INT,
  -- `ContractEventType`, then `System`, `Contract` or `Diagnostic`.
  `TYPE_STRING` VARCHAR,
  -- Its topics, each an XDR `SCVal`.
  `TOPICS` ARRAY<BYTES>,
  -- Its topics, as one array of SEP-51 JSON.
  `TOPICS_DECODED` VARCHAR,
  -- Its data, as an XDR `SCVal`.
  `DATA` BYTES,
  -- Its data, as SEP-51 JSON.
  `DATA_DECODED` VARCHAR,
  -- The whole event, always wrapped as an XDR `DiagnosticEvent`.
  `CONTRACT_EVENT_XDR` BYTES,
  -- Its first topic, such as `transfer`. No value if that is not a symbol.
  `EVENT_NAME` VARCHAR,
  -- The type of the operation that it came from, such as `payment`. No value if it is the whole transaction’s.
  `OPERATION_TYPE` VARCHAR,
  -- When a transaction’s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.
  `STAGE` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of contract_events that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `CONTRACT_EVENTS_CURRENT` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The id of the operation that emitted it. No value for fees and diagnostic events.
  `OPERATION_ID` BIGINT,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- False for a diagnostic event of a call that failed, and true for all other events.
  `IN_SUCCESSFUL_CONTRACT_CALL` BOOLEAN,
  -- The contract that emitted it. No value if the host did, outside any contract.
  `CONTRACT_ID` VARCHAR,
  -- 0 system, 1 contract, 2 diagnostic.
  `TYPE` INT,
  -- `ContractEventType`, then `System`, `Contract` or `Diagnostic`.
  `TYPE_STRING` VARCHAR,
  -- Its topics, each an XDR `SCVal`.
  `TOPICS` ARRAY<BYTES>,
  -- Its topics, as one array of SEP-51 JSON.
  `TOPICS_DECODED` VARCHAR,
  -- Its data, as an XDR `SCVal`.
  `DATA` BYTES,
  -- Its data, as SEP-51 JSON.
  `DATA_DECODED` VARCHAR,
  -- The whole event, always wrapped as an XDR `DiagnosticEvent`.
  `CONTRACT_EVENT_XDR` BYTES,
  -- Its first topic, such as `transfer`. No value if that is not a symbol.
  `EVENT_NAME` VARCHAR,
  -- The type of the operation that it came from, such as `payment`. No value if it is the whole transaction’s.
  `OPERATION_TYPE` VARCHAR,
  -- When a transaction’s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.
  `STAGE` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each diagnostic event: calls, errors, logs, metrics, and copies of contracts’ events, also from calls that failed. They are outside consensus, and only some lakes have them.
CREATE SOURCE STREAM IF NOT EXISTS `DIAGNOSTIC_EVENTS` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The id of the operation that emitted it. No value for fees and diagnostic events.
  `OPERATION_ID` BIGINT,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- False for a diagnostic event of a call that failed, and true for all other events.
  `IN_SUCCESSFUL_CONTRACT_CALL` BOOLEAN,
  -- The contract that emitted it. No value if the host did, outside any contract.
  `CONTRACT_ID` VARCHAR,
  -- 0 system, 1 contract, 2 diagnostic.
  `TYPE` INT,
  -- `ContractEventType`, then `System`, `Contract` or `Diagnostic`.
  `TYPE_STRING` VARCHAR,
  -- Its topics, each an XDR `SCVal`.
  `TOPICS` ARRAY<BYTES>,
  -- Its topics, as one array of SEP-51 JSON.
  `TOPICS_DECODED` VARCHAR,
  -- Its data, as an XDR `SCVal`.
  `DATA` BYTES,
  -- Its data, as SEP-51 JSON.
  `DATA_DECODED` VARCHAR,
  -- The whole event, always wrapped as an XDR `DiagnosticEvent`.
  `CONTRACT_EVENT_XDR` BYTES,
  -- Its first topic, such as `transfer`. No value if that is not a symbol.
  `EVENT_NAME` VARCHAR,
  -- The type of the operation that it came from, such as `payment`. No value if it is the whole transaction’s.
  `OPERATION_TYPE` VARCHAR,
  -- When a transaction’s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.
  `STAGE` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.diagnostic_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of diagnostic_events that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `DIAGNOSTIC_EVENTS_CURRENT` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The id of the operation that emitted it. No value for fees and diagnostic events.
  `OPERATION_ID` BIGINT,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- False for a diagnostic event of a call that failed, and true for all other events.
  `IN_SUCCESSFUL_CONTRACT_CALL` BOOLEAN,
  -- The contract that emitted it. No value if the host did, outside any contract.
  `CONTRACT_ID` VARCHAR,
  -- 0 system, 1 contract, 2 diagnostic.
  `TYPE` INT,
  -- `ContractEventType`, then `System`, `Contract` or `Diagnostic`.
  `TYPE_STRING` VARCHAR,
  -- Its topics, each an XDR `SCVal`.
  `TOPICS` ARRAY<BYTES>,
  -- Its topics, as one array of SEP-51 JSON.
  `TOPICS_DECODED` VARCHAR,
  -- Its data, as an XDR `SCVal`.
  `DATA` BYTES,
  -- Its data, as SEP-51 JSON.
  `DATA_DECODED` VARCHAR,
  -- The whole event, always wrapped as an XDR `DiagnosticEvent`.
  `CONTRACT_EVENT_XDR` BYTES,
  -- Its first topic, such as `transfer`. No value if that is not a symbol.
  `EVENT_NAME` VARCHAR,
  -- The type of the operation that it came from, such as `payment`. No value if it is the whole transaction’s.
  `OPERATION_TYPE` VARCHAR,
  -- When a transaction’s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.
  `STAGE` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.diagnostic_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each movement of value: fees, and every transfer, mint, burn and clawback of a classic asset or a contract’s token. A lake without unified events gives the same rows as one with them.
CREATE SOURCE STREAM IF NOT EXISTS `TOKEN_TRANSFER` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The operation’s id. No value for a fee.
  `OPERATION_ID` BIGINT,
  -- `transfer`, `mint`, `burn`, `clawback` or `fee`. An issuer that sends its own asset mints it, and one that receives it burns it.
  `EVENT_TOPIC` VARCHAR,
  -- The account, contract, pool or claimable balance that lost the amount. No value for a mint.
  `FROM` VARCHAR,
  -- The one that gained it. No value for a burn, a clawback or a fee.
  `TO` VARCHAR,
  -- `native`, or `<asset_type>:<asset_code>:<asset_issuer>`. No value for a custom token.
  `ASSET` VARCHAR,
  -- `native`, `credit_alphanum4` or `credit_alphanum12`. No value for a custom token.
  `ASSET_TYPE` VARCHAR,
  -- The asset’s code. No value for lumens and custom tokens.
  `ASSET_CODE` VARCHAR,
  -- The asset’s issuer. No value for lumens and custom tokens.
  `ASSET_ISSUER` VARCHAR,
  -- The amount in the token’s smallest unit, in decimal. The refund of a fee is negative.
  `AMOUNT_RAW` VARCHAR,
  -- The amount in units. No value for a custom token, whose decimals are unknown, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- The token’s contract. A classic asset has one whether it is deployed or not.
  `CONTRACT_ID` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The `M…` address made of `to` and `to_muxed_id`. No value without that id, or if `to` is not an account.
  `TO_MUXED` VARCHAR,
  -- The receiver’s muxed id or else the transaction’s id memo, in decimal. No value if neither applies.
  `TO_MUXED_ID` VARCHAR,
  -- The operation’s type, such as `payment`. No value for a fee.
  `OPERATION_TYPE` VARCHAR,
  -- Why the value moved: `payment` (also a new account’s funds and a path payment’s delivery), `trade`, `pool`, `claimable_balance`, `merge`, `clawback`, `inflation`, `contract`, `fee`, or `reconciliation` for lumens that a bug made or destroyed before protocol 8.
  `MOVEMENT` VARCHAR,
  -- The kind of the transaction’s memo, as in `transactions`.
  `MEMO_TYPE` VARCHAR,
  -- The transaction’s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- The exact bytes of a text or hash memo. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- The text, or the hash in base64, that is meant for the receiver in place of `to_muxed_id`. No value if there is none.
  `TO_MEMO` VARCHAR,
  -- The asset as `native` or `CODE:ISSUER`. No value for a custom token, which `contract_id` names.
  `TOKEN` VARCHAR,
  -- The kind of `to_memo`: `MemoTypeMemoText`, or `MemoTypeMemoHash` for bytes. A text and bytes that look alike are different receivers. No value without `to_memo`.
  `TO_MEMO_TYPE` VARCHAR,
  -- The exact bytes of `to_memo`. No value without it.
  `TO_MEMO_BYTES` BYTES,
  -- The sender’s muxed id, in decimal. No value unless a token’s event names the sender by a muxed address.
  `FROM_MUXED_ID` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.token_transfer',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of token_transfer that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `TOKEN_TRANSFER_CURRENT` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The operation’s id. No value for a fee.
  `OPERATION_ID` BIGINT,
  -- `transfer`, `mint`, `burn`, `clawback` or `fee`. An issuer that sends its own asset mints it, and one that receives it burns it.
  `EVENT_TOPIC` VARCHAR,
  -- The account, contract, pool or claimable balance that lost the amount. No value for a mint.
  `FROM` VARCHAR,
  -- The one that gained it. No value for a burn, a clawback or a fee.
  `TO` VARCHAR,
  -- `native`, or `<asset_type>:<asset_code>:<asset_issuer>`. No value for a custom token.
  `ASSET` VARCHAR,
  -- `native`, `credit_alphanum4` or `credit_alphanum12`. No value for a custom token.
  `ASSET_TYPE` VARCHAR,
  -- The asset’s code. No value for lumens and custom tokens.
  `ASSET_CODE` VARCHAR,
  -- The asset’s issuer. No value for lumens and custom tokens.
  `ASSET_ISSUER` VARCHAR,
  -- The amount in the token’s smallest unit, in decimal. The refund of a fee is negative.
  `AMOUNT_RAW` VARCHAR,
  -- The amount in units. No value for a custom token, whose decimals are unknown, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- The token’s contract. A classic asset has one whether it is deployed or not.
  `CONTRACT_ID` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The `M…` address made of `to` and `to_muxed_id`. No value without that id, or if `to` is not an account.
  `TO_MUXED` VARCHAR,
  -- The receiver’s muxed id or else the transaction’s id memo, in decimal. No value if neither applies.
  `TO_MUXED_ID` VARCHAR,
  -- The operation’s type, such as `payment`. No value for a fee.
  `OPERATION_TYPE` VARCHAR,
  -- Why the value moved: `payment` (also a new account’s funds and a path payment’s delivery), `trade`, `pool`, `claimable_balance`, `merge`, `clawback`, `inflation`, `contract`, `fee`, or `reconciliation` for lumens that a bug made or destroyed before protocol 8.
  `MOVEMENT` VARCHAR,
  -- The kind of the transaction’s memo, as in `transactions`.
  `MEMO_TYPE` VARCHAR,
  -- The transaction’s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- The exact bytes of a text or hash memo. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- The text, or the hash in base64, that is meant for the receiver in place of `to_muxed_id`. No value if there is none.
  `TO_MEMO` VARCHAR,
  -- The asset as `native` or `CODE:ISSUER`. No value for a custom token, which `contract_id` names.
  `TOKEN` VARCHAR,
  -- The kind of `to_memo`: `MemoTypeMemoText`, or `MemoTypeMemoHash` for bytes. A text and bytes that look alike are different receivers. No value without `to_memo`.
  `TO_MEMO_TYPE` VARCHAR,
  -- The exact bytes of `to_memo`. No value without it.
  `TO_MEMO_BYTES` BYTES,
  -- The sender’s muxed id, in decimal. No value unless a token’s event names the sender by a muxed address.
  `FROM_MUXED_ID` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.token_transfer',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each account that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `ACCOUNTS` (
  -- The record’s key: `account_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The account’s address.
  `ACCOUNT_ID` VARCHAR,
  -- Its lumens.
  `BALANCE` DECIMAL(19, 7),
  -- The lumens that its offers would buy.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- The lumens that its offers would sell.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- The sequence number of its last transaction.
  `SEQUENCE_NUMBER` BIGINT,
  -- The ledger in which that number last changed, if the entry records it.
  `SEQUENCE_LEDGER` BIGINT,
  -- When that was, in seconds since the Unix epoch.
  `SEQUENCE_TIME` DECIMAL(20, 0),
  -- How many trustlines, offers, signers and data entries it owns.
  `NUM_SUBENTRIES` BIGINT,
  -- The account that it votes for in inflation.
  `INFLATION_DESTINATION` VARCHAR,
  -- Its flags: 1 authorisation required, 2 revocable, 4 immutable, 8 clawback enabled.
  `FLAGS` BIGINT,
  -- The domain that it names as its own.
  `HOME_DOMAIN` VARCHAR,
  -- The weight of its own key.
  `MASTER_WEIGHT` INT,
  -- The weight that low-risk operations need.
  `THRESHOLD_LOW` INT,
  -- The weight that medium-risk operations need.
  `THRESHOLD_MEDIUM` INT,
  -- The weight that high-risk operations need.
  `THRESHOLD_HIGH` INT,
  -- The account that pays its reserve.
  `SPONSOR` VARCHAR,
  -- How many of its reserves others pay.
  `NUM_SPONSORED` BIGINT,
  -- How many reserves it pays for others.
  `NUM_SPONSORING` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.accounts',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in accounts, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `ACCOUNTS_CURRENT` (
  -- The record’s key: `account_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The account’s address.
  `ACCOUNT_ID` VARCHAR,
  -- Its lumens.
  `BALANCE` DECIMAL(19, 7),
  -- The lumens that its offers would buy.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- The lumens that its offers would sell.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- The sequence number of its last transaction.
  `SEQUENCE_NUMBER` BIGINT,
  -- The ledger in which that number last changed, if the entry records it.
  `SEQUENCE_LEDGER` BIGINT,
  -- When that was, in seconds since the Unix epoch.
  `SEQUENCE_TIME` DECIMAL(20, 0),
  -- How many trustlines, offers, signers and data entries it owns.
  `NUM_SUBENTRIES` BIGINT,
  -- The account that it votes for in inflation.
  `INFLATION_DESTINATION` VARCHAR,
  -- Its flags: 1 authorisation required, 2 revocable, 4 immutable, 8 clawback enabled.
  `FLAGS` BIGINT,
  -- The domain that it names as its own.
  `HOME_DOMAIN` VARCHAR,
  -- The weight of its own key.
  `MASTER_WEIGHT` INT,
  -- The weight that low-risk operations need.
  `THRESHOLD_LOW` INT,
  -- The weight that medium-risk operations need.
  `THRESHOLD_MEDIUM` INT,
  -- The weight that high-risk operations need.
  `THRESHOLD_HIGH` INT,
  -- The account that pays its reserve.
  `SPONSOR` VARCHAR,
  -- How many of its reserves others pay.
  `NUM_SPONSORED` BIGINT,
  -- How many reserves it pays for others.
  `NUM_SPONSORING` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.accounts',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- The keys that can sign for an account, its own among them. Whenever one of an account’s signers changes, each of them gets a row.
CREATE SOURCE STREAM IF NOT EXISTS `SIGNERS` (
  -- The record’s key: `<account_id>:<signer>`
  `RECORD_KEY` VARCHAR KEY,
  -- The account’s address.
  `ACCOUNT_ID` VARCHAR,
  -- The key: `G…` for an ed25519 key, `T…` for a pre-authorised transaction, `X…` for a hash, `P…` for a signed payload.
  `SIGNER` VARCHAR,
  -- Its weight. A signer that was taken off a surviving account shows 0.
  `WEIGHT` BIGINT,
  -- The account that pays the signer’s reserve. No value if the account itself does.
  `SPONSOR` VARCHAR,
  -- Its weight when the ledger began. No value if it was not a signer then.
  `PREVIOUS_WEIGHT` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.signers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in signers, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `SIGNERS_CURRENT` (
  -- The record’s key: `<account_id>:<signer>`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The account’s address.
  `ACCOUNT_ID` VARCHAR,
  -- The key: `G…` for an ed25519 key, `T…` for a pre-authorised transaction, `X…` for a hash, `P…` for a signed payload.
  `SIGNER` VARCHAR,
  -- Its weight. A signer that was taken off a surviving account shows 0.
  `WEIGHT` BIGINT,
  -- The account that pays the signer’s reserve. No value if the account itself does.
  `SPONSOR` VARCHAR,
  -- Its weight when the ledger began. No value if it was not a signer then.
  `PREVIOUS_WEIGHT` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.signers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each trustline that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `TRUSTLINES` (
  -- The record’s key: `<account_id>:<asset_code>:<asset_issuer>`, or `<account_id>:<liquidity_pool_id_strkey>` for pool shares.
  `RECORD_KEY` VARCHAR KEY,
  -- The XDR `LedgerKey`.
  `LEDGER_KEY` BYTES,
  -- The account that owns it.
  `ACCOUNT_ID` VARCHAR,
  -- `credit_alphanum4`, `credit_alphanum12` or `pool_share`.
  `ASSET_TYPE` VARCHAR,
  -- The asset’s code. No value for pool shares.
  `ASSET_CODE` VARCHAR,
  -- The asset’s issuer. No value for pool shares.
  `ASSET_ISSUER` VARCHAR,
  -- The asset’s id, as in the other tables. The shares of all pools have one and the same.
  `ASSET_ID` BIGINT,
  -- The pool whose shares it holds, in hex. No value for an asset.
  `LIQUIDITY_POOL_ID` VARCHAR,
  -- That pool’s `L…` address. No value for an asset.
  `LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- How much it holds.
  `BALANCE` DECIMAL(19, 7),
  -- The most that it may hold. Unlike the balance, this is in stroops.
  `TRUST_LINE_LIMIT` BIGINT,
  -- How much the account’s offers would buy.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- How much the account’s offers would sell.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- Its flags: 1 authorised, 2 authorised only to keep its offers, 4 clawback enabled.
  `FLAGS` BIGINT,
  -- The account that pays its reserve. No value if its owner does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset as `CODE:ISSUER`, as in `balances` and a watchlist. No value for pool shares.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.trustlines',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in trustlines, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `TRUSTLINES_CURRENT` (
  -- The record’s key: `<account_id>:<asset_code>:<asset_issuer>`, or `<account_id>:<liquidity_pool_id_strkey>` for pool shares.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The XDR `LedgerKey`.
  `LEDGER_KEY` BYTES,
  -- The account that owns it.
  `ACCOUNT_ID` VARCHAR,
  -- `credit_alphanum4`, `credit_alphanum12` or `pool_share`.
  `ASSET_TYPE` VARCHAR,
  -- The asset’s code. No value for pool shares.
  `ASSET_CODE` VARCHAR,
  -- The asset’s issuer. No value for pool shares.
  `ASSET_ISSUER` VARCHAR,
  -- The asset’s id, as in the other tables. The shares of all pools have one and the same.
  `ASSET_ID` BIGINT,
  -- The pool whose shares it holds, in hex. No value for an asset.
  `LIQUIDITY_POOL_ID` VARCHAR,
  -- That pool’s `L…` address. No value for an asset.
  `LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- How much it holds.
  `BALANCE` DECIMAL(19, 7),
  -- The most that it may hold. Unlike the balance, this is in stroops.
  `TRUST_LINE_LIMIT` BIGINT,
  -- How much the account’s offers would buy.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- How much the account’s offers would sell.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- Its flags: 1 authorised, 2 authorised only to keep its offers, 4 clawback enabled.
  `FLAGS` BIGINT,
  -- The account that pays its reserve. No value if its owner does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset as `CODE:ISSUER`, as in `balances` and a watchlist. No value for pool shares.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.trustlines',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each offer that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `OFFERS` (
  -- The record’s key: `offer_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The account that made it.
  `SELLER_ID` VARCHAR,
  -- Its id.
  `OFFER_ID` BIGINT,
  -- The type of the asset on offer: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `SELLING_ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `SELLING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `SELLING_ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `SELLING_ASSET_ID` BIGINT,
  -- The type of the asset that is wanted in return.
  `BUYING_ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `BUYING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `BUYING_ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `BUYING_ASSET_ID` BIGINT,
  -- How much is still on offer.
  `AMOUNT` DECIMAL(19, 7),
  -- The price’s numerator.
  `PRICEN` INT,
  -- The price’s denominator.
  `PRICED` INT,
  -- How much is wanted for one unit on offer: `pricen` over `priced`, as a float.
  `PRICE` DOUBLE,
  -- Its flags: 1 passive.
  `FLAGS` BIGINT,
  -- The account that pays its reserve. No value if the seller does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset on offer: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that is wanted in return, spelt the same way.
  `BUYING_TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.offers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in offers, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `OFFERS_CURRENT` (
  -- The record’s key: `offer_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The account that made it.
  `SELLER_ID` VARCHAR,
  -- Its id.
  `OFFER_ID` BIGINT,
  -- The type of the asset on offer: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `SELLING_ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `SELLING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `SELLING_ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `SELLING_ASSET_ID` BIGINT,
  -- The type of the asset that is wanted in return.
  `BUYING_ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `BUYING_ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `BUYING_ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `BUYING_ASSET_ID` BIGINT,
  -- How much is still on offer.
  `AMOUNT` DECIMAL(19, 7),
  -- The price’s numerator.
  `PRICEN` INT,
  -- The price’s denominator.
  `PRICED` INT,
  -- How much is wanted for one unit on offer: `pricen` over `priced`, as a float.
  `PRICE` DOUBLE,
  -- Its flags: 1 passive.
  `FLAGS` BIGINT,
  -- The account that pays its reserve. No value if the seller does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset on offer: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `SELLING_TOKEN` VARCHAR,
  -- The asset that is wanted in return, spelt the same way.
  `BUYING_TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.offers',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each liquidity pool that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `LIQUIDITY_POOLS` (
  -- The record’s key: `liquidity_pool_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The pool’s id, in hex.
  `LIQUIDITY_POOL_ID` VARCHAR,
  -- Its `L…` address.
  `LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- How it sets prices: `constant_product`.
  `TYPE` VARCHAR,
  -- What it keeps of each trade, in basis points.
  `FEE` INT,
  -- How many accounts have a trustline for its shares.
  `TRUSTLINE_COUNT` BIGINT,
  -- All its shares.
  `POOL_SHARE_COUNT` DECIMAL(19, 7),
  -- The type of its first asset: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_A_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_A_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_A_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_A_ID` BIGINT,
  -- How much of it the pool holds.
  `ASSET_A_AMOUNT` DECIMAL(19, 7),
  -- The type of its second asset.
  `ASSET_B_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_B_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_B_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_B_ID` BIGINT,
  -- How much of it the pool holds.
  `ASSET_B_AMOUNT` DECIMAL(19, 7),
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Its first asset: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `TOKEN_A` VARCHAR,
  -- Its second asset, spelt the same way.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.liquidity_pools',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in liquidity_pools, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `LIQUIDITY_POOLS_CURRENT` (
  -- The record’s key: `liquidity_pool_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The pool’s id, in hex.
  `LIQUIDITY_POOL_ID` VARCHAR,
  -- Its `L…` address.
  `LIQUIDITY_POOL_ID_STRKEY` VARCHAR,
  -- How it sets prices: `constant_product`.
  `TYPE` VARCHAR,
  -- What it keeps of each trade, in basis points.
  `FEE` INT,
  -- How many accounts have a trustline for its shares.
  `TRUSTLINE_COUNT` BIGINT,
  -- All its shares.
  `POOL_SHARE_COUNT` DECIMAL(19, 7),
  -- The type of its first asset: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_A_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_A_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_A_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_A_ID` BIGINT,
  -- How much of it the pool holds.
  `ASSET_A_AMOUNT` DECIMAL(19, 7),
  -- The type of its second asset.
  `ASSET_B_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_B_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_B_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_B_ID` BIGINT,
  -- How much of it the pool holds.
  `ASSET_B_AMOUNT` DECIMAL(19, 7),
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- Its first asset: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `TOKEN_A` VARCHAR,
  -- Its second asset, spelt the same way.
  `TOKEN_B` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.liquidity_pools',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each claimable balance that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `CLAIMABLE_BALANCES` (
  -- The record’s key: `balance_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The XDR of its id, in 72 hex digits.
  `BALANCE_ID` VARCHAR,
  -- Its `B…` address.
  `BALANCE_ID_STRKEY` VARCHAR,
  -- Who may claim it and when: an array of objects with a `destination` and a `predicate`.
  `CLAIMANTS` VARCHAR,
  -- The type of the asset that it holds: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_ID` BIGINT,
  -- How much it holds.
  `ASSET_AMOUNT` DECIMAL(19, 7),
  -- The account that pays its reserve.
  `SPONSOR` VARCHAR,
  -- Its flags: 1 clawback enabled.
  `FLAGS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset that it holds: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.claimable_balances',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in claimable_balances, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `CLAIMABLE_BALANCES_CURRENT` (
  -- The record’s key: `balance_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The XDR of its id, in 72 hex digits.
  `BALANCE_ID` VARCHAR,
  -- Its `B…` address.
  `BALANCE_ID_STRKEY` VARCHAR,
  -- Who may claim it and when: an array of objects with a `destination` and a `predicate`.
  `CLAIMANTS` VARCHAR,
  -- The type of the asset that it holds: `native`, `credit_alphanum4` or `credit_alphanum12`.
  `ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens.
  `ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens.
  `ASSET_ISSUER` VARCHAR,
  -- That asset’s id.
  `ASSET_ID` BIGINT,
  -- How much it holds.
  `ASSET_AMOUNT` DECIMAL(19, 7),
  -- The account that pays its reserve.
  `SPONSOR` VARCHAR,
  -- Its flags: 1 clawback enabled.
  `FLAGS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset that it holds: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.
  `TOKEN` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.claimable_balances',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each named value of an account that a ledger created, changed or removed.
CREATE SOURCE STREAM IF NOT EXISTS `DATA_ENTRIES` (
  -- The record’s key: `<account_id>:<name>`. A backslash and any byte that is not printable ASCII are escaped, as in `\\`, `\n` and `\xff`.
  `RECORD_KEY` VARCHAR KEY,
  -- The account that owns it.
  `ACCOUNT_ID` VARCHAR,
  -- Its name. Each byte that is not UTF-8 shows as U+FFFD; the key has the exact bytes.
  `NAME` VARCHAR,
  -- Its value, of up to 64 bytes.
  `VALUE` BYTES,
  -- The account that pays its reserve. No value if its owner does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.data_entries',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in data_entries, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `DATA_ENTRIES_CURRENT` (
  -- The record’s key: `<account_id>:<name>`. A backslash and any byte that is not printable ASCII are escaped, as in `\\`, `\n` and `\xff`.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The account that owns it.
  `ACCOUNT_ID` VARCHAR,
  -- Its name. Each byte that is not UTF-8 shows as U+FFFD; the key has the exact bytes.
  `NAME` VARCHAR,
  -- Its value, of up to 64 bytes.
  `VALUE` BYTES,
  -- The account that pays its reserve. No value if its owner does.
  `SPONSOR` VARCHAR,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.data_entries',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each entry of contract storage that a ledger created, changed, restored or removed. The nonces of authorisations are left out.
CREATE SOURCE STREAM IF NOT EXISTS `CONTRACT_DATA` (
  -- The record’s key: `ledger_key_hash`
  `RECORD_KEY` VARCHAR KEY,
  -- The contract that owns it.
  `CONTRACT_ID` VARCHAR,
  -- The type of its key, such as `ScValTypeScvVec`.
  `CONTRACT_KEY_TYPE` VARCHAR,
  -- `ContractDataDurabilityTemporary` or `ContractDataDurabilityPersistent`.
  `CONTRACT_DURABILITY` VARCHAR,
  -- The type of the asset whose contract this is. No value unless the entry is an asset contract’s instance.
  `ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens and other entries.
  `ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens and other entries.
  `ASSET_ISSUER` VARCHAR,
  -- The contract whose balance this is. No value unless the entry is shaped like an asset contract’s balance, which any contract can imitate.
  `BALANCE_HOLDER` VARCHAR,
  -- That balance in stroops, in decimal. No value for other entries.
  `BALANCE` VARCHAR,
  -- The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
  `LEDGER_KEY_HASH` VARCHAR,
  -- The XDR `LedgerKey`: despite the name, not its hash.
  `LEDGER_KEY_HASH_BASE_64` BYTES,
  -- The key, as an XDR `SCVal`.
  `KEY` BYTES,
  -- The key, as SEP-51 JSON.
  `KEY_DECODED` VARCHAR,
  -- The value, as an XDR `SCVal`.
  `VAL` BYTES,
  -- The value, as SEP-51 JSON.
  `VAL_DECODED` VARCHAR,
  -- The XDR `ContractDataEntry`.
  `CONTRACT_DATA_XDR` BYTES,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset whose contract this is: `native` or `CODE:ISSUER`, as in `balances` and a watchlist. No value unless the entry is an asset contract’s instance.
  `TOKEN` VARCHAR,
  -- The key, as plain JSON like that of `contract_calls`. No value if it is void.
  `KEY_PLAIN` VARCHAR,
  -- The value, likewise. An instance’s own storage is under `storage`.
  `VAL_PLAIN` VARCHAR,
  -- The Wasm that the contract runs, in hex: `contract_code_hash` in `contract_code`. No value unless the entry is an instance that names one, or the entry in which an owner keeps it for those that refer to its tag.
  `WASM_HASH` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_data',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in contract_data, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `CONTRACT_DATA_CURRENT` (
  -- The record’s key: `ledger_key_hash`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The contract that owns it.
  `CONTRACT_ID` VARCHAR,
  -- The type of its key, such as `ScValTypeScvVec`.
  `CONTRACT_KEY_TYPE` VARCHAR,
  -- `ContractDataDurabilityTemporary` or `ContractDataDurabilityPersistent`.
  `CONTRACT_DURABILITY` VARCHAR,
  -- The type of the asset whose contract this is. No value unless the entry is an asset contract’s instance.
  `ASSET_TYPE` VARCHAR,
  -- That asset’s code. No value for lumens and other entries.
  `ASSET_CODE` VARCHAR,
  -- That asset’s issuer. No value for lumens and other entries.
  `ASSET_ISSUER` VARCHAR,
  -- The contract whose balance this is. No value unless the entry is shaped like an asset contract’s balance, which any contract can imitate.
  `BALANCE_HOLDER` VARCHAR,
  -- That balance in stroops, in decimal. No value for other entries.
  `BALANCE` VARCHAR,
  -- The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
  `LEDGER_KEY_HASH` VARCHAR,
  -- The XDR `LedgerKey`: despite the name, not its hash.
  `LEDGER_KEY_HASH_BASE_64` BYTES,
  -- The key, as an XDR `SCVal`.
  `KEY` BYTES,
  -- The key, as SEP-51 JSON.
  `KEY_DECODED` VARCHAR,
  -- The value, as an XDR `SCVal`.
  `VAL` BYTES,
  -- The value, as SEP-51 JSON.
  `VAL_DECODED` VARCHAR,
  -- The XDR `ContractDataEntry`.
  `CONTRACT_DATA_XDR` BYTES,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The asset whose contract this is: `native` or `CODE:ISSUER`, as in `balances` and a watchlist. No value unless the entry is an asset contract’s instance.
  `TOKEN` VARCHAR,
  -- The key, as plain JSON like that of `contract_calls`. No value if it is void.
  `KEY_PLAIN` VARCHAR,
  -- The value, likewise. An instance’s own storage is under `storage`.
  `VAL_PLAIN` VARCHAR,
  -- The Wasm that the contract runs, in hex: `contract_code_hash` in `contract_code`. No value unless the entry is an instance that names one, or the entry in which an owner keeps it for those that refer to its tag.
  `WASM_HASH` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_data',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each Wasm module that a ledger uploaded, changed or restored. The Wasm itself is left out.
CREATE SOURCE STREAM IF NOT EXISTS `CONTRACT_CODE` (
  -- The record’s key: `contract_code_hash`
  `RECORD_KEY` VARCHAR KEY,
  -- The SHA-256 of the Wasm, in hex.
  `CONTRACT_CODE_HASH` VARCHAR,
  -- 1 if the entry records the counts below, and 0 if not.
  `CONTRACT_CODE_EXT_V` INT,
  -- The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
  `LEDGER_KEY_HASH` VARCHAR,
  -- The XDR `LedgerKey`: despite the name, not its hash.
  `LEDGER_KEY_HASH_BASE_64` BYTES,
  -- How many instructions the module has. No value if the entry records no counts.
  `N_INSTRUCTIONS` BIGINT,
  -- How many functions it has, if recorded.
  `N_FUNCTIONS` BIGINT,
  -- How many globals it has, if recorded.
  `N_GLOBALS` BIGINT,
  -- How many table entries it has, if recorded.
  `N_TABLE_ENTRIES` BIGINT,
  -- How many types it has, if recorded.
  `N_TYPES` BIGINT,
  -- How many data segments it has, if recorded.
  `N_DATA_SEGMENTS` BIGINT,
  -- How many element segments it has, if recorded.
  `N_ELEM_SEGMENTS` BIGINT,
  -- How many imports it has, if recorded.
  `N_IMPORTS` BIGINT,
  -- How many exports it has, if recorded.
  `N_EXPORTS` BIGINT,
  -- How many bytes its data segments hold, if recorded.
  `N_DATA_SEGMENT_BYTES` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_code',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in contract_code, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `CONTRACT_CODE_CURRENT` (
  -- The record’s key: `contract_code_hash`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The SHA-256 of the Wasm, in hex.
  `CONTRACT_CODE_HASH` VARCHAR,
  -- 1 if the entry records the counts below, and 0 if not.
  `CONTRACT_CODE_EXT_V` INT,
  -- The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.
  `LEDGER_KEY_HASH` VARCHAR,
  -- The XDR `LedgerKey`: despite the name, not its hash.
  `LEDGER_KEY_HASH_BASE_64` BYTES,
  -- How many instructions the module has. No value if the entry records no counts.
  `N_INSTRUCTIONS` BIGINT,
  -- How many functions it has, if recorded.
  `N_FUNCTIONS` BIGINT,
  -- How many globals it has, if recorded.
  `N_GLOBALS` BIGINT,
  -- How many table entries it has, if recorded.
  `N_TABLE_ENTRIES` BIGINT,
  -- How many types it has, if recorded.
  `N_TYPES` BIGINT,
  -- How many data segments it has, if recorded.
  `N_DATA_SEGMENTS` BIGINT,
  -- How many element segments it has, if recorded.
  `N_ELEM_SEGMENTS` BIGINT,
  -- How many imports it has, if recorded.
  `N_IMPORTS` BIGINT,
  -- How many exports it has, if recorded.
  `N_EXPORTS` BIGINT,
  -- How many bytes its data segments hold, if recorded.
  `N_DATA_SEGMENT_BYTES` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_code',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each of the network’s Soroban settings that a ledger created or changed. Only the columns of that setting have a value.
CREATE SOURCE STREAM IF NOT EXISTS `CONFIG_SETTINGS` (
  -- The record’s key: `config_setting_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The number of its XDR `ConfigSettingID`. Setting 13, the position of the eviction scan, has no columns.
  `CONFIG_SETTING_ID` INT,
  -- Setting 0: the largest Wasm module, in bytes.
  `CONTRACT_MAX_SIZE_BYTES` BIGINT,
  -- Setting 1: the most instructions in a ledger.
  `LEDGER_MAX_INSTRUCTIONS` BIGINT,
  -- Setting 1: the most instructions in a transaction.
  `TX_MAX_INSTRUCTIONS` BIGINT,
  -- Setting 1: the stroops for 10,000 instructions.
  `FEE_RATE_PER_INSTRUCTIONS_INCREMENT` BIGINT,
  -- Setting 1: the most memory for a transaction, in bytes.
  `TX_MEMORY_LIMIT` BIGINT,
  -- Setting 2: the most entries that a ledger may read from disk.
  `LEDGER_MAX_DISK_READ_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a ledger may read from disk.
  `LEDGER_MAX_DISK_READ_BYTES` BIGINT,
  -- Setting 2: the most entries that a ledger may write.
  `LEDGER_MAX_WRITE_LEDGER_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a ledger may write.
  `LEDGER_MAX_WRITE_BYTES` BIGINT,
  -- Setting 2: the most entries that a transaction may read from disk.
  `TX_MAX_DISK_READ_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a transaction may read from disk.
  `TX_MAX_DISK_READ_BYTES` BIGINT,
  -- Setting 2: the most entries that a transaction may write.
  `TX_MAX_WRITE_LEDGER_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a transaction may write.
  `TX_MAX_WRITE_BYTES` BIGINT,
  -- Setting 2: the stroops for reading an entry from disk.
  `FEE_DISK_READ_LEDGER_ENTRY` BIGINT,
  -- Setting 2: the stroops for writing an entry.
  `FEE_WRITE_LEDGER_ENTRY` BIGINT,
  -- Setting 2: the stroops for reading a kilobyte from disk.
  `FEE_DISK_READ_1KB` BIGINT,
  -- Setting 2: the size of state, in bytes, above which rent climbs steeply.
  `SOROBAN_STATE_TARGET_SIZE_BYTES` BIGINT,
  -- Setting 2: the rent for a kilobyte when there is no state, in stroops.
  `RENT_FEE_1KB_SOROBAN_STATE_SIZE_LOW` BIGINT,
  -- Setting 2: the rent for a kilobyte at the target size, in stroops.
  `RENT_FEE_1KB_SOROBAN_STATE_SIZE_HIGH` BIGINT,
  -- Setting 2: how many times faster rent climbs above the target size.
  `SOROBAN_STATE_RENT_FEE_GROWTH_FACTOR` BIGINT,
  -- Setting 3: the stroops for a kilobyte in the history archives.
  `FEE_HISTORICAL_1KB` BIGINT,
  -- Setting 4: the most bytes of events from a transaction.
  `TX_MAX_CONTRACT_EVENTS_SIZE_BYTES` BIGINT,
  -- Setting 4: the stroops for a kilobyte of events.
  `FEE_CONTRACT_EVENTS_1KB` BIGINT,
  -- Setting 5: the most bytes of Soroban transactions in a ledger.
  `LEDGER_MAX_TXS_SIZE_BYTES` BIGINT,
  -- Setting 5: the largest Soroban transaction, in bytes.
  `TX_MAX_SIZE_BYTES` BIGINT,
  -- Setting 5: the stroops for a kilobyte of transaction.
  `FEE_TX_SIZE_1KB` BIGINT,
  -- Setting 6: the instructions that each kind of host work counts as: an array of objects with a `ConstTerm` and a `LinearTerm`.
  `CONTRACT_COST_PARAMS_CPU_INSNS` VARCHAR,
  -- Setting 7: the memory that each kind of host work counts as, in the same form.
  `CONTRACT_COST_PARAMS_MEM_BYTES` VARCHAR,
  -- Setting 8: the largest key of contract data, in bytes.
  `CONTRACT_DATA_KEY_SIZE_BYTES` BIGINT,
  -- Setting 9: the largest entry of contract data, in bytes.
  `CONTRACT_DATA_ENTRY_SIZE_BYTES` BIGINT,
  -- Setting 10: the longest lifetime, in ledgers.
  `MAX_ENTRY_TTL` BIGINT,
  -- Setting 10: the lifetime that a temporary entry starts with, in ledgers.
  `MIN_TEMPORARY_TTL` BIGINT,
  -- Setting 10: the lifetime that a persistent entry starts with, in ledgers.
  `MIN_PERSISTENT_TTL` BIGINT,
  -- Setting 10: the ledgers that one payment of rent lasts for a persistent entry.
  `PERSISTENT_RENT_RATE_DENOMINATOR` BIGINT,
  -- Setting 10: the ledgers that one payment of rent lasts for a temporary entry.
  `TEMP_RENT_RATE_DENOMINATOR` BIGINT,
  -- Setting 10: the most entries that a ledger may evict.
  `MAX_ENTRIES_TO_ARCHIVE` BIGINT,
  -- Setting 10: how many samples of the state’s size are averaged.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW_SAMPLE_SIZE` BIGINT,
  -- Setting 10: the ledgers between those samples.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW_SAMPLE_PERIOD` BIGINT,
  -- Setting 10: the bytes that a ledger scans for entries to evict.
  `EVICTION_SCAN_SIZE` BIGINT,
  -- Setting 10: the level of the bucket list at which that scan starts.
  `STARTING_EVICTION_SCAN_LEVEL` BIGINT,
  -- Setting 11: the most Soroban transactions in a ledger.
  `LEDGER_MAX_TX_COUNT` BIGINT,
  -- Setting 12: the latest samples of the state’s size, in bytes.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW` ARRAY<DECIMAL(20, 0)>,
  -- Setting 14: the most clusters of transactions that run side by side.
  `LEDGER_MAX_DEPENDENT_TX_CLUSTERS` BIGINT,
  -- Setting 15: the most keys in a transaction’s footprint.
  `TX_MAX_FOOTPRINT_ENTRIES` BIGINT,
  -- Setting 15: the stroops for writing a kilobyte.
  `FEE_WRITE_1KB` BIGINT,
  -- Setting 16: the time that validators aim for between ledgers.
  `LEDGER_TARGET_CLOSE_TIME_MILLISECONDS` BIGINT,
  -- Setting 16: how long the first round of nomination may take.
  `NOMINATION_TIMEOUT_INITIAL_MILLISECONDS` BIGINT,
  -- Setting 16: how much longer each further round of nomination may take.
  `NOMINATION_TIMEOUT_INCREMENT_MILLISECONDS` BIGINT,
  -- Setting 16: how long the first ballot may take.
  `BALLOT_TIMEOUT_INITIAL_MILLISECONDS` BIGINT,
  -- Setting 16: how much longer each further ballot may take.
  `BALLOT_TIMEOUT_INCREMENT_MILLISECONDS` BIGINT,
  -- Setting 17: the XDR `LedgerKey` of each frozen entry.
  `FROZEN_LEDGER_KEYS` ARRAY<BYTES>,
  -- Setting 18: the XDR `LedgerKey` of each entry to freeze.
  `FROZEN_LEDGER_KEYS_TO_FREEZE` ARRAY<BYTES>,
  -- Setting 18: the XDR `LedgerKey` of each entry to release.
  `FROZEN_LEDGER_KEYS_TO_UNFREEZE` ARRAY<BYTES>,
  -- Setting 19: the hashes of the transactions that may touch frozen entries, in hex.
  `FREEZE_BYPASS_TXS` ARRAY<VARCHAR>,
  -- Setting 20: the hashes to add to those.
  `FREEZE_BYPASS_TXS_TO_ADD` ARRAY<VARCHAR>,
  -- Setting 20: the hashes to take from those.
  `FREEZE_BYPASS_TXS_TO_REMOVE` ARRAY<VARCHAR>,
  -- No setting gives this a value. stellar-etl has the column from a preview of Soroban.
  `AUTO_BUMP_LEDGERS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.config_settings',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in config_settings, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `CONFIG_SETTINGS_CURRENT` (
  -- The record’s key: `config_setting_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The number of its XDR `ConfigSettingID`. Setting 13, the position of the eviction scan, has no columns.
  `CONFIG_SETTING_ID` INT,
  -- Setting 0: the largest Wasm module, in bytes.
  `CONTRACT_MAX_SIZE_BYTES` BIGINT,
  -- Setting 1: the most instructions in a ledger.
  `LEDGER_MAX_INSTRUCTIONS` BIGINT,
  -- Setting 1: the most instructions in a transaction.
  `TX_MAX_INSTRUCTIONS` BIGINT,
  -- Setting 1: the stroops for 10,000 instructions.
  `FEE_RATE_PER_INSTRUCTIONS_INCREMENT` BIGINT,
  -- Setting 1: the most memory for a transaction, in bytes.
  `TX_MEMORY_LIMIT` BIGINT,
  -- Setting 2: the most entries that a ledger may read from disk.
  `LEDGER_MAX_DISK_READ_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a ledger may read from disk.
  `LEDGER_MAX_DISK_READ_BYTES` BIGINT,
  -- Setting 2: the most entries that a ledger may write.
  `LEDGER_MAX_WRITE_LEDGER_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a ledger may write.
  `LEDGER_MAX_WRITE_BYTES` BIGINT,
  -- Setting 2: the most entries that a transaction may read from disk.
  `TX_MAX_DISK_READ_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a transaction may read from disk.
  `TX_MAX_DISK_READ_BYTES` BIGINT,
  -- Setting 2: the most entries that a transaction may write.
  `TX_MAX_WRITE_LEDGER_ENTRIES` BIGINT,
  -- Setting 2: the most bytes that a transaction may write.
  `TX_MAX_WRITE_BYTES` BIGINT,
  -- Setting 2: the stroops for reading an entry from disk.
  `FEE_DISK_READ_LEDGER_ENTRY` BIGINT,
  -- Setting 2: the stroops for writing an entry.
  `FEE_WRITE_LEDGER_ENTRY` BIGINT,
  -- Setting 2: the stroops for reading a kilobyte from disk.
  `FEE_DISK_READ_1KB` BIGINT,
  -- Setting 2: the size of state, in bytes, above which rent climbs steeply.
  `SOROBAN_STATE_TARGET_SIZE_BYTES` BIGINT,
  -- Setting 2: the rent for a kilobyte when there is no state, in stroops.
  `RENT_FEE_1KB_SOROBAN_STATE_SIZE_LOW` BIGINT,
  -- Setting 2: the rent for a kilobyte at the target size, in stroops.
  `RENT_FEE_1KB_SOROBAN_STATE_SIZE_HIGH` BIGINT,
  -- Setting 2: how many times faster rent climbs above the target size.
  `SOROBAN_STATE_RENT_FEE_GROWTH_FACTOR` BIGINT,
  -- Setting 3: the stroops for a kilobyte in the history archives.
  `FEE_HISTORICAL_1KB` BIGINT,
  -- Setting 4: the most bytes of events from a transaction.
  `TX_MAX_CONTRACT_EVENTS_SIZE_BYTES` BIGINT,
  -- Setting 4: the stroops for a kilobyte of events.
  `FEE_CONTRACT_EVENTS_1KB` BIGINT,
  -- Setting 5: the most bytes of Soroban transactions in a ledger.
  `LEDGER_MAX_TXS_SIZE_BYTES` BIGINT,
  -- Setting 5: the largest Soroban transaction, in bytes.
  `TX_MAX_SIZE_BYTES` BIGINT,
  -- Setting 5: the stroops for a kilobyte of transaction.
  `FEE_TX_SIZE_1KB` BIGINT,
  -- Setting 6: the instructions that each kind of host work counts as: an array of objects with a `ConstTerm` and a `LinearTerm`.
  `CONTRACT_COST_PARAMS_CPU_INSNS` VARCHAR,
  -- Setting 7: the memory that each kind of host work counts as, in the same form.
  `CONTRACT_COST_PARAMS_MEM_BYTES` VARCHAR,
  -- Setting 8: the largest key of contract data, in bytes.
  `CONTRACT_DATA_KEY_SIZE_BYTES` BIGINT,
  -- Setting 9: the largest entry of contract data, in bytes.
  `CONTRACT_DATA_ENTRY_SIZE_BYTES` BIGINT,
  -- Setting 10: the longest lifetime, in ledgers.
  `MAX_ENTRY_TTL` BIGINT,
  -- Setting 10: the lifetime that a temporary entry starts with, in ledgers.
  `MIN_TEMPORARY_TTL` BIGINT,
  -- Setting 10: the lifetime that a persistent entry starts with, in ledgers.
  `MIN_PERSISTENT_TTL` BIGINT,
  -- Setting 10: the ledgers that one payment of rent lasts for a persistent entry.
  `PERSISTENT_RENT_RATE_DENOMINATOR` BIGINT,
  -- Setting 10: the ledgers that one payment of rent lasts for a temporary entry.
  `TEMP_RENT_RATE_DENOMINATOR` BIGINT,
  -- Setting 10: the most entries that a ledger may evict.
  `MAX_ENTRIES_TO_ARCHIVE` BIGINT,
  -- Setting 10: how many samples of the state’s size are averaged.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW_SAMPLE_SIZE` BIGINT,
  -- Setting 10: the ledgers between those samples.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW_SAMPLE_PERIOD` BIGINT,
  -- Setting 10: the bytes that a ledger scans for entries to evict.
  `EVICTION_SCAN_SIZE` BIGINT,
  -- Setting 10: the level of the bucket list at which that scan starts.
  `STARTING_EVICTION_SCAN_LEVEL` BIGINT,
  -- Setting 11: the most Soroban transactions in a ledger.
  `LEDGER_MAX_TX_COUNT` BIGINT,
  -- Setting 12: the latest samples of the state’s size, in bytes.
  `LIVE_SOROBAN_STATE_SIZE_WINDOW` ARRAY<DECIMAL(20, 0)>,
  -- Setting 14: the most clusters of transactions that run side by side.
  `LEDGER_MAX_DEPENDENT_TX_CLUSTERS` BIGINT,
  -- Setting 15: the most keys in a transaction’s footprint.
  `TX_MAX_FOOTPRINT_ENTRIES` BIGINT,
  -- Setting 15: the stroops for writing a kilobyte.
  `FEE_WRITE_1KB` BIGINT,
  -- Setting 16: the time that validators aim for between ledgers.
  `LEDGER_TARGET_CLOSE_TIME_MILLISECONDS` BIGINT,
  -- Setting 16: how long the first round of nomination may take.
  `NOMINATION_TIMEOUT_INITIAL_MILLISECONDS` BIGINT,
  -- Setting 16: how much longer each further round of nomination may take.
  `NOMINATION_TIMEOUT_INCREMENT_MILLISECONDS` BIGINT,
  -- Setting 16: how long the first ballot may take.
  `BALLOT_TIMEOUT_INITIAL_MILLISECONDS` BIGINT,
  -- Setting 16: how much longer each further ballot may take.
  `BALLOT_TIMEOUT_INCREMENT_MILLISECONDS` BIGINT,
  -- Setting 17: the XDR `LedgerKey` of each frozen entry.
  `FROZEN_LEDGER_KEYS` ARRAY<BYTES>,
  -- Setting 18: the XDR `LedgerKey` of each entry to freeze.
  `FROZEN_LEDGER_KEYS_TO_FREEZE` ARRAY<BYTES>,
  -- Setting 18: the XDR `LedgerKey` of each entry to release.
  `FROZEN_LEDGER_KEYS_TO_UNFREEZE` ARRAY<BYTES>,
  -- Setting 19: the hashes of the transactions that may touch frozen entries, in hex.
  `FREEZE_BYPASS_TXS` ARRAY<VARCHAR>,
  -- Setting 20: the hashes to add to those.
  `FREEZE_BYPASS_TXS_TO_ADD` ARRAY<VARCHAR>,
  -- Setting 20: the hashes to take from those.
  `FREEZE_BYPASS_TXS_TO_REMOVE` ARRAY<VARCHAR>,
  -- No setting gives this a value. stellar-etl has the column from a preview of Soroban.
  `AUTO_BUMP_LEDGERS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.config_settings',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each lifetime of contract data or code that a ledger set, extended, restored or removed.
CREATE SOURCE STREAM IF NOT EXISTS `TTL` (
  -- The record’s key: `key_hash`
  `RECORD_KEY` VARCHAR KEY,
  -- The entry whose lifetime this is: its `ledger_key_hash` in `contract_data` or `contract_code`. Those of nonces have no row there.
  `KEY_HASH` VARCHAR,
  -- The last ledger in which that entry is live.
  `LIVE_UNTIL_LEDGER_SEQ` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ttl',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in ttl, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `TTL_CURRENT` (
  -- The record’s key: `key_hash`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The entry whose lifetime this is: its `ledger_key_hash` in `contract_data` or `contract_code`. Those of nonces have no row there.
  `KEY_HASH` VARCHAR,
  -- The last ledger in which that entry is live.
  `LIVE_UNTIL_LEDGER_SEQ` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.ttl',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each entry that a ledger brought back from the archive, and did not then remove.
CREATE SOURCE STREAM IF NOT EXISTS `RESTORED_KEY` (
  -- The record’s key: `ledger_key_hash`, in base64.
  `RECORD_KEY` VARCHAR KEY,
  -- The XDR `LedgerKey`: despite the name, not its hash. Other tables call it `ledger_key_hash_base_64`.
  `LEDGER_KEY_HASH` BYTES,
  -- `LedgerEntryType`, then `ContractData`, `ContractCode` or `Ttl`.
  `LEDGER_ENTRY_TYPE` VARCHAR,
  -- The ledger that last changed the entry, which can be an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.restored_key',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in restored_key, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `RESTORED_KEY_CURRENT` (
  -- The record’s key: `ledger_key_hash`, in base64.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The XDR `LedgerKey`: despite the name, not its hash. Other tables call it `ledger_key_hash_base_64`.
  `LEDGER_KEY_HASH` BYTES,
  -- `LedgerEntryType`, then `ContractData`, `ContractCode` or `Ttl`.
  `LEDGER_ENTRY_TYPE` VARCHAR,
  -- The ledger that last changed the entry, which can be an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.restored_key',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- What each holder has of each token: accounts’ lumens, trustlines, pools’ reserves, claimable balances, and the persistent `Balance` entries of contracts. There is a row when one of its values changed, or when it is restored. An archived balance still belongs to its holder, so it stays. Pool shares are no token, and are in `trustlines`.
CREATE SOURCE STREAM IF NOT EXISTS `BALANCES` (
  -- The record’s key: `<contract_id>:<holder>`
  `RECORD_KEY` VARCHAR KEY,
  -- The token’s contract. A classic asset has one whether it is deployed or not. This is what to group by.
  `CONTRACT_ID` VARCHAR,
  -- The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.
  `HOLDER` VARCHAR,
  -- `account`, `contract`, `liquidity_pool` or `claimable_balance`.
  `HOLDER_TYPE` VARCHAR,
  -- `native` or `CODE:ISSUER`. No value for a custom token. A contract’s balance has the asset that its ledger or the snapshot names, which only a restore under protocol 23 can fail to do.
  `TOKEN` VARCHAR,
  -- The amount in the token’s smallest unit, in decimal.
  `AMOUNT_RAW` VARCHAR,
  -- The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset contract’s, have a value.
  `AUTHORIZED` BOOLEAN,
  -- How much of it the account’s offers would buy. Only accounts’ lumens and trustlines have a value.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- How much of it the account’s offers would sell. Only accounts’ lumens and trustlines have a value.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.balances',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in balances, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `BALANCES_CURRENT` (
  -- The record’s key: `<contract_id>:<holder>`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The token’s contract. A classic asset has one whether it is deployed or not. This is what to group by.
  `CONTRACT_ID` VARCHAR,
  -- The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.
  `HOLDER` VARCHAR,
  -- `account`, `contract`, `liquidity_pool` or `claimable_balance`.
  `HOLDER_TYPE` VARCHAR,
  -- `native` or `CODE:ISSUER`. No value for a custom token. A contract’s balance has the asset that its ledger or the snapshot names, which only a restore under protocol 23 can fail to do.
  `TOKEN` VARCHAR,
  -- The amount in the token’s smallest unit, in decimal.
  `AMOUNT_RAW` VARCHAR,
  -- The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset contract’s, have a value.
  `AUTHORIZED` BOOLEAN,
  -- How much of it the account’s offers would buy. Only accounts’ lumens and trustlines have a value.
  `BUYING_LIABILITIES` DECIMAL(19, 7),
  -- How much of it the account’s offers would sell. Only accounts’ lumens and trustlines have a value.
  `SELLING_LIABILITIES` DECIMAL(19, 7),
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.balances',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- Each deployed asset contract, and each contract whose instance has a token’s metadata. There is a row whenever a ledger writes or restores that instance, which a transfer need not do. An archived contract stays.
CREATE SOURCE STREAM IF NOT EXISTS `TOKENS` (
  -- The record’s key: `contract_id`
  `RECORD_KEY` VARCHAR KEY,
  -- The token’s contract.
  `CONTRACT_ID` VARCHAR,
  -- The asset whose contract this is, `native` or `CODE:ISSUER`, as the contract’s address proves. No value for a custom token, whatever it calls itself.
  `TOKEN` VARCHAR,
  -- The name that it gives itself. Anyone can choose any name.
  `NAME` VARCHAR,
  -- The symbol that it gives itself. Anyone can choose any symbol.
  `SYMBOL` VARCHAR,
  -- How many of the digits of an `amount_raw` are decimals.
  `DECIMALS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.tokens',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The last row of each key in tokens, without the keys that were removed.
CREATE SOURCE TABLE IF NOT EXISTS `TOKENS_CURRENT` (
  -- The record’s key: `contract_id`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The token’s contract.
  `CONTRACT_ID` VARCHAR,
  -- The asset whose contract this is, `native` or `CODE:ISSUER`, as the contract’s address proves. No value for a custom token, whatever it calls itself.
  `TOKEN` VARCHAR,
  -- The name that it gives itself. Anyone can choose any name.
  `NAME` VARCHAR,
  -- The symbol that it gives itself. Anyone can choose any symbol.
  `SYMBOL` VARCHAR,
  -- How many of the digits of an `amount_raw` are decimals.
  `DECIMALS` BIGINT,
  -- The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.
  `LAST_MODIFIED_LEDGER` BIGINT,
  -- What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.
  `LEDGER_ENTRY_CHANGE` INT,
  -- Whether the entry was removed. The row then shows it as it was when the ledger began.
  `DELETED` BOOLEAN,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.tokens',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each call of a contract’s function, nested and failed ones too, in the order in which they began. Values are plain JSON. Nested calls are known only from diagnostic events, which are outside consensus.
CREATE SOURCE STREAM IF NOT EXISTS `CONTRACT_CALLS` (
  -- The record’s key: `<transaction_id>-<call_index>`
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- Its place among its transaction’s calls, from 0.
  `CALL_INDEX` BIGINT,
  -- The `call_index` of the call that made it. No value at depth 0.
  `PARENT_INDEX` BIGINT,
  -- 0 for the operation’s own call, 1 for the calls that this one made, and so on.
  `DEPTH` BIGINT,
  -- The contract that made the call. At depth 0, the operation’s source account.
  `CALLER` VARCHAR,
  -- The contract that was called.
  `CONTRACT_ID` VARCHAR,
  -- The function. The host itself calls `__constructor` and `__check_auth`.
  `FUNCTION_NAME` VARCHAR,
  -- The arguments, as an array. Of a nested call, the host reports a lone void as none, and a lone vector of two or more as its items.
  `ARGUMENTS` VARCHAR,
  -- What it returned. No value if that is void, or if it failed.
  `RESULT` VARCHAR,
  -- Why it failed: `{"contract":10}` for a contract’s own code, and such as `{"auth":"invalid_action"}` for the host’s. Where the meta does not say, the operation’s result: `{"operation":"trapped"}`. No value if it returned.
  `ERROR` VARCHAR,
  -- What the host said where that error arose. No value if it said nothing.
  `ERROR_MESSAGE` VARCHAR,
  -- Whether the call returned. A failure that its caller caught leaves the transaction successful.
  `CALL_SUCCESSFUL` BOOLEAN,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Whether what it did was undone, by its own failure, an outer call’s or the transaction’s.
  `ROLLED_BACK` BOOLEAN,
  -- False if the meta lacks the diagnostic events of the transaction’s calls, so that deeper ones are unknown.
  `NESTED_CALLS_KNOWN` BOOLEAN,
  -- How the operation went, as in `operations`. It can fail after its call has returned.
  `OPERATION_TRACE_CODE` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The arguments as an object, by the names in the contract’s spec. No value unless `--decode` names the contract and they fit its spec.
  `NAMED_ARGUMENTS` VARCHAR,
  -- The name of the code in `error`, by the contract that raised it, which may be one that this one called. No value unless `--decode` names that contract, or the transaction shows it to be an asset’s.
  `ERROR_NAME` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_calls',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of contract_calls that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `CONTRACT_CALLS_CURRENT` (
  -- The record’s key: `<transaction_id>-<call_index>`
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- Its place among its transaction’s calls, from 0.
  `CALL_INDEX` BIGINT,
  -- The `call_index` of the call that made it. No value at depth 0.
  `PARENT_INDEX` BIGINT,
  -- 0 for the operation’s own call, 1 for the calls that this one made, and so on.
  `DEPTH` BIGINT,
  -- The contract that made the call. At depth 0, the operation’s source account.
  `CALLER` VARCHAR,
  -- The contract that was called.
  `CONTRACT_ID` VARCHAR,
  -- The function. The host itself calls `__constructor` and `__check_auth`.
  `FUNCTION_NAME` VARCHAR,
  -- The arguments, as an array. Of a nested call, the host reports a lone void as none, and a lone vector of two or more as its items.
  `ARGUMENTS` VARCHAR,
  -- What it returned. No value if that is void, or if it failed.
  `RESULT` VARCHAR,
  -- Why it failed: `{"contract":10}` for a contract’s own code, and such as `{"auth":"invalid_action"}` for the host’s. Where the meta does not say, the operation’s result: `{"operation":"trapped"}`. No value if it returned.
  `ERROR` VARCHAR,
  -- What the host said where that error arose. No value if it said nothing.
  `ERROR_MESSAGE` VARCHAR,
  -- Whether the call returned. A failure that its caller caught leaves the transaction successful.
  `CALL_SUCCESSFUL` BOOLEAN,
  -- Whether the transaction took effect.
  `SUCCESSFUL` BOOLEAN,
  -- Whether what it did was undone, by its own failure, an outer call’s or the transaction’s.
  `ROLLED_BACK` BOOLEAN,
  -- False if the meta lacks the diagnostic events of the transaction’s calls, so that deeper ones are unknown.
  `NESTED_CALLS_KNOWN` BOOLEAN,
  -- How the operation went, as in `operations`. It can fail after its call has returned.
  `OPERATION_TRACE_CODE` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- The arguments as an object, by the names in the contract’s spec. No value unless `--decode` names the contract and they fit its spec.
  `NAMED_ARGUMENTS` VARCHAR,
  -- The name of the code in `error`, by the contract that raised it, which may be one that this one called. No value unless `--decode` names that contract, or the transaction shows it to be an asset’s.
  `ERROR_NAME` VARCHAR
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.contract_calls',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One row for each event that a contract call emitted and that took effect: `contract_events` without those of fees and classic operations, and with plain JSON values.
CREATE SOURCE STREAM IF NOT EXISTS `CALL_EVENTS` (
  -- The record’s key: The event’s key in `contract_events`.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- The contract that emitted it.
  `CONTRACT_ID` VARCHAR,
  -- `ContractEventTypeContract`, or `ContractEventTypeSystem` for the host’s own, such as an update of the code.
  `TYPE_STRING` VARCHAR,
  -- Its first topic, such as `transfer`. No value if that is neither a symbol nor a string.
  `EVENT_NAME` VARCHAR,
  -- Its first topic as text to filter on: its plain JSON, but a string without the quotes. No value if it has no topics.
  `TOPIC_0` VARCHAR,
  -- Its second topic, likewise.
  `TOPIC_1` VARCHAR,
  -- Its third topic, likewise.
  `TOPIC_2` VARCHAR,
  -- Its fourth topic, likewise.
  `TOPIC_3` VARCHAR,
  -- All its topics, as an array.
  `TOPICS` VARCHAR,
  -- Its data. No value if that is void.
  `DATA` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- Its place among its transaction’s rows, from 0. With `transaction_id`, it joins a contract’s own tables to this.
  `EVENT_INDEX` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.call_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of call_events that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `CALL_EVENTS_CURRENT` (
  -- The record’s key: The event’s key in `contract_events`.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- The contract that emitted it.
  `CONTRACT_ID` VARCHAR,
  -- `ContractEventTypeContract`, or `ContractEventTypeSystem` for the host’s own, such as an update of the code.
  `TYPE_STRING` VARCHAR,
  -- Its first topic, such as `transfer`. No value if that is neither a symbol nor a string.
  `EVENT_NAME` VARCHAR,
  -- Its first topic as text to filter on: its plain JSON, but a string without the quotes. No value if it has no topics.
  `TOPIC_0` VARCHAR,
  -- Its second topic, likewise.
  `TOPIC_1` VARCHAR,
  -- Its third topic, likewise.
  `TOPIC_2` VARCHAR,
  -- Its fourth topic, likewise.
  `TOPIC_3` VARCHAR,
  -- All its topics, as an array.
  `TOPICS` VARCHAR,
  -- Its data. No value if that is void.
  `DATA` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP,
  -- Its place among its transaction’s rows, from 0. With `transaction_id`, it joins a contract’s own tables to this.
  `EVENT_INDEX` BIGINT
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.call_events',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- The books of every holder: one row for each side of each movement, so a payment has two and a mint one, with the balance after it. An issuer holds none of its own asset. What changes a balance without a token’s event gets a row too. So in the order of `position`, each balance is the one before plus the amount, and a ledger’s last is the one in `balances`.
CREATE SOURCE STREAM IF NOT EXISTS `BALANCE_CHANGES` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter. A change by a network upgrade has the ledger’s id in place of a transaction’s.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) whose balance this is.
  `HOLDER` VARCHAR,
  -- `account`, `contract`, `liquidity_pool` or `claimable_balance`.
  `HOLDER_TYPE` VARCHAR,
  -- The token’s contract. A classic asset has one whether it is deployed or not. This is what to group by.
  `CONTRACT_ID` VARCHAR,
  -- `native` or `CODE:ISSUER`. No value for a custom token, whatever it calls itself.
  `TOKEN` VARCHAR,
  -- The change in the token’s smallest unit, in decimal. A debit is negative.
  `AMOUNT_RAW` VARCHAR,
  -- The change in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- The balance after this row, in the token’s smallest unit, in decimal. No value where the operation’s meta shows no entry for it, as for an asset that a path payment only passes through.
  `BALANCE_RAW` VARCHAR,
  -- The same in units. No value without `balance_raw`, for a custom token, or above 38 digits.
  `BALANCE` DECIMAL(38, 7),
  -- `deposit` or `withdrawal`: a payment, a merge, or a contract’s transfer, mint or burn. `self`: the same from the holder to itself. `trade`: a crossing of an offer or a pool, or a contract call that both takes from the holder and gives to it. `fee`, which is positive for a refund. `claimable_balance`, `pool`, `clawback`, `inflation` and `reconciliation`: as `movement` in `token_transfer`. `adjustment`: a change without a token’s event, or the protocol’s repair of a restored balance.
  `KIND` VARCHAR,
  -- The other side of the movement. No value for a mint, a burn, a clawback, a fee or an adjustment.
  `COUNTERPARTY` VARCHAR,
  -- In decimal. For a credit, the muxed id that it was sent to, or else the transaction’s id memo. For a debit, the muxed id that it was sent from. No value if there is none.
  `MUXED_ID` VARCHAR,
  -- The kind of `memo`, spelt as in `transactions`.
  `MEMO_TYPE` VARCHAR,
  -- The text or hash that a contract’s transfer has for its receiver, or else the transaction’s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- The exact bytes of a text or hash `memo`. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- The transaction’s id. No value for a change by a network upgrade.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex. No value for a change by a network upgrade.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id. No value outside an operation, as for a fee.
  `OPERATION_ID` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.balance_changes',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of balance_changes that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `BALANCE_CHANGES_CURRENT` (
  -- The record’s key: `<transaction_id>-<n>`, where n counts the transaction’s rows from 0, before any filter. A change by a network upgrade has the ledger’s id in place of a transaction’s.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) whose balance this is.
  `HOLDER` VARCHAR,
  -- `account`, `contract`, `liquidity_pool` or `claimable_balance`.
  `HOLDER_TYPE` VARCHAR,
  -- The token’s contract. A classic asset has one whether it is deployed or not. This is what to group by.
  `CONTRACT_ID` VARCHAR,
  -- `native` or `CODE:ISSUER`. No value for a custom token, whatever it calls itself.
  `TOKEN` VARCHAR,
  -- The change in the token’s smallest unit, in decimal. A debit is negative.
  `AMOUNT_RAW` VARCHAR,
  -- The change in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
  `AMOUNT` DECIMAL(38, 7),
  -- The balance after this row, in the token’s smallest unit, in decimal. No value where the operation’s meta shows no entry for it, as for an asset that a path payment only passes through.
  `BALANCE_RAW` VARCHAR,
  -- The same in units. No value without `balance_raw`, for a custom token, or above 38 digits.
  `BALANCE` DECIMAL(38, 7),
  -- `deposit` or `withdrawal`: a payment, a merge, or a contract’s transfer, mint or burn. `self`: the same from the holder to itself. `trade`: a crossing of an offer or a pool, or a contract call that both takes from the holder and gives to it. `fee`, which is positive for a refund. `claimable_balance`, `pool`, `clawback`, `inflation` and `reconciliation`: as `movement` in `token_transfer`. `adjustment`: a change without a token’s event, or the protocol’s repair of a restored balance.
  `KIND` VARCHAR,
  -- The other side of the movement. No value for a mint, a burn, a clawback, a fee or an adjustment.
  `COUNTERPARTY` VARCHAR,
  -- In decimal. For a credit, the muxed id that it was sent to, or else the transaction’s id memo. For a debit, the muxed id that it was sent from. No value if there is none.
  `MUXED_ID` VARCHAR,
  -- The kind of `memo`, spelt as in `transactions`.
  `MEMO_TYPE` VARCHAR,
  -- The text or hash that a contract’s transfer has for its receiver, or else the transaction’s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.
  `MEMO` VARCHAR,
  -- The exact bytes of a text or hash `memo`. No value for other memos.
  `MEMO_BYTES` BYTES,
  -- The transaction’s id. No value for a change by a network upgrade.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex. No value for a change by a network upgrade.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id. No value outside an operation, as for a fee.
  `OPERATION_ID` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.balance_changes',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- Every exchange of one token for another: each row of `trades`, and each swap in a pool of Aquarius, Soroswap, Phoenix or Comet. A contract’s swap counts only as far as the same operation’s transfers to and from that contract bear it out. A router that passes tokens on has no row.
CREATE SOURCE STREAM IF NOT EXISTS `SWAPS` (
  -- The record’s key: `<operation_id>-<n>`. For an offer or a classic pool it is the key of the row in `trades`. For a contract, n counts the operation’s swaps from 0.
  `RECORD_KEY` VARCHAR KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- `order_book`, `liquidity_pool` or `contract`.
  `VENUE` VARCHAR,
  -- The classic pool (`L…`) or the contract (`C…`). No value for the order book.
  `POOL` VARCHAR,
  -- The shape of the contract’s event: `aquarius`, `soroswap`, `phoenix` or `comet`. Any contract can copy a shape, so only `pool` says whose it is. No value for other venues.
  `PROTOCOL` VARCHAR,
  -- The account whose offer was taken. No value for other venues.
  `MAKER` VARCHAR,
  -- Who paid the venue. For a contract, that can be a router, or the pool of the hop before.
  `TAKER` VARCHAR,
  -- The operation’s source account.
  `SOURCE_ACCOUNT` VARCHAR,
  -- The contract of the token that the taker gave. A classic asset has one whether it is deployed or not.
  `IN_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `IN_TOKEN` VARCHAR,
  -- How much the taker gave, in the token’s smallest unit, in decimal.
  `IN_AMOUNT_RAW` VARCHAR,
  -- The same in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
  `IN_AMOUNT` DECIMAL(38, 7),
  -- The contract of the token that the taker got.
  `OUT_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `OUT_TOKEN` VARCHAR,
  -- How much the taker got after the venue’s fees, in the token’s smallest unit, in decimal.
  `OUT_AMOUNT_RAW` VARCHAR,
  -- The same in units. No value for a custom token, or above 38 digits.
  `OUT_AMOUNT` DECIMAL(38, 7),
  -- The contract of the token that sorts first: classic assets in the protocol’s order, as in `trades`, and then custom tokens by the bytes of their ids. With `counter_contract_id`, it names a market whichever way the swap went.
  `BASE_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `BASE_ASSET` VARCHAR,
  -- How much of it changed hands, in units. No value for a custom token, or above 38 digits.
  `BASE_AMOUNT` DECIMAL(38, 7),
  -- The contract of the other token.
  `COUNTER_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `COUNTER_ASSET` VARCHAR,
  -- How much of it changed hands, in units. No value for a custom token, or above 38 digits.
  `COUNTER_AMOUNT` DECIMAL(38, 7),
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.swaps',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);

-- The rows of swaps that count: each once, and none that was undone.
CREATE TABLE IF NOT EXISTS `SWAPS_CURRENT` (
  -- The record’s key: `<operation_id>-<n>`. For an offer or a classic pool it is the key of the row in `trades`. For a contract, n counts the operation’s swaps from 0.
  `RECORD_KEY` VARCHAR PRIMARY KEY,
  -- The ledger times 2^32, plus the row’s rank (from 0) in its table and ledger. It orders rows that share a close time.
  `POSITION` BIGINT,
  -- `order_book`, `liquidity_pool` or `contract`.
  `VENUE` VARCHAR,
  -- The classic pool (`L…`) or the contract (`C…`). No value for the order book.
  `POOL` VARCHAR,
  -- The shape of the contract’s event: `aquarius`, `soroswap`, `phoenix` or `comet`. Any contract can copy a shape, so only `pool` says whose it is. No value for other venues.
  `PROTOCOL` VARCHAR,
  -- The account whose offer was taken. No value for other venues.
  `MAKER` VARCHAR,
  -- Who paid the venue. For a contract, that can be a router, or the pool of the hop before.
  `TAKER` VARCHAR,
  -- The operation’s source account.
  `SOURCE_ACCOUNT` VARCHAR,
  -- The contract of the token that the taker gave. A classic asset has one whether it is deployed or not.
  `IN_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `IN_TOKEN` VARCHAR,
  -- How much the taker gave, in the token’s smallest unit, in decimal.
  `IN_AMOUNT_RAW` VARCHAR,
  -- The same in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.
  `IN_AMOUNT` DECIMAL(38, 7),
  -- The contract of the token that the taker got.
  `OUT_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `OUT_TOKEN` VARCHAR,
  -- How much the taker got after the venue’s fees, in the token’s smallest unit, in decimal.
  `OUT_AMOUNT_RAW` VARCHAR,
  -- The same in units. No value for a custom token, or above 38 digits.
  `OUT_AMOUNT` DECIMAL(38, 7),
  -- The contract of the token that sorts first: classic assets in the protocol’s order, as in `trades`, and then custom tokens by the bytes of their ids. With `counter_contract_id`, it names a market whichever way the swap went.
  `BASE_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `BASE_ASSET` VARCHAR,
  -- How much of it changed hands, in units. No value for a custom token, or above 38 digits.
  `BASE_AMOUNT` DECIMAL(38, 7),
  -- The contract of the other token.
  `COUNTER_CONTRACT_ID` VARCHAR,
  -- That token as `native` or `CODE:ISSUER`. No value for a custom token.
  `COUNTER_ASSET` VARCHAR,
  -- How much of it changed hands, in units. No value for a custom token, or above 38 digits.
  `COUNTER_AMOUNT` DECIMAL(38, 7),
  -- The transaction’s id.
  `TRANSACTION_ID` BIGINT,
  -- The transaction’s hash, in hex.
  `TRANSACTION_HASH` VARCHAR,
  -- The operation’s id.
  `OPERATION_ID` BIGINT,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- When the ledger closed.
  `CLOSED_AT` TIMESTAMP
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.swaps',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO'
);

-- One record for each ledger that a pipeline commits, empty ones too, in the same transaction as its rows. A reader that has as many rows of a ledger as this counts has them all.
CREATE SOURCE STREAM IF NOT EXISTS `COMMITS` (
  -- The record’s key: `<pipeline>:<ledger_sequence>`
  `RECORD_KEY` VARCHAR KEY,
  -- The pipeline that wrote the ledger.
  `PIPELINE` VARCHAR,
  -- The ledger’s number.
  `LEDGER_SEQUENCE` BIGINT,
  -- The hash of its header, in hex.
  `LEDGER_HASH` VARCHAR,
  -- When it closed.
  `CLOSED_AT` TIMESTAMP,
  -- The rows that it has in each of the pipeline’s tables. Tombstones are not rows. If it is undone, the records that take it back.
  `ROW_COUNTS` MAP<VARCHAR, BIGINT>,
  -- Whether the ledger is being taken back. A record of the same number follows when it is written again.
  `UNDONE` BOOLEAN,
  -- Whether this marks the end of a snapshot, and no ledger. Its key then ends in `:snapshot`, and `row_counts` has the snapshot’s rows, which no ledger’s record counts.
  `SNAPSHOT` BOOLEAN,
  -- Whether this marks the end of a replay for subjects that joined the watchlist, and no ledger. Its key then ends in `:replay`, and `row_counts` has the replay’s rows, which no ledger’s record counts.
  `REPLAY` BOOLEAN
) WITH (
  KAFKA_TOPIC = 'stellar.pubnet.commits',
  KEY_FORMAT = 'KAFKA',
  VALUE_FORMAT = 'AVRO',
  TIMESTAMP = 'CLOSED_AT'
);
