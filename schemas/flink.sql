-- ledgertap's topics as Flink SQL tables. Made by `ledgertap schema flink`.
-- A secured broker or registry needs its options added: no credential is written here.

CREATE TABLE IF NOT EXISTS `ledgers` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `sequence`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `ledger_hash` STRING NOT NULL COMMENT 'The hash of its header, in hex.',
  `previous_ledger_hash` STRING NOT NULL COMMENT 'The hash of the ledger before it, in hex.',
  `ledger_header` BYTES NOT NULL COMMENT 'The XDR `LedgerHeader`.',
  `transaction_count` INT NOT NULL COMMENT 'The number of successful transactions. Despite the name, failed ones are not counted.',
  `operation_count` INT NOT NULL COMMENT 'The number of operations in successful transactions.',
  `successful_transaction_count` INT NOT NULL COMMENT 'The number of successful transactions.',
  `failed_transaction_count` INT NOT NULL COMMENT 'The number of failed transactions.',
  `tx_set_operation_count` STRING NOT NULL COMMENT 'The number of operations in all transactions, in decimal.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `total_coins` BIGINT NOT NULL COMMENT 'All lumens in existence, in stroops.',
  `fee_pool` BIGINT NOT NULL COMMENT 'The fees collected and not paid out, in stroops.',
  `base_fee` BIGINT NOT NULL COMMENT 'The lowest fee for one operation, in stroops.',
  `base_reserve` BIGINT NOT NULL COMMENT 'The reserve for one entry, in stroops.',
  `max_tx_set_size` BIGINT NOT NULL COMMENT 'The most operations that a ledger may hold (transactions, before protocol 11).',
  `protocol_version` BIGINT NOT NULL COMMENT 'The protocol in force once the ledger had closed.',
  `id` BIGINT NOT NULL COMMENT 'The ledger''s total order id: its number times 2^32.',
  `soroban_fee_write_1kb` BIGINT COMMENT 'The fee for writing a kilobyte of Soroban state, in stroops, if the meta has it.',
  `node_id` STRING COMMENT 'The validator that proposed the ledger, if the header is signed.',
  `signature` BYTES COMMENT 'That validator''s signature.',
  `total_byte_size_of_live_soroban_state` DECIMAL(20, 0) COMMENT 'The size of live Soroban state in bytes; before protocol 23, that of the whole bucket list.',
  `evicted_ledger_keys_type` ARRAY<STRING NOT NULL> COMMENT 'The type of each evicted entry. No value where the meta predates evictions.',
  `evicted_ledger_keys_hash` ARRAY<BYTES NOT NULL> COMMENT 'The XDR `LedgerKey` of each evicted entry: despite the name, not its hash.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number, under the name that every table has.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each ledger, empty ones too.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.ledgers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `ledgers_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `sequence`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `ledger_hash` STRING NOT NULL COMMENT 'The hash of its header, in hex.',
  `previous_ledger_hash` STRING NOT NULL COMMENT 'The hash of the ledger before it, in hex.',
  `ledger_header` BYTES NOT NULL COMMENT 'The XDR `LedgerHeader`.',
  `transaction_count` INT NOT NULL COMMENT 'The number of successful transactions. Despite the name, failed ones are not counted.',
  `operation_count` INT NOT NULL COMMENT 'The number of operations in successful transactions.',
  `successful_transaction_count` INT NOT NULL COMMENT 'The number of successful transactions.',
  `failed_transaction_count` INT NOT NULL COMMENT 'The number of failed transactions.',
  `tx_set_operation_count` STRING NOT NULL COMMENT 'The number of operations in all transactions, in decimal.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `total_coins` BIGINT NOT NULL COMMENT 'All lumens in existence, in stroops.',
  `fee_pool` BIGINT NOT NULL COMMENT 'The fees collected and not paid out, in stroops.',
  `base_fee` BIGINT NOT NULL COMMENT 'The lowest fee for one operation, in stroops.',
  `base_reserve` BIGINT NOT NULL COMMENT 'The reserve for one entry, in stroops.',
  `max_tx_set_size` BIGINT NOT NULL COMMENT 'The most operations that a ledger may hold (transactions, before protocol 11).',
  `protocol_version` BIGINT NOT NULL COMMENT 'The protocol in force once the ledger had closed.',
  `id` BIGINT NOT NULL COMMENT 'The ledger''s total order id: its number times 2^32.',
  `soroban_fee_write_1kb` BIGINT COMMENT 'The fee for writing a kilobyte of Soroban state, in stroops, if the meta has it.',
  `node_id` STRING COMMENT 'The validator that proposed the ledger, if the header is signed.',
  `signature` BYTES COMMENT 'That validator''s signature.',
  `total_byte_size_of_live_soroban_state` DECIMAL(20, 0) COMMENT 'The size of live Soroban state in bytes; before protocol 23, that of the whole bucket list.',
  `evicted_ledger_keys_type` ARRAY<STRING NOT NULL> COMMENT 'The type of each evicted entry. No value where the meta predates evictions.',
  `evicted_ledger_keys_hash` ARRAY<BYTES NOT NULL> COMMENT 'The XDR `LedgerKey` of each evicted entry: despite the name, not its hash.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number, under the name that every table has.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of ledgers that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.ledgers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `transactions` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex. For a fee bump, the hash of the wrapper.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `account` STRING NOT NULL COMMENT 'The source account.',
  `account_muxed` STRING COMMENT 'The source''s `M…` address. No value if it is not muxed.',
  `account_sequence` BIGINT NOT NULL COMMENT 'The source''s sequence number that the transaction used.',
  `max_fee` BIGINT NOT NULL COMMENT 'The most that the source offered to pay, in stroops. A fee bump''s own offer is `new_max_fee`.',
  `fee_charged` BIGINT NOT NULL COMMENT 'What was paid in the end, in stroops, net of any refund.',
  `operation_count` INT NOT NULL COMMENT 'How many operations it has.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of memo: `MemoTypeMemo`, then `None`, `Text`, `Id`, `Hash` or `Return`.',
  `memo` STRING COMMENT 'The memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `time_bounds` STRING COMMENT 'When it was valid, as `[min,max)` in Unix seconds, or `[min,)` with no end. Despite the bracket, `max` itself is allowed. No value if it set no such bounds.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether it took effect.',
  `id` BIGINT NOT NULL COMMENT 'Its total order id: the ledger times 2^32, plus its place in the ledger (from 1) times 2^12.',
  `fee_account` STRING COMMENT 'The account that paid for a fee bump. No value for other transactions.',
  `fee_account_muxed` STRING COMMENT 'That account''s `M…` address. No value if it is not muxed.',
  `inner_transaction_hash` STRING COMMENT 'The hash of the transaction inside a fee bump, in hex. No value for other transactions.',
  `new_max_fee` BIGINT COMMENT 'The most that a fee bump offered to pay, in stroops. No value for other transactions.',
  `ledger_bounds` STRING COMMENT 'The ledgers in which it was valid, as `[min,max)`, where a `max` of 0 means no end. No value if it set no such bounds.',
  `min_account_sequence` BIGINT COMMENT 'The lowest sequence number that the source was allowed to have. No value if it set none.',
  `min_account_sequence_age` BIGINT COMMENT 'The seconds that had to pass since the source''s sequence number last changed. No value without extended preconditions.',
  `min_account_sequence_ledger_gap` BIGINT COMMENT 'The ledgers that had to close since then. No value without extended preconditions.',
  `extra_signers` ARRAY<STRING NOT NULL> COMMENT 'Further keys that had to sign. No value if there are none.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `resource_fee` BIGINT COMMENT 'The most that it offered for Soroban resources, in stroops. No value for a classic transaction.',
  `soroban_resources_instructions` BIGINT COMMENT 'The instructions that it asked for. No value for a classic transaction.',
  `soroban_resources_disk_read_bytes` BIGINT COMMENT 'The bytes that it asked to read from disk. No value for a classic transaction.',
  `soroban_resources_write_bytes` BIGINT COMMENT 'The bytes that it asked to write. No value for a classic transaction.',
  `soroban_resources_archived_entries` ARRAY<BIGINT NOT NULL> COMMENT 'The places in its read-write footprint of the entries that it asked to restore. No value if there are none.',
  `transaction_result_code` STRING NOT NULL COMMENT 'The result, such as `TransactionResultCodeTxSuccess`. For a fee bump, that of the wrapper.',
  `inclusion_fee_bid` BIGINT COMMENT 'The part of its offer that was for a place in the ledger, in stroops. No value for a classic transaction.',
  `inclusion_fee_charged` BIGINT COMMENT 'What it paid for that place, in stroops. No value for a classic transaction.',
  `resource_fee_refund` BIGINT COMMENT 'The part of `resource_fee` that was given back, in stroops. No value for a classic transaction.',
  `non_refundable_resource_fee_charged` BIGINT COMMENT 'What it paid for the resources that it declared, in stroops. No value if the meta does not say.',
  `refundable_resource_fee_charged` BIGINT COMMENT 'What it paid for rent, events and its return value, in stroops. No value if the meta does not say.',
  `rent_fee_charged` BIGINT COMMENT 'The rent within that, in stroops. No value if the meta does not say.',
  `fee_payer` STRING NOT NULL COMMENT 'The account that paid the fee: `fee_account` for a fee bump, and otherwise `account`.',
  `is_soroban` BOOLEAN NOT NULL COMMENT 'Whether it is a Soroban transaction.',
  `inner_result_code` STRING COMMENT 'The result of the transaction inside a fee bump, spelt like `transaction_result_code`. No value for other transactions.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash memo. No value for other memos.',
  `signatures` ARRAY<ROW<`hint` BYTES NOT NULL, `signature` BYTES NOT NULL> NOT NULL> NOT NULL COMMENT 'Its signatures. For a fee bump, those of the wrapper.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each transaction, failed ones too. A fee bump and the transaction that it wraps share a row.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.transactions',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `transactions_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex. For a fee bump, the hash of the wrapper.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `account` STRING NOT NULL COMMENT 'The source account.',
  `account_muxed` STRING COMMENT 'The source''s `M…` address. No value if it is not muxed.',
  `account_sequence` BIGINT NOT NULL COMMENT 'The source''s sequence number that the transaction used.',
  `max_fee` BIGINT NOT NULL COMMENT 'The most that the source offered to pay, in stroops. A fee bump''s own offer is `new_max_fee`.',
  `fee_charged` BIGINT NOT NULL COMMENT 'What was paid in the end, in stroops, net of any refund.',
  `operation_count` INT NOT NULL COMMENT 'How many operations it has.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of memo: `MemoTypeMemo`, then `None`, `Text`, `Id`, `Hash` or `Return`.',
  `memo` STRING COMMENT 'The memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `time_bounds` STRING COMMENT 'When it was valid, as `[min,max)` in Unix seconds, or `[min,)` with no end. Despite the bracket, `max` itself is allowed. No value if it set no such bounds.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether it took effect.',
  `id` BIGINT NOT NULL COMMENT 'Its total order id: the ledger times 2^32, plus its place in the ledger (from 1) times 2^12.',
  `fee_account` STRING COMMENT 'The account that paid for a fee bump. No value for other transactions.',
  `fee_account_muxed` STRING COMMENT 'That account''s `M…` address. No value if it is not muxed.',
  `inner_transaction_hash` STRING COMMENT 'The hash of the transaction inside a fee bump, in hex. No value for other transactions.',
  `new_max_fee` BIGINT COMMENT 'The most that a fee bump offered to pay, in stroops. No value for other transactions.',
  `ledger_bounds` STRING COMMENT 'The ledgers in which it was valid, as `[min,max)`, where a `max` of 0 means no end. No value if it set no such bounds.',
  `min_account_sequence` BIGINT COMMENT 'The lowest sequence number that the source was allowed to have. No value if it set none.',
  `min_account_sequence_age` BIGINT COMMENT 'The seconds that had to pass since the source''s sequence number last changed. No value without extended preconditions.',
  `min_account_sequence_ledger_gap` BIGINT COMMENT 'The ledgers that had to close since then. No value without extended preconditions.',
  `extra_signers` ARRAY<STRING NOT NULL> COMMENT 'Further keys that had to sign. No value if there are none.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `resource_fee` BIGINT COMMENT 'The most that it offered for Soroban resources, in stroops. No value for a classic transaction.',
  `soroban_resources_instructions` BIGINT COMMENT 'The instructions that it asked for. No value for a classic transaction.',
  `soroban_resources_disk_read_bytes` BIGINT COMMENT 'The bytes that it asked to read from disk. No value for a classic transaction.',
  `soroban_resources_write_bytes` BIGINT COMMENT 'The bytes that it asked to write. No value for a classic transaction.',
  `soroban_resources_archived_entries` ARRAY<BIGINT NOT NULL> COMMENT 'The places in its read-write footprint of the entries that it asked to restore. No value if there are none.',
  `transaction_result_code` STRING NOT NULL COMMENT 'The result, such as `TransactionResultCodeTxSuccess`. For a fee bump, that of the wrapper.',
  `inclusion_fee_bid` BIGINT COMMENT 'The part of its offer that was for a place in the ledger, in stroops. No value for a classic transaction.',
  `inclusion_fee_charged` BIGINT COMMENT 'What it paid for that place, in stroops. No value for a classic transaction.',
  `resource_fee_refund` BIGINT COMMENT 'The part of `resource_fee` that was given back, in stroops. No value for a classic transaction.',
  `non_refundable_resource_fee_charged` BIGINT COMMENT 'What it paid for the resources that it declared, in stroops. No value if the meta does not say.',
  `refundable_resource_fee_charged` BIGINT COMMENT 'What it paid for rent, events and its return value, in stroops. No value if the meta does not say.',
  `rent_fee_charged` BIGINT COMMENT 'The rent within that, in stroops. No value if the meta does not say.',
  `fee_payer` STRING NOT NULL COMMENT 'The account that paid the fee: `fee_account` for a fee bump, and otherwise `account`.',
  `is_soroban` BOOLEAN NOT NULL COMMENT 'Whether it is a Soroban transaction.',
  `inner_result_code` STRING COMMENT 'The result of the transaction inside a fee bump, spelt like `transaction_result_code`. No value for other transactions.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash memo. No value for other memos.',
  `signatures` ARRAY<ROW<`hint` BYTES NOT NULL, `signature` BYTES NOT NULL> NOT NULL> NOT NULL COMMENT 'Its signatures. For a fee bump, those of the wrapper.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of transactions that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.transactions',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `ledger_transaction` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: The transaction''s id, which is `id` in `transactions`.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `tx_envelope` BYTES NOT NULL COMMENT 'The XDR `TransactionEnvelope`.',
  `tx_result` BYTES NOT NULL COMMENT 'The XDR `TransactionResultPair`: the hash, then the result.',
  `tx_meta` BYTES NOT NULL COMMENT 'The XDR `TransactionMeta`.',
  `tx_fee_meta` BYTES NOT NULL COMMENT 'The XDR `LedgerEntryChanges` that took the fee.',
  `tx_ledger_history` BYTES NOT NULL COMMENT 'The ledger''s XDR `LedgerHeaderHistoryEntry`.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex. For a fee bump, the hash of the wrapper.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'The raw XDR of each transaction, failed ones too.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.ledger_transaction',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `ledger_transaction_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: The transaction''s id, which is `id` in `transactions`.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `tx_envelope` BYTES NOT NULL COMMENT 'The XDR `TransactionEnvelope`.',
  `tx_result` BYTES NOT NULL COMMENT 'The XDR `TransactionResultPair`: the hash, then the result.',
  `tx_meta` BYTES NOT NULL COMMENT 'The XDR `TransactionMeta`.',
  `tx_fee_meta` BYTES NOT NULL COMMENT 'The XDR `LedgerEntryChanges` that took the fee.',
  `tx_ledger_history` BYTES NOT NULL COMMENT 'The ledger''s XDR `LedgerHeaderHistoryEntry`.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex. For a fee bump, the hash of the wrapper.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of ledger_transaction that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.ledger_transaction',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `operations` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `source_account` STRING NOT NULL COMMENT 'The account that it acts for: its own source, or else the transaction''s.',
  `source_account_muxed` STRING COMMENT 'That account''s `M…` address. No value if it is not muxed.',
  `type` INT NOT NULL COMMENT 'The number of its XDR `OperationType`.',
  `type_string` STRING NOT NULL COMMENT 'The name of that type, such as `path_payment_strict_send`.',
  `details` STRING NOT NULL COMMENT 'What was asked for, as an object whose keys depend on the type.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The id of its transaction.',
  `id` BIGINT NOT NULL COMMENT 'Its total order id: the transaction''s, plus its place in the transaction (from 1).',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `operation_result_code` STRING COMMENT 'Whether it could be tried: `OperationResultCodeOpInner` if so. No value if the transaction failed before its operations.',
  `operation_trace_code` STRING COMMENT 'How it went, such as `PaymentResultCodePaymentNoTrust`. It can be a success in a transaction that failed, and then had no effect. No value if it was not tried.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether its transaction took effect.',
  `transaction_hash` STRING NOT NULL COMMENT 'Its transaction''s hash, in hex.',
  `contract_id` STRING COMMENT 'The contract that it calls or creates, or the first whose data it extends or restores. No value otherwise.',
  `function_name` STRING COMMENT 'The function that it calls. No value if it calls no contract.',
  `token` STRING COMMENT 'The asset that it pays, delivers, trusts, claws back, puts in or takes from a claimable balance, or deploys the contract of, as `native` or `CODE:ISSUER`. No value otherwise.',
  `source_token` STRING COMMENT 'The asset that a path payment sends. No value for other operations.',
  `selling_token` STRING COMMENT 'The asset that an offer sells. No value for other operations.',
  `buying_token` STRING COMMENT 'The asset that an offer buys. No value for other operations.',
  `token_a` STRING COMMENT 'The first asset of the pool that it trusts, or that it succeeded to deposit in or withdraw from. No value otherwise.',
  `token_b` STRING COMMENT 'That pool''s second asset.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each operation, also those of failed transactions.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.operations',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `operations_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `source_account` STRING NOT NULL COMMENT 'The account that it acts for: its own source, or else the transaction''s.',
  `source_account_muxed` STRING COMMENT 'That account''s `M…` address. No value if it is not muxed.',
  `type` INT NOT NULL COMMENT 'The number of its XDR `OperationType`.',
  `type_string` STRING NOT NULL COMMENT 'The name of that type, such as `path_payment_strict_send`.',
  `details` STRING NOT NULL COMMENT 'What was asked for, as an object whose keys depend on the type.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The id of its transaction.',
  `id` BIGINT NOT NULL COMMENT 'Its total order id: the transaction''s, plus its place in the transaction (from 1).',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `operation_result_code` STRING COMMENT 'Whether it could be tried: `OperationResultCodeOpInner` if so. No value if the transaction failed before its operations.',
  `operation_trace_code` STRING COMMENT 'How it went, such as `PaymentResultCodePaymentNoTrust`. It can be a success in a transaction that failed, and then had no effect. No value if it was not tried.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether its transaction took effect.',
  `transaction_hash` STRING NOT NULL COMMENT 'Its transaction''s hash, in hex.',
  `contract_id` STRING COMMENT 'The contract that it calls or creates, or the first whose data it extends or restores. No value otherwise.',
  `function_name` STRING COMMENT 'The function that it calls. No value if it calls no contract.',
  `token` STRING COMMENT 'The asset that it pays, delivers, trusts, claws back, puts in or takes from a claimable balance, or deploys the contract of, as `native` or `CODE:ISSUER`. No value otherwise.',
  `source_token` STRING COMMENT 'The asset that a path payment sends. No value for other operations.',
  `selling_token` STRING COMMENT 'The asset that an offer sells. No value for other operations.',
  `buying_token` STRING COMMENT 'The asset that an offer buys. No value for other operations.',
  `token_a` STRING COMMENT 'The first asset of the pool that it trusts, or that it succeeded to deposit in or withdraw from. No value otherwise.',
  `token_b` STRING COMMENT 'That pool''s second asset.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of operations that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.operations',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `effects` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `address` STRING NOT NULL COMMENT 'The account that it is about.',
  `address_muxed` STRING COMMENT 'That account''s `M…` address. No value if it was not given as muxed.',
  `operation_id` BIGINT NOT NULL COMMENT 'The id of the operation.',
  `details` STRING NOT NULL COMMENT 'What happened, as an object whose keys depend on the type. Amounts in it are strings.',
  `type` INT NOT NULL COMMENT 'The number of its type, as Horizon has it.',
  `type_string` STRING NOT NULL COMMENT 'The name of its type, such as `account_credited`.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `index` BIGINT NOT NULL COMMENT 'Its place among the operation''s effects, from 0. It has gaps where stellar-etl has a false row.',
  `id` STRING NOT NULL COMMENT '`<operation_id>-<index>`',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `token` STRING COMMENT 'The asset of a credit, a debit, a trustline or a claimable balance, as `native` or `CODE:ISSUER`. No value for other effects.',
  `sold_token` STRING COMMENT 'The asset that `details` calls sold, in a trade. No value for other effects.',
  `bought_token` STRING COMMENT 'The asset that `details` calls bought, in a trade. No value for other effects.',
  `token_a` STRING COMMENT 'The first asset of the pool in `details`. No value if that has no `liquidity_pool`.',
  `token_b` STRING COMMENT 'That pool''s second asset.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'What each successful operation did, one row for each party and consequence. Fees have no rows. There is no `offer_created`, `offer_updated` or `offer_removed`, which stellar-etl writes for every trade, true or not.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.effects',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `effects_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `id`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `address` STRING NOT NULL COMMENT 'The account that it is about.',
  `address_muxed` STRING COMMENT 'That account''s `M…` address. No value if it was not given as muxed.',
  `operation_id` BIGINT NOT NULL COMMENT 'The id of the operation.',
  `details` STRING NOT NULL COMMENT 'What happened, as an object whose keys depend on the type. Amounts in it are strings.',
  `type` INT NOT NULL COMMENT 'The number of its type, as Horizon has it.',
  `type_string` STRING NOT NULL COMMENT 'The name of its type, such as `account_credited`.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `index` BIGINT NOT NULL COMMENT 'Its place among the operation''s effects, from 0. It has gaps where stellar-etl has a false row.',
  `id` STRING NOT NULL COMMENT '`<operation_id>-<index>`',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `token` STRING COMMENT 'The asset of a credit, a debit, a trustline or a claimable balance, as `native` or `CODE:ISSUER`. No value for other effects.',
  `sold_token` STRING COMMENT 'The asset that `details` calls sold, in a trade. No value for other effects.',
  `bought_token` STRING COMMENT 'The asset that `details` calls bought, in a trade. No value for other effects.',
  `token_a` STRING COMMENT 'The first asset of the pool in `details`. No value if that has no `liquidity_pool`.',
  `token_b` STRING COMMENT 'That pool''s second asset.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of effects that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.effects',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `trades` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<history_operation_id>-<order>`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `order` INT NOT NULL COMMENT 'Its place among the operation''s crossings, from 0. One in which nothing changed hands leaves a gap.',
  `ledger_closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `selling_account_address` STRING COMMENT 'The account whose offer was taken. No value for a pool.',
  `selling_asset_code` STRING COMMENT 'The code of the asset that the selling side gave. No value for lumens.',
  `selling_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `selling_asset_type` STRING NOT NULL COMMENT 'That asset''s type: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `selling_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `selling_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it was given.',
  `buying_account_address` STRING NOT NULL COMMENT 'The operation''s source account.',
  `buying_asset_code` STRING COMMENT 'The code of the asset that the selling side got in return. No value for lumens.',
  `buying_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `buying_asset_type` STRING NOT NULL COMMENT 'That asset''s type.',
  `buying_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `buying_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it was given.',
  `price_n` BIGINT NOT NULL COMMENT 'The numerator of the offer''s price. For a pool, `buying_amount` in stroops.',
  `price_d` BIGINT NOT NULL COMMENT 'The denominator of the offer''s price. For a pool, `selling_amount` in stroops.',
  `selling_offer_id` BIGINT COMMENT 'The offer that was taken. No value for a pool.',
  `buying_offer_id` BIGINT NOT NULL COMMENT 'The offer that the operation left on the book. If it left none, 2^62 plus the operation''s id.',
  `selling_liquidity_pool_id` STRING COMMENT 'The pool''s id, in hex. No value for an offer.',
  `liquidity_pool_fee` BIGINT COMMENT 'The pool''s fee, in basis points. No value for an offer.',
  `history_operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `trade_type` INT NOT NULL COMMENT '1 for an offer, 2 for a pool.',
  `rounding_slippage` BIGINT COMMENT 'How much rounding to whole stroops moved a pool''s price, in whole percent, or 2^63 − 1 where that cannot be worked out. No value for an offer.',
  `seller_is_exact` BOOLEAN COMMENT 'True in a strict-receive path payment, false in a strict-send one. No value for other operations.',
  `selling_liquidity_pool_id_strkey` STRING COMMENT 'The pool''s `L…` address. No value for an offer.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed, under the name that every table has.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `base_asset` STRING NOT NULL COMMENT 'Of the two assets, the one that the protocol sorts first, as `native` or `CODE:ISSUER`. With `counter_asset`, it names a market whichever way the trade went.',
  `counter_asset` STRING NOT NULL COMMENT 'The other asset.',
  `base_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of the base asset changed hands.',
  `counter_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of the counter asset changed hands.',
  `selling_token` STRING COMMENT 'The asset that the selling side gave, as `native` or `CODE:ISSUER`.',
  `buying_token` STRING COMMENT 'The asset that it got in return, likewise.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each offer or pool that a successful operation traded with. The selling side is that offer or pool, and the buying side is the operation''s source.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.trades',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `trades_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<history_operation_id>-<order>`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `order` INT NOT NULL COMMENT 'Its place among the operation''s crossings, from 0. One in which nothing changed hands leaves a gap.',
  `ledger_closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `selling_account_address` STRING COMMENT 'The account whose offer was taken. No value for a pool.',
  `selling_asset_code` STRING COMMENT 'The code of the asset that the selling side gave. No value for lumens.',
  `selling_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `selling_asset_type` STRING NOT NULL COMMENT 'That asset''s type: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `selling_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `selling_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it was given.',
  `buying_account_address` STRING NOT NULL COMMENT 'The operation''s source account.',
  `buying_asset_code` STRING COMMENT 'The code of the asset that the selling side got in return. No value for lumens.',
  `buying_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `buying_asset_type` STRING NOT NULL COMMENT 'That asset''s type.',
  `buying_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `buying_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it was given.',
  `price_n` BIGINT NOT NULL COMMENT 'The numerator of the offer''s price. For a pool, `buying_amount` in stroops.',
  `price_d` BIGINT NOT NULL COMMENT 'The denominator of the offer''s price. For a pool, `selling_amount` in stroops.',
  `selling_offer_id` BIGINT COMMENT 'The offer that was taken. No value for a pool.',
  `buying_offer_id` BIGINT NOT NULL COMMENT 'The offer that the operation left on the book. If it left none, 2^62 plus the operation''s id.',
  `selling_liquidity_pool_id` STRING COMMENT 'The pool''s id, in hex. No value for an offer.',
  `liquidity_pool_fee` BIGINT COMMENT 'The pool''s fee, in basis points. No value for an offer.',
  `history_operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `trade_type` INT NOT NULL COMMENT '1 for an offer, 2 for a pool.',
  `rounding_slippage` BIGINT COMMENT 'How much rounding to whole stroops moved a pool''s price, in whole percent, or 2^63 − 1 where that cannot be worked out. No value for an offer.',
  `seller_is_exact` BOOLEAN COMMENT 'True in a strict-receive path payment, false in a strict-send one. No value for other operations.',
  `selling_liquidity_pool_id_strkey` STRING COMMENT 'The pool''s `L…` address. No value for an offer.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed, under the name that every table has.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `base_asset` STRING NOT NULL COMMENT 'Of the two assets, the one that the protocol sorts first, as `native` or `CODE:ISSUER`. With `counter_asset`, it names a market whichever way the trade went.',
  `counter_asset` STRING NOT NULL COMMENT 'The other asset.',
  `base_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of the base asset changed hands.',
  `counter_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of the counter asset changed hands.',
  `selling_token` STRING COMMENT 'The asset that the selling side gave, as `native` or `CODE:ISSUER`.',
  `buying_token` STRING COMMENT 'The asset that it got in return, likewise.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of trades that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.trades',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `assets` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `asset_id`',
  `asset_code` STRING COMMENT 'The asset''s code. No value for lumens.',
  `asset_issuer` STRING COMMENT 'Its issuer. No value for lumens.',
  `asset_type` STRING NOT NULL COMMENT '`native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_id` BIGINT NOT NULL COMMENT 'Its id in all tables: BigQuery''s `FARM_FINGERPRINT` of its code, issuer and type, joined.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger that showed it closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'That ledger''s number.',
  `contract_id` STRING NOT NULL COMMENT 'The address of its contract on this network, deployed or not.',
  `token` STRING COMMENT 'The asset as `native` or `CODE:ISSUER`.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'In the stream, each asset that any row of a ledger names, in each such ledger, so that every join finds its row. Files have what stellar-etl''s have: the assets that payments send and sell offers sell, once in a run. Failed operations count, so an asset need not exist.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.assets',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `assets_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `asset_id`',
  `asset_code` STRING COMMENT 'The asset''s code. No value for lumens.',
  `asset_issuer` STRING COMMENT 'Its issuer. No value for lumens.',
  `asset_type` STRING NOT NULL COMMENT '`native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_id` BIGINT NOT NULL COMMENT 'Its id in all tables: BigQuery''s `FARM_FINGERPRINT` of its code, issuer and type, joined.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger that showed it closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'That ledger''s number.',
  `contract_id` STRING NOT NULL COMMENT 'The address of its contract on this network, deployed or not.',
  `token` STRING COMMENT 'The asset as `native` or `CODE:ISSUER`.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in assets, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.assets',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_events` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The id of the operation that emitted it. No value for fees and diagnostic events.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `in_successful_contract_call` BOOLEAN NOT NULL COMMENT 'False for a diagnostic event of a call that failed, and true for all other events.',
  `contract_id` STRING COMMENT 'The contract that emitted it. No value if the host did, outside any contract.',
  `type` INT NOT NULL COMMENT '0 system, 1 contract, 2 diagnostic.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventType`, then `System`, `Contract` or `Diagnostic`.',
  `topics` ARRAY<BYTES NOT NULL> NOT NULL COMMENT 'Its topics, each an XDR `SCVal`.',
  `topics_decoded` STRING NOT NULL COMMENT 'Its topics, as one array of SEP-51 JSON.',
  `data` BYTES NOT NULL COMMENT 'Its data, as an XDR `SCVal`.',
  `data_decoded` STRING NOT NULL COMMENT 'Its data, as SEP-51 JSON.',
  `contract_event_xdr` BYTES NOT NULL COMMENT 'The whole event, always wrapped as an XDR `DiagnosticEvent`.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is not a symbol.',
  `operation_type` STRING COMMENT 'The type of the operation that it came from, such as `payment`. No value if it is the whole transaction''s.',
  `stage` STRING COMMENT 'When a transaction''s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each event of a transaction or an operation, as far as the meta was made with them. As in stellar-etl, files also have the diagnostic events, many of which repeat one of the others.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.contract_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_events_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The id of the operation that emitted it. No value for fees and diagnostic events.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `in_successful_contract_call` BOOLEAN NOT NULL COMMENT 'False for a diagnostic event of a call that failed, and true for all other events.',
  `contract_id` STRING COMMENT 'The contract that emitted it. No value if the host did, outside any contract.',
  `type` INT NOT NULL COMMENT '0 system, 1 contract, 2 diagnostic.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventType`, then `System`, `Contract` or `Diagnostic`.',
  `topics` ARRAY<BYTES NOT NULL> NOT NULL COMMENT 'Its topics, each an XDR `SCVal`.',
  `topics_decoded` STRING NOT NULL COMMENT 'Its topics, as one array of SEP-51 JSON.',
  `data` BYTES NOT NULL COMMENT 'Its data, as an XDR `SCVal`.',
  `data_decoded` STRING NOT NULL COMMENT 'Its data, as SEP-51 JSON.',
  `contract_event_xdr` BYTES NOT NULL COMMENT 'The whole event, always wrapped as an XDR `DiagnosticEvent`.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is not a symbol.',
  `operation_type` STRING COMMENT 'The type of the operation that it came from, such as `payment`. No value if it is the whole transaction''s.',
  `stage` STRING COMMENT 'When a transaction''s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of contract_events that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.contract_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `diagnostic_events` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The id of the operation that emitted it. No value for fees and diagnostic events.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `in_successful_contract_call` BOOLEAN NOT NULL COMMENT 'False for a diagnostic event of a call that failed, and true for all other events.',
  `contract_id` STRING COMMENT 'The contract that emitted it. No value if the host did, outside any contract.',
  `type` INT NOT NULL COMMENT '0 system, 1 contract, 2 diagnostic.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventType`, then `System`, `Contract` or `Diagnostic`.',
  `topics` ARRAY<BYTES NOT NULL> NOT NULL COMMENT 'Its topics, each an XDR `SCVal`.',
  `topics_decoded` STRING NOT NULL COMMENT 'Its topics, as one array of SEP-51 JSON.',
  `data` BYTES NOT NULL COMMENT 'Its data, as an XDR `SCVal`.',
  `data_decoded` STRING NOT NULL COMMENT 'Its data, as SEP-51 JSON.',
  `contract_event_xdr` BYTES NOT NULL COMMENT 'The whole event, always wrapped as an XDR `DiagnosticEvent`.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is not a symbol.',
  `operation_type` STRING COMMENT 'The type of the operation that it came from, such as `payment`. No value if it is the whole transaction''s.',
  `stage` STRING COMMENT 'When a transaction''s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each diagnostic event: calls, errors, logs, metrics, and copies of contracts'' events, also from calls that failed. They are outside consensus, and only some lakes have them.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.diagnostic_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `diagnostic_events_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The id of the operation that emitted it. No value for fees and diagnostic events.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `in_successful_contract_call` BOOLEAN NOT NULL COMMENT 'False for a diagnostic event of a call that failed, and true for all other events.',
  `contract_id` STRING COMMENT 'The contract that emitted it. No value if the host did, outside any contract.',
  `type` INT NOT NULL COMMENT '0 system, 1 contract, 2 diagnostic.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventType`, then `System`, `Contract` or `Diagnostic`.',
  `topics` ARRAY<BYTES NOT NULL> NOT NULL COMMENT 'Its topics, each an XDR `SCVal`.',
  `topics_decoded` STRING NOT NULL COMMENT 'Its topics, as one array of SEP-51 JSON.',
  `data` BYTES NOT NULL COMMENT 'Its data, as an XDR `SCVal`.',
  `data_decoded` STRING NOT NULL COMMENT 'Its data, as SEP-51 JSON.',
  `contract_event_xdr` BYTES NOT NULL COMMENT 'The whole event, always wrapped as an XDR `DiagnosticEvent`.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is not a symbol.',
  `operation_type` STRING COMMENT 'The type of the operation that it came from, such as `payment`. No value if it is the whole transaction''s.',
  `stage` STRING COMMENT 'When a transaction''s own event happened: `before_all_txs`, `after_tx` or `after_all_txs`. No value for other events.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of diagnostic_events that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.diagnostic_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `token_transfer` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The operation''s id. No value for a fee.',
  `event_topic` STRING NOT NULL COMMENT '`transfer`, `mint`, `burn`, `clawback` or `fee`. An issuer that sends its own asset mints it, and one that receives it burns it.',
  `from` STRING COMMENT 'The account, contract, pool or claimable balance that lost the amount. No value for a mint.',
  `to` STRING COMMENT 'The one that gained it. No value for a burn, a clawback or a fee.',
  `asset` STRING COMMENT '`native`, or `<asset_type>:<asset_code>:<asset_issuer>`. No value for a custom token.',
  `asset_type` STRING COMMENT '`native`, `credit_alphanum4` or `credit_alphanum12`. No value for a custom token.',
  `asset_code` STRING COMMENT 'The asset''s code. No value for lumens and custom tokens.',
  `asset_issuer` STRING COMMENT 'The asset''s issuer. No value for lumens and custom tokens.',
  `amount_raw` STRING NOT NULL COMMENT 'The amount in the token''s smallest unit, in decimal. The refund of a fee is negative.',
  `amount` DECIMAL(38, 7) COMMENT 'The amount in units. No value for a custom token, whose decimals are unknown, or above 38 digits.',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `to_muxed` STRING COMMENT 'The `M…` address made of `to` and `to_muxed_id`. No value without that id, or if `to` is not an account.',
  `to_muxed_id` STRING COMMENT 'The receiver''s muxed id or else the transaction''s id memo, in decimal. No value if neither applies.',
  `operation_type` STRING COMMENT 'The operation''s type, such as `payment`. No value for a fee.',
  `movement` STRING NOT NULL COMMENT 'Why the value moved: `payment` (also a new account''s funds and a path payment''s delivery), `trade`, `pool`, `claimable_balance`, `merge`, `clawback`, `inflation`, `contract`, `fee`, or `reconciliation` for lumens that a bug made or destroyed before protocol 8.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of the transaction''s memo, as in `transactions`.',
  `memo` STRING COMMENT 'The transaction''s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash memo. No value for other memos.',
  `to_memo` STRING COMMENT 'The text, or the hash in base64, that is meant for the receiver in place of `to_muxed_id`. No value if there is none.',
  `token` STRING COMMENT 'The asset as `native` or `CODE:ISSUER`. No value for a custom token, which `contract_id` names.',
  `to_memo_type` STRING COMMENT 'The kind of `to_memo`: `MemoTypeMemoText`, or `MemoTypeMemoHash` for bytes. A text and bytes that look alike are different receivers. No value without `to_memo`.',
  `to_memo_bytes` BYTES COMMENT 'The exact bytes of `to_memo`. No value without it.',
  `from_muxed_id` STRING COMMENT 'The sender''s muxed id, in decimal. No value unless a token''s event names the sender by a muxed address.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each movement of value: fees, and every transfer, mint, burn and clawback of a classic asset or a contract''s token. A lake without unified events gives the same rows as one with them.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.token_transfer',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `token_transfer_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `operation_id` BIGINT COMMENT 'The operation''s id. No value for a fee.',
  `event_topic` STRING NOT NULL COMMENT '`transfer`, `mint`, `burn`, `clawback` or `fee`. An issuer that sends its own asset mints it, and one that receives it burns it.',
  `from` STRING COMMENT 'The account, contract, pool or claimable balance that lost the amount. No value for a mint.',
  `to` STRING COMMENT 'The one that gained it. No value for a burn, a clawback or a fee.',
  `asset` STRING COMMENT '`native`, or `<asset_type>:<asset_code>:<asset_issuer>`. No value for a custom token.',
  `asset_type` STRING COMMENT '`native`, `credit_alphanum4` or `credit_alphanum12`. No value for a custom token.',
  `asset_code` STRING COMMENT 'The asset''s code. No value for lumens and custom tokens.',
  `asset_issuer` STRING COMMENT 'The asset''s issuer. No value for lumens and custom tokens.',
  `amount_raw` STRING NOT NULL COMMENT 'The amount in the token''s smallest unit, in decimal. The refund of a fee is negative.',
  `amount` DECIMAL(38, 7) COMMENT 'The amount in units. No value for a custom token, whose decimals are unknown, or above 38 digits.',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `to_muxed` STRING COMMENT 'The `M…` address made of `to` and `to_muxed_id`. No value without that id, or if `to` is not an account.',
  `to_muxed_id` STRING COMMENT 'The receiver''s muxed id or else the transaction''s id memo, in decimal. No value if neither applies.',
  `operation_type` STRING COMMENT 'The operation''s type, such as `payment`. No value for a fee.',
  `movement` STRING NOT NULL COMMENT 'Why the value moved: `payment` (also a new account''s funds and a path payment''s delivery), `trade`, `pool`, `claimable_balance`, `merge`, `clawback`, `inflation`, `contract`, `fee`, or `reconciliation` for lumens that a bug made or destroyed before protocol 8.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of the transaction''s memo, as in `transactions`.',
  `memo` STRING COMMENT 'The transaction''s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash memo. No value for other memos.',
  `to_memo` STRING COMMENT 'The text, or the hash in base64, that is meant for the receiver in place of `to_muxed_id`. No value if there is none.',
  `token` STRING COMMENT 'The asset as `native` or `CODE:ISSUER`. No value for a custom token, which `contract_id` names.',
  `to_memo_type` STRING COMMENT 'The kind of `to_memo`: `MemoTypeMemoText`, or `MemoTypeMemoHash` for bytes. A text and bytes that look alike are different receivers. No value without `to_memo`.',
  `to_memo_bytes` BYTES COMMENT 'The exact bytes of `to_memo`. No value without it.',
  `from_muxed_id` STRING COMMENT 'The sender''s muxed id, in decimal. No value unless a token''s event names the sender by a muxed address.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of token_transfer that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.token_transfer',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `accounts` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `account_id`',
  `account_id` STRING NOT NULL COMMENT 'The account''s address.',
  `balance` DECIMAL(19, 7) NOT NULL COMMENT 'Its lumens.',
  `buying_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'The lumens that its offers would buy.',
  `selling_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'The lumens that its offers would sell.',
  `sequence_number` BIGINT NOT NULL COMMENT 'The sequence number of its last transaction.',
  `sequence_ledger` BIGINT COMMENT 'The ledger in which that number last changed, if the entry records it.',
  `sequence_time` DECIMAL(20, 0) COMMENT 'When that was, in seconds since the Unix epoch.',
  `num_subentries` BIGINT NOT NULL COMMENT 'How many trustlines, offers, signers and data entries it owns.',
  `inflation_destination` STRING COMMENT 'The account that it votes for in inflation.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 authorisation required, 2 revocable, 4 immutable, 8 clawback enabled.',
  `home_domain` STRING COMMENT 'The domain that it names as its own.',
  `master_weight` INT NOT NULL COMMENT 'The weight of its own key.',
  `threshold_low` INT NOT NULL COMMENT 'The weight that low-risk operations need.',
  `threshold_medium` INT NOT NULL COMMENT 'The weight that medium-risk operations need.',
  `threshold_high` INT NOT NULL COMMENT 'The weight that high-risk operations need.',
  `sponsor` STRING COMMENT 'The account that pays its reserve.',
  `num_sponsored` BIGINT NOT NULL COMMENT 'How many of its reserves others pay.',
  `num_sponsoring` BIGINT NOT NULL COMMENT 'How many reserves it pays for others.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each account that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.accounts',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `accounts_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `account_id`',
  `account_id` STRING NOT NULL COMMENT 'The account''s address.',
  `balance` DECIMAL(19, 7) NOT NULL COMMENT 'Its lumens.',
  `buying_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'The lumens that its offers would buy.',
  `selling_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'The lumens that its offers would sell.',
  `sequence_number` BIGINT NOT NULL COMMENT 'The sequence number of its last transaction.',
  `sequence_ledger` BIGINT COMMENT 'The ledger in which that number last changed, if the entry records it.',
  `sequence_time` DECIMAL(20, 0) COMMENT 'When that was, in seconds since the Unix epoch.',
  `num_subentries` BIGINT NOT NULL COMMENT 'How many trustlines, offers, signers and data entries it owns.',
  `inflation_destination` STRING COMMENT 'The account that it votes for in inflation.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 authorisation required, 2 revocable, 4 immutable, 8 clawback enabled.',
  `home_domain` STRING COMMENT 'The domain that it names as its own.',
  `master_weight` INT NOT NULL COMMENT 'The weight of its own key.',
  `threshold_low` INT NOT NULL COMMENT 'The weight that low-risk operations need.',
  `threshold_medium` INT NOT NULL COMMENT 'The weight that medium-risk operations need.',
  `threshold_high` INT NOT NULL COMMENT 'The weight that high-risk operations need.',
  `sponsor` STRING COMMENT 'The account that pays its reserve.',
  `num_sponsored` BIGINT NOT NULL COMMENT 'How many of its reserves others pay.',
  `num_sponsoring` BIGINT NOT NULL COMMENT 'How many reserves it pays for others.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in accounts, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.accounts',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `signers` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<signer>`',
  `account_id` STRING NOT NULL COMMENT 'The account''s address.',
  `signer` STRING NOT NULL COMMENT 'The key: `G…` for an ed25519 key, `T…` for a pre-authorised transaction, `X…` for a hash, `P…` for a signed payload.',
  `weight` BIGINT NOT NULL COMMENT 'Its weight. A signer that was taken off a surviving account shows 0.',
  `sponsor` STRING COMMENT 'The account that pays the signer''s reserve. No value if the account itself does.',
  `previous_weight` BIGINT COMMENT 'Its weight when the ledger began. No value if it was not a signer then.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'The keys that can sign for an account, its own among them. Whenever one of an account''s signers changes, each of them gets a row.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.signers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `signers_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<signer>`',
  `account_id` STRING NOT NULL COMMENT 'The account''s address.',
  `signer` STRING NOT NULL COMMENT 'The key: `G…` for an ed25519 key, `T…` for a pre-authorised transaction, `X…` for a hash, `P…` for a signed payload.',
  `weight` BIGINT NOT NULL COMMENT 'Its weight. A signer that was taken off a surviving account shows 0.',
  `sponsor` STRING COMMENT 'The account that pays the signer''s reserve. No value if the account itself does.',
  `previous_weight` BIGINT COMMENT 'Its weight when the ledger began. No value if it was not a signer then.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in signers, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.signers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `trustlines` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<asset_code>:<asset_issuer>`, or `<account_id>:<liquidity_pool_id_strkey>` for pool shares.',
  `ledger_key` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`.',
  `account_id` STRING NOT NULL COMMENT 'The account that owns it.',
  `asset_type` STRING NOT NULL COMMENT '`credit_alphanum4`, `credit_alphanum12` or `pool_share`.',
  `asset_code` STRING COMMENT 'The asset''s code. No value for pool shares.',
  `asset_issuer` STRING COMMENT 'The asset''s issuer. No value for pool shares.',
  `asset_id` BIGINT NOT NULL COMMENT 'The asset''s id, as in the other tables. The shares of all pools have one and the same.',
  `liquidity_pool_id` STRING COMMENT 'The pool whose shares it holds, in hex. No value for an asset.',
  `liquidity_pool_id_strkey` STRING COMMENT 'That pool''s `L…` address. No value for an asset.',
  `balance` DECIMAL(19, 7) NOT NULL COMMENT 'How much it holds.',
  `trust_line_limit` BIGINT NOT NULL COMMENT 'The most that it may hold. Unlike the balance, this is in stroops.',
  `buying_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'How much the account''s offers would buy.',
  `selling_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'How much the account''s offers would sell.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 authorised, 2 authorised only to keep its offers, 4 clawback enabled.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if its owner does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset as `CODE:ISSUER`, as in `balances` and a watchlist. No value for pool shares.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each trustline that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.trustlines',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `trustlines_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<asset_code>:<asset_issuer>`, or `<account_id>:<liquidity_pool_id_strkey>` for pool shares.',
  `ledger_key` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`.',
  `account_id` STRING NOT NULL COMMENT 'The account that owns it.',
  `asset_type` STRING NOT NULL COMMENT '`credit_alphanum4`, `credit_alphanum12` or `pool_share`.',
  `asset_code` STRING COMMENT 'The asset''s code. No value for pool shares.',
  `asset_issuer` STRING COMMENT 'The asset''s issuer. No value for pool shares.',
  `asset_id` BIGINT NOT NULL COMMENT 'The asset''s id, as in the other tables. The shares of all pools have one and the same.',
  `liquidity_pool_id` STRING COMMENT 'The pool whose shares it holds, in hex. No value for an asset.',
  `liquidity_pool_id_strkey` STRING COMMENT 'That pool''s `L…` address. No value for an asset.',
  `balance` DECIMAL(19, 7) NOT NULL COMMENT 'How much it holds.',
  `trust_line_limit` BIGINT NOT NULL COMMENT 'The most that it may hold. Unlike the balance, this is in stroops.',
  `buying_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'How much the account''s offers would buy.',
  `selling_liabilities` DECIMAL(19, 7) NOT NULL COMMENT 'How much the account''s offers would sell.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 authorised, 2 authorised only to keep its offers, 4 clawback enabled.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if its owner does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset as `CODE:ISSUER`, as in `balances` and a watchlist. No value for pool shares.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in trustlines, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.trustlines',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `offers` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `offer_id`',
  `seller_id` STRING NOT NULL COMMENT 'The account that made it.',
  `offer_id` BIGINT NOT NULL COMMENT 'Its id.',
  `selling_asset_type` STRING NOT NULL COMMENT 'The type of the asset on offer: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `selling_asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `selling_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `selling_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `buying_asset_type` STRING NOT NULL COMMENT 'The type of the asset that is wanted in return.',
  `buying_asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `buying_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `buying_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much is still on offer.',
  `pricen` INT NOT NULL COMMENT 'The price''s numerator.',
  `priced` INT NOT NULL COMMENT 'The price''s denominator.',
  `price` DOUBLE NOT NULL COMMENT 'How much is wanted for one unit on offer: `pricen` over `priced`, as a float.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 passive.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if the seller does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `selling_token` STRING COMMENT 'The asset on offer: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  `buying_token` STRING COMMENT 'The asset that is wanted in return, spelt the same way.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each offer that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.offers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `offers_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `offer_id`',
  `seller_id` STRING NOT NULL COMMENT 'The account that made it.',
  `offer_id` BIGINT NOT NULL COMMENT 'Its id.',
  `selling_asset_type` STRING NOT NULL COMMENT 'The type of the asset on offer: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `selling_asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `selling_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `selling_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `buying_asset_type` STRING NOT NULL COMMENT 'The type of the asset that is wanted in return.',
  `buying_asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `buying_asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `buying_asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much is still on offer.',
  `pricen` INT NOT NULL COMMENT 'The price''s numerator.',
  `priced` INT NOT NULL COMMENT 'The price''s denominator.',
  `price` DOUBLE NOT NULL COMMENT 'How much is wanted for one unit on offer: `pricen` over `priced`, as a float.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 passive.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if the seller does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `selling_token` STRING COMMENT 'The asset on offer: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  `buying_token` STRING COMMENT 'The asset that is wanted in return, spelt the same way.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in offers, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.offers',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `liquidity_pools` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `liquidity_pool_id`',
  `liquidity_pool_id` STRING NOT NULL COMMENT 'The pool''s id, in hex.',
  `liquidity_pool_id_strkey` STRING NOT NULL COMMENT 'Its `L…` address.',
  `type` STRING NOT NULL COMMENT 'How it sets prices: `constant_product`.',
  `fee` INT NOT NULL COMMENT 'What it keeps of each trade, in basis points.',
  `trustline_count` BIGINT NOT NULL COMMENT 'How many accounts have a trustline for its shares.',
  `pool_share_count` DECIMAL(19, 7) NOT NULL COMMENT 'All its shares.',
  `asset_a_type` STRING NOT NULL COMMENT 'The type of its first asset: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_a_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_a_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_a_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_a_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it the pool holds.',
  `asset_b_type` STRING NOT NULL COMMENT 'The type of its second asset.',
  `asset_b_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_b_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_b_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_b_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it the pool holds.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token_a` STRING COMMENT 'Its first asset: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  `token_b` STRING COMMENT 'Its second asset, spelt the same way.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each liquidity pool that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.liquidity_pools',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `liquidity_pools_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `liquidity_pool_id`',
  `liquidity_pool_id` STRING NOT NULL COMMENT 'The pool''s id, in hex.',
  `liquidity_pool_id_strkey` STRING NOT NULL COMMENT 'Its `L…` address.',
  `type` STRING NOT NULL COMMENT 'How it sets prices: `constant_product`.',
  `fee` INT NOT NULL COMMENT 'What it keeps of each trade, in basis points.',
  `trustline_count` BIGINT NOT NULL COMMENT 'How many accounts have a trustline for its shares.',
  `pool_share_count` DECIMAL(19, 7) NOT NULL COMMENT 'All its shares.',
  `asset_a_type` STRING NOT NULL COMMENT 'The type of its first asset: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_a_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_a_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_a_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_a_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it the pool holds.',
  `asset_b_type` STRING NOT NULL COMMENT 'The type of its second asset.',
  `asset_b_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_b_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_b_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_b_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much of it the pool holds.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token_a` STRING COMMENT 'Its first asset: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  `token_b` STRING COMMENT 'Its second asset, spelt the same way.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in liquidity_pools, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.liquidity_pools',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `claimable_balances` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `balance_id`',
  `balance_id` STRING NOT NULL COMMENT 'The XDR of its id, in 72 hex digits.',
  `balance_id_strkey` STRING NOT NULL COMMENT 'Its `B…` address.',
  `claimants` STRING NOT NULL COMMENT 'Who may claim it and when: an array of objects with a `destination` and a `predicate`.',
  `asset_type` STRING NOT NULL COMMENT 'The type of the asset that it holds: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much it holds.',
  `sponsor` STRING COMMENT 'The account that pays its reserve.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 clawback enabled.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset that it holds: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each claimable balance that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.claimable_balances',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `claimable_balances_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `balance_id`',
  `balance_id` STRING NOT NULL COMMENT 'The XDR of its id, in 72 hex digits.',
  `balance_id_strkey` STRING NOT NULL COMMENT 'Its `B…` address.',
  `claimants` STRING NOT NULL COMMENT 'Who may claim it and when: an array of objects with a `destination` and a `predicate`.',
  `asset_type` STRING NOT NULL COMMENT 'The type of the asset that it holds: `native`, `credit_alphanum4` or `credit_alphanum12`.',
  `asset_code` STRING COMMENT 'That asset''s code. No value for lumens.',
  `asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens.',
  `asset_id` BIGINT NOT NULL COMMENT 'That asset''s id.',
  `asset_amount` DECIMAL(19, 7) NOT NULL COMMENT 'How much it holds.',
  `sponsor` STRING COMMENT 'The account that pays its reserve.',
  `flags` BIGINT NOT NULL COMMENT 'Its flags: 1 clawback enabled.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset that it holds: `native` or `CODE:ISSUER`, as in `balances` and a watchlist.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in claimable_balances, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.claimable_balances',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `data_entries` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<name>`. A backslash and any byte that is not printable ASCII are escaped, as in `\\`, `\n` and `\xff`.',
  `account_id` STRING NOT NULL COMMENT 'The account that owns it.',
  `name` STRING NOT NULL COMMENT 'Its name. Each byte that is not UTF-8 shows as U+FFFD; the key has the exact bytes.',
  `value` BYTES NOT NULL COMMENT 'Its value, of up to 64 bytes.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if its owner does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each named value of an account that a ledger created, changed or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.data_entries',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `data_entries_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<account_id>:<name>`. A backslash and any byte that is not printable ASCII are escaped, as in `\\`, `\n` and `\xff`.',
  `account_id` STRING NOT NULL COMMENT 'The account that owns it.',
  `name` STRING NOT NULL COMMENT 'Its name. Each byte that is not UTF-8 shows as U+FFFD; the key has the exact bytes.',
  `value` BYTES NOT NULL COMMENT 'Its value, of up to 64 bytes.',
  `sponsor` STRING COMMENT 'The account that pays its reserve. No value if its owner does.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in data_entries, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.data_entries',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_data` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `ledger_key_hash`',
  `contract_id` STRING NOT NULL COMMENT 'The contract that owns it.',
  `contract_key_type` STRING NOT NULL COMMENT 'The type of its key, such as `ScValTypeScvVec`.',
  `contract_durability` STRING NOT NULL COMMENT '`ContractDataDurabilityTemporary` or `ContractDataDurabilityPersistent`.',
  `asset_type` STRING COMMENT 'The type of the asset whose contract this is. No value unless the entry is an asset contract''s instance.',
  `asset_code` STRING COMMENT 'That asset''s code. No value for lumens and other entries.',
  `asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens and other entries.',
  `balance_holder` STRING COMMENT 'The contract whose balance this is. No value unless the entry is shaped like an asset contract''s balance, which any contract can imitate.',
  `balance` STRING COMMENT 'That balance in stroops, in decimal. No value for other entries.',
  `ledger_key_hash` STRING NOT NULL COMMENT 'The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.',
  `ledger_key_hash_base_64` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash.',
  `key` BYTES NOT NULL COMMENT 'The key, as an XDR `SCVal`.',
  `key_decoded` STRING NOT NULL COMMENT 'The key, as SEP-51 JSON.',
  `val` BYTES NOT NULL COMMENT 'The value, as an XDR `SCVal`.',
  `val_decoded` STRING NOT NULL COMMENT 'The value, as SEP-51 JSON.',
  `contract_data_xdr` BYTES NOT NULL COMMENT 'The XDR `ContractDataEntry`.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset whose contract this is: `native` or `CODE:ISSUER`, as in `balances` and a watchlist. No value unless the entry is an asset contract''s instance.',
  `key_plain` STRING COMMENT 'The key, as plain JSON like that of `contract_calls`. No value if it is void.',
  `val_plain` STRING COMMENT 'The value, likewise. An instance''s own storage is under `storage`.',
  `wasm_hash` STRING COMMENT 'The Wasm that the contract runs, in hex: `contract_code_hash` in `contract_code`. No value unless the entry is an instance that names one, or the entry in which an owner keeps it for those that refer to its tag.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each entry of contract storage that a ledger created, changed, restored or removed. The nonces of authorisations are left out.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.contract_data',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_data_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `ledger_key_hash`',
  `contract_id` STRING NOT NULL COMMENT 'The contract that owns it.',
  `contract_key_type` STRING NOT NULL COMMENT 'The type of its key, such as `ScValTypeScvVec`.',
  `contract_durability` STRING NOT NULL COMMENT '`ContractDataDurabilityTemporary` or `ContractDataDurabilityPersistent`.',
  `asset_type` STRING COMMENT 'The type of the asset whose contract this is. No value unless the entry is an asset contract''s instance.',
  `asset_code` STRING COMMENT 'That asset''s code. No value for lumens and other entries.',
  `asset_issuer` STRING COMMENT 'That asset''s issuer. No value for lumens and other entries.',
  `balance_holder` STRING COMMENT 'The contract whose balance this is. No value unless the entry is shaped like an asset contract''s balance, which any contract can imitate.',
  `balance` STRING COMMENT 'That balance in stroops, in decimal. No value for other entries.',
  `ledger_key_hash` STRING NOT NULL COMMENT 'The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.',
  `ledger_key_hash_base_64` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash.',
  `key` BYTES NOT NULL COMMENT 'The key, as an XDR `SCVal`.',
  `key_decoded` STRING NOT NULL COMMENT 'The key, as SEP-51 JSON.',
  `val` BYTES NOT NULL COMMENT 'The value, as an XDR `SCVal`.',
  `val_decoded` STRING NOT NULL COMMENT 'The value, as SEP-51 JSON.',
  `contract_data_xdr` BYTES NOT NULL COMMENT 'The XDR `ContractDataEntry`.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `token` STRING COMMENT 'The asset whose contract this is: `native` or `CODE:ISSUER`, as in `balances` and a watchlist. No value unless the entry is an asset contract''s instance.',
  `key_plain` STRING COMMENT 'The key, as plain JSON like that of `contract_calls`. No value if it is void.',
  `val_plain` STRING COMMENT 'The value, likewise. An instance''s own storage is under `storage`.',
  `wasm_hash` STRING COMMENT 'The Wasm that the contract runs, in hex: `contract_code_hash` in `contract_code`. No value unless the entry is an instance that names one, or the entry in which an owner keeps it for those that refer to its tag.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in contract_data, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.contract_data',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_code` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `contract_code_hash`',
  `contract_code_hash` STRING NOT NULL COMMENT 'The SHA-256 of the Wasm, in hex.',
  `contract_code_ext_v` INT NOT NULL COMMENT '1 if the entry records the counts below, and 0 if not.',
  `ledger_key_hash` STRING NOT NULL COMMENT 'The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.',
  `ledger_key_hash_base_64` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash.',
  `n_instructions` BIGINT COMMENT 'How many instructions the module has. No value if the entry records no counts.',
  `n_functions` BIGINT COMMENT 'How many functions it has, if recorded.',
  `n_globals` BIGINT COMMENT 'How many globals it has, if recorded.',
  `n_table_entries` BIGINT COMMENT 'How many table entries it has, if recorded.',
  `n_types` BIGINT COMMENT 'How many types it has, if recorded.',
  `n_data_segments` BIGINT COMMENT 'How many data segments it has, if recorded.',
  `n_elem_segments` BIGINT COMMENT 'How many element segments it has, if recorded.',
  `n_imports` BIGINT COMMENT 'How many imports it has, if recorded.',
  `n_exports` BIGINT COMMENT 'How many exports it has, if recorded.',
  `n_data_segment_bytes` BIGINT COMMENT 'How many bytes its data segments hold, if recorded.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each Wasm module that a ledger uploaded, changed or restored. The Wasm itself is left out.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.contract_code',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_code_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `contract_code_hash`',
  `contract_code_hash` STRING NOT NULL COMMENT 'The SHA-256 of the Wasm, in hex.',
  `contract_code_ext_v` INT NOT NULL COMMENT '1 if the entry records the counts below, and 0 if not.',
  `ledger_key_hash` STRING NOT NULL COMMENT 'The SHA-256 of the XDR `LedgerKey`, in hex. It is `key_hash` in `ttl`.',
  `ledger_key_hash_base_64` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash.',
  `n_instructions` BIGINT COMMENT 'How many instructions the module has. No value if the entry records no counts.',
  `n_functions` BIGINT COMMENT 'How many functions it has, if recorded.',
  `n_globals` BIGINT COMMENT 'How many globals it has, if recorded.',
  `n_table_entries` BIGINT COMMENT 'How many table entries it has, if recorded.',
  `n_types` BIGINT COMMENT 'How many types it has, if recorded.',
  `n_data_segments` BIGINT COMMENT 'How many data segments it has, if recorded.',
  `n_elem_segments` BIGINT COMMENT 'How many element segments it has, if recorded.',
  `n_imports` BIGINT COMMENT 'How many imports it has, if recorded.',
  `n_exports` BIGINT COMMENT 'How many exports it has, if recorded.',
  `n_data_segment_bytes` BIGINT COMMENT 'How many bytes its data segments hold, if recorded.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in contract_code, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.contract_code',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `config_settings` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `config_setting_id`',
  `config_setting_id` INT NOT NULL COMMENT 'The number of its XDR `ConfigSettingID`. Setting 13, the position of the eviction scan, has no columns.',
  `contract_max_size_bytes` BIGINT COMMENT 'Setting 0: the largest Wasm module, in bytes.',
  `ledger_max_instructions` BIGINT COMMENT 'Setting 1: the most instructions in a ledger.',
  `tx_max_instructions` BIGINT COMMENT 'Setting 1: the most instructions in a transaction.',
  `fee_rate_per_instructions_increment` BIGINT COMMENT 'Setting 1: the stroops for 10,000 instructions.',
  `tx_memory_limit` BIGINT COMMENT 'Setting 1: the most memory for a transaction, in bytes.',
  `ledger_max_disk_read_entries` BIGINT COMMENT 'Setting 2: the most entries that a ledger may read from disk.',
  `ledger_max_disk_read_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a ledger may read from disk.',
  `ledger_max_write_ledger_entries` BIGINT COMMENT 'Setting 2: the most entries that a ledger may write.',
  `ledger_max_write_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a ledger may write.',
  `tx_max_disk_read_entries` BIGINT COMMENT 'Setting 2: the most entries that a transaction may read from disk.',
  `tx_max_disk_read_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a transaction may read from disk.',
  `tx_max_write_ledger_entries` BIGINT COMMENT 'Setting 2: the most entries that a transaction may write.',
  `tx_max_write_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a transaction may write.',
  `fee_disk_read_ledger_entry` BIGINT COMMENT 'Setting 2: the stroops for reading an entry from disk.',
  `fee_write_ledger_entry` BIGINT COMMENT 'Setting 2: the stroops for writing an entry.',
  `fee_disk_read_1kb` BIGINT COMMENT 'Setting 2: the stroops for reading a kilobyte from disk.',
  `soroban_state_target_size_bytes` BIGINT COMMENT 'Setting 2: the size of state, in bytes, above which rent climbs steeply.',
  `rent_fee_1kb_soroban_state_size_low` BIGINT COMMENT 'Setting 2: the rent for a kilobyte when there is no state, in stroops.',
  `rent_fee_1kb_soroban_state_size_high` BIGINT COMMENT 'Setting 2: the rent for a kilobyte at the target size, in stroops.',
  `soroban_state_rent_fee_growth_factor` BIGINT COMMENT 'Setting 2: how many times faster rent climbs above the target size.',
  `fee_historical_1kb` BIGINT COMMENT 'Setting 3: the stroops for a kilobyte in the history archives.',
  `tx_max_contract_events_size_bytes` BIGINT COMMENT 'Setting 4: the most bytes of events from a transaction.',
  `fee_contract_events_1kb` BIGINT COMMENT 'Setting 4: the stroops for a kilobyte of events.',
  `ledger_max_txs_size_bytes` BIGINT COMMENT 'Setting 5: the most bytes of Soroban transactions in a ledger.',
  `tx_max_size_bytes` BIGINT COMMENT 'Setting 5: the largest Soroban transaction, in bytes.',
  `fee_tx_size_1kb` BIGINT COMMENT 'Setting 5: the stroops for a kilobyte of transaction.',
  `contract_cost_params_cpu_insns` STRING COMMENT 'Setting 6: the instructions that each kind of host work counts as: an array of objects with a `ConstTerm` and a `LinearTerm`.',
  `contract_cost_params_mem_bytes` STRING COMMENT 'Setting 7: the memory that each kind of host work counts as, in the same form.',
  `contract_data_key_size_bytes` BIGINT COMMENT 'Setting 8: the largest key of contract data, in bytes.',
  `contract_data_entry_size_bytes` BIGINT COMMENT 'Setting 9: the largest entry of contract data, in bytes.',
  `max_entry_ttl` BIGINT COMMENT 'Setting 10: the longest lifetime, in ledgers.',
  `min_temporary_ttl` BIGINT COMMENT 'Setting 10: the lifetime that a temporary entry starts with, in ledgers.',
  `min_persistent_ttl` BIGINT COMMENT 'Setting 10: the lifetime that a persistent entry starts with, in ledgers.',
  `persistent_rent_rate_denominator` BIGINT COMMENT 'Setting 10: the ledgers that one payment of rent lasts for a persistent entry.',
  `temp_rent_rate_denominator` BIGINT COMMENT 'Setting 10: the ledgers that one payment of rent lasts for a temporary entry.',
  `max_entries_to_archive` BIGINT COMMENT 'Setting 10: the most entries that a ledger may evict.',
  `live_soroban_state_size_window_sample_size` BIGINT COMMENT 'Setting 10: how many samples of the state''s size are averaged.',
  `live_soroban_state_size_window_sample_period` BIGINT COMMENT 'Setting 10: the ledgers between those samples.',
  `eviction_scan_size` BIGINT COMMENT 'Setting 10: the bytes that a ledger scans for entries to evict.',
  `starting_eviction_scan_level` BIGINT COMMENT 'Setting 10: the level of the bucket list at which that scan starts.',
  `ledger_max_tx_count` BIGINT COMMENT 'Setting 11: the most Soroban transactions in a ledger.',
  `live_soroban_state_size_window` ARRAY<DECIMAL(20, 0) NOT NULL> COMMENT 'Setting 12: the latest samples of the state''s size, in bytes.',
  `ledger_max_dependent_tx_clusters` BIGINT COMMENT 'Setting 14: the most clusters of transactions that run side by side.',
  `tx_max_footprint_entries` BIGINT COMMENT 'Setting 15: the most keys in a transaction''s footprint.',
  `fee_write_1kb` BIGINT COMMENT 'Setting 15: the stroops for writing a kilobyte.',
  `ledger_target_close_time_milliseconds` BIGINT COMMENT 'Setting 16: the time that validators aim for between ledgers.',
  `nomination_timeout_initial_milliseconds` BIGINT COMMENT 'Setting 16: how long the first round of nomination may take.',
  `nomination_timeout_increment_milliseconds` BIGINT COMMENT 'Setting 16: how much longer each further round of nomination may take.',
  `ballot_timeout_initial_milliseconds` BIGINT COMMENT 'Setting 16: how long the first ballot may take.',
  `ballot_timeout_increment_milliseconds` BIGINT COMMENT 'Setting 16: how much longer each further ballot may take.',
  `frozen_ledger_keys` ARRAY<BYTES NOT NULL> COMMENT 'Setting 17: the XDR `LedgerKey` of each frozen entry.',
  `frozen_ledger_keys_to_freeze` ARRAY<BYTES NOT NULL> COMMENT 'Setting 18: the XDR `LedgerKey` of each entry to freeze.',
  `frozen_ledger_keys_to_unfreeze` ARRAY<BYTES NOT NULL> COMMENT 'Setting 18: the XDR `LedgerKey` of each entry to release.',
  `freeze_bypass_txs` ARRAY<STRING NOT NULL> COMMENT 'Setting 19: the hashes of the transactions that may touch frozen entries, in hex.',
  `freeze_bypass_txs_to_add` ARRAY<STRING NOT NULL> COMMENT 'Setting 20: the hashes to add to those.',
  `freeze_bypass_txs_to_remove` ARRAY<STRING NOT NULL> COMMENT 'Setting 20: the hashes to take from those.',
  `auto_bump_ledgers` BIGINT COMMENT 'No setting gives this a value. stellar-etl has the column from a preview of Soroban.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each of the network''s Soroban settings that a ledger created or changed. Only the columns of that setting have a value.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.config_settings',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `config_settings_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `config_setting_id`',
  `config_setting_id` INT NOT NULL COMMENT 'The number of its XDR `ConfigSettingID`. Setting 13, the position of the eviction scan, has no columns.',
  `contract_max_size_bytes` BIGINT COMMENT 'Setting 0: the largest Wasm module, in bytes.',
  `ledger_max_instructions` BIGINT COMMENT 'Setting 1: the most instructions in a ledger.',
  `tx_max_instructions` BIGINT COMMENT 'Setting 1: the most instructions in a transaction.',
  `fee_rate_per_instructions_increment` BIGINT COMMENT 'Setting 1: the stroops for 10,000 instructions.',
  `tx_memory_limit` BIGINT COMMENT 'Setting 1: the most memory for a transaction, in bytes.',
  `ledger_max_disk_read_entries` BIGINT COMMENT 'Setting 2: the most entries that a ledger may read from disk.',
  `ledger_max_disk_read_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a ledger may read from disk.',
  `ledger_max_write_ledger_entries` BIGINT COMMENT 'Setting 2: the most entries that a ledger may write.',
  `ledger_max_write_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a ledger may write.',
  `tx_max_disk_read_entries` BIGINT COMMENT 'Setting 2: the most entries that a transaction may read from disk.',
  `tx_max_disk_read_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a transaction may read from disk.',
  `tx_max_write_ledger_entries` BIGINT COMMENT 'Setting 2: the most entries that a transaction may write.',
  `tx_max_write_bytes` BIGINT COMMENT 'Setting 2: the most bytes that a transaction may write.',
  `fee_disk_read_ledger_entry` BIGINT COMMENT 'Setting 2: the stroops for reading an entry from disk.',
  `fee_write_ledger_entry` BIGINT COMMENT 'Setting 2: the stroops for writing an entry.',
  `fee_disk_read_1kb` BIGINT COMMENT 'Setting 2: the stroops for reading a kilobyte from disk.',
  `soroban_state_target_size_bytes` BIGINT COMMENT 'Setting 2: the size of state, in bytes, above which rent climbs steeply.',
  `rent_fee_1kb_soroban_state_size_low` BIGINT COMMENT 'Setting 2: the rent for a kilobyte when there is no state, in stroops.',
  `rent_fee_1kb_soroban_state_size_high` BIGINT COMMENT 'Setting 2: the rent for a kilobyte at the target size, in stroops.',
  `soroban_state_rent_fee_growth_factor` BIGINT COMMENT 'Setting 2: how many times faster rent climbs above the target size.',
  `fee_historical_1kb` BIGINT COMMENT 'Setting 3: the stroops for a kilobyte in the history archives.',
  `tx_max_contract_events_size_bytes` BIGINT COMMENT 'Setting 4: the most bytes of events from a transaction.',
  `fee_contract_events_1kb` BIGINT COMMENT 'Setting 4: the stroops for a kilobyte of events.',
  `ledger_max_txs_size_bytes` BIGINT COMMENT 'Setting 5: the most bytes of Soroban transactions in a ledger.',
  `tx_max_size_bytes` BIGINT COMMENT 'Setting 5: the largest Soroban transaction, in bytes.',
  `fee_tx_size_1kb` BIGINT COMMENT 'Setting 5: the stroops for a kilobyte of transaction.',
  `contract_cost_params_cpu_insns` STRING COMMENT 'Setting 6: the instructions that each kind of host work counts as: an array of objects with a `ConstTerm` and a `LinearTerm`.',
  `contract_cost_params_mem_bytes` STRING COMMENT 'Setting 7: the memory that each kind of host work counts as, in the same form.',
  `contract_data_key_size_bytes` BIGINT COMMENT 'Setting 8: the largest key of contract data, in bytes.',
  `contract_data_entry_size_bytes` BIGINT COMMENT 'Setting 9: the largest entry of contract data, in bytes.',
  `max_entry_ttl` BIGINT COMMENT 'Setting 10: the longest lifetime, in ledgers.',
  `min_temporary_ttl` BIGINT COMMENT 'Setting 10: the lifetime that a temporary entry starts with, in ledgers.',
  `min_persistent_ttl` BIGINT COMMENT 'Setting 10: the lifetime that a persistent entry starts with, in ledgers.',
  `persistent_rent_rate_denominator` BIGINT COMMENT 'Setting 10: the ledgers that one payment of rent lasts for a persistent entry.',
  `temp_rent_rate_denominator` BIGINT COMMENT 'Setting 10: the ledgers that one payment of rent lasts for a temporary entry.',
  `max_entries_to_archive` BIGINT COMMENT 'Setting 10: the most entries that a ledger may evict.',
  `live_soroban_state_size_window_sample_size` BIGINT COMMENT 'Setting 10: how many samples of the state''s size are averaged.',
  `live_soroban_state_size_window_sample_period` BIGINT COMMENT 'Setting 10: the ledgers between those samples.',
  `eviction_scan_size` BIGINT COMMENT 'Setting 10: the bytes that a ledger scans for entries to evict.',
  `starting_eviction_scan_level` BIGINT COMMENT 'Setting 10: the level of the bucket list at which that scan starts.',
  `ledger_max_tx_count` BIGINT COMMENT 'Setting 11: the most Soroban transactions in a ledger.',
  `live_soroban_state_size_window` ARRAY<DECIMAL(20, 0) NOT NULL> COMMENT 'Setting 12: the latest samples of the state''s size, in bytes.',
  `ledger_max_dependent_tx_clusters` BIGINT COMMENT 'Setting 14: the most clusters of transactions that run side by side.',
  `tx_max_footprint_entries` BIGINT COMMENT 'Setting 15: the most keys in a transaction''s footprint.',
  `fee_write_1kb` BIGINT COMMENT 'Setting 15: the stroops for writing a kilobyte.',
  `ledger_target_close_time_milliseconds` BIGINT COMMENT 'Setting 16: the time that validators aim for between ledgers.',
  `nomination_timeout_initial_milliseconds` BIGINT COMMENT 'Setting 16: how long the first round of nomination may take.',
  `nomination_timeout_increment_milliseconds` BIGINT COMMENT 'Setting 16: how much longer each further round of nomination may take.',
  `ballot_timeout_initial_milliseconds` BIGINT COMMENT 'Setting 16: how long the first ballot may take.',
  `ballot_timeout_increment_milliseconds` BIGINT COMMENT 'Setting 16: how much longer each further ballot may take.',
  `frozen_ledger_keys` ARRAY<BYTES NOT NULL> COMMENT 'Setting 17: the XDR `LedgerKey` of each frozen entry.',
  `frozen_ledger_keys_to_freeze` ARRAY<BYTES NOT NULL> COMMENT 'Setting 18: the XDR `LedgerKey` of each entry to freeze.',
  `frozen_ledger_keys_to_unfreeze` ARRAY<BYTES NOT NULL> COMMENT 'Setting 18: the XDR `LedgerKey` of each entry to release.',
  `freeze_bypass_txs` ARRAY<STRING NOT NULL> COMMENT 'Setting 19: the hashes of the transactions that may touch frozen entries, in hex.',
  `freeze_bypass_txs_to_add` ARRAY<STRING NOT NULL> COMMENT 'Setting 20: the hashes to add to those.',
  `freeze_bypass_txs_to_remove` ARRAY<STRING NOT NULL> COMMENT 'Setting 20: the hashes to take from those.',
  `auto_bump_ledgers` BIGINT COMMENT 'No setting gives this a value. stellar-etl has the column from a preview of Soroban.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in config_settings, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.config_settings',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `ttl` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `key_hash`',
  `key_hash` STRING NOT NULL COMMENT 'The entry whose lifetime this is: its `ledger_key_hash` in `contract_data` or `contract_code`. Those of nonces have no row there.',
  `live_until_ledger_seq` BIGINT NOT NULL COMMENT 'The last ledger in which that entry is live.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each lifetime of contract data or code that a ledger set, extended, restored or removed.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.ttl',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `ttl_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `key_hash`',
  `key_hash` STRING NOT NULL COMMENT 'The entry whose lifetime this is: its `ledger_key_hash` in `contract_data` or `contract_code`. Those of nonces have no row there.',
  `live_until_ledger_seq` BIGINT NOT NULL COMMENT 'The last ledger in which that entry is live.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in ttl, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.ttl',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `restored_key` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `ledger_key_hash`, in base64.',
  `ledger_key_hash` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash. Other tables call it `ledger_key_hash_base_64`.',
  `ledger_entry_type` STRING NOT NULL COMMENT '`LedgerEntryType`, then `ContractData`, `ContractCode` or `Ttl`.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry, which can be an earlier one than this.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each entry that a ledger brought back from the archive, and did not then remove.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.restored_key',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `restored_key_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `ledger_key_hash`, in base64.',
  `ledger_key_hash` BYTES NOT NULL COMMENT 'The XDR `LedgerKey`: despite the name, not its hash. Other tables call it `ledger_key_hash_base_64`.',
  `ledger_entry_type` STRING NOT NULL COMMENT '`LedgerEntryType`, then `ContractData`, `ContractCode` or `Ttl`.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry, which can be an earlier one than this.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in restored_key, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.restored_key',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `balances` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<contract_id>:<holder>`',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not. This is what to group by.',
  `holder` STRING NOT NULL COMMENT 'The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.',
  `holder_type` STRING NOT NULL COMMENT '`account`, `contract`, `liquidity_pool` or `claimable_balance`.',
  `token` STRING COMMENT '`native` or `CODE:ISSUER`. No value for a custom token. A contract''s balance has the asset that its ledger or the snapshot names, which only a restore under protocol 23 can fail to do.',
  `amount_raw` STRING NOT NULL COMMENT 'The amount in the token''s smallest unit, in decimal.',
  `amount` DECIMAL(38, 7) COMMENT 'The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.',
  `authorized` BOOLEAN COMMENT 'Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset contract''s, have a value.',
  `buying_liabilities` DECIMAL(19, 7) COMMENT 'How much of it the account''s offers would buy. Only accounts'' lumens and trustlines have a value.',
  `selling_liabilities` DECIMAL(19, 7) COMMENT 'How much of it the account''s offers would sell. Only accounts'' lumens and trustlines have a value.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'What each holder has of each token: accounts'' lumens, trustlines, pools'' reserves, claimable balances, and the persistent `Balance` entries of contracts. There is a row when one of its values changed, or when it is restored. An archived balance still belongs to its holder, so it stays. Pool shares are no token, and are in `trustlines`.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.balances',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `balances_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<contract_id>:<holder>`',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not. This is what to group by.',
  `holder` STRING NOT NULL COMMENT 'The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) that has it.',
  `holder_type` STRING NOT NULL COMMENT '`account`, `contract`, `liquidity_pool` or `claimable_balance`.',
  `token` STRING COMMENT '`native` or `CODE:ISSUER`. No value for a custom token. A contract''s balance has the asset that its ledger or the snapshot names, which only a restore under protocol 23 can fail to do.',
  `amount_raw` STRING NOT NULL COMMENT 'The amount in the token''s smallest unit, in decimal.',
  `amount` DECIMAL(38, 7) COMMENT 'The amount in units. No value where `token` has none, since the decimals are then unknown, or above 38 digits.',
  `authorized` BOOLEAN COMMENT 'Whether the holder may send and receive it. Only trustlines, and balances in the form of an asset contract''s, have a value.',
  `buying_liabilities` DECIMAL(19, 7) COMMENT 'How much of it the account''s offers would buy. Only accounts'' lumens and trustlines have a value.',
  `selling_liabilities` DECIMAL(19, 7) COMMENT 'How much of it the account''s offers would sell. Only accounts'' lumens and trustlines have a value.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in balances, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.balances',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `tokens` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `contract_id`',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract.',
  `token` STRING COMMENT 'The asset whose contract this is, `native` or `CODE:ISSUER`, as the contract''s address proves. No value for a custom token, whatever it calls itself.',
  `name` STRING COMMENT 'The name that it gives itself. Anyone can choose any name.',
  `symbol` STRING COMMENT 'The symbol that it gives itself. Anyone can choose any symbol.',
  `decimals` BIGINT COMMENT 'How many of the digits of an `amount_raw` are decimals.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'Each deployed asset contract, and each contract whose instance has a token''s metadata. There is a row whenever a ledger writes or restores that instance, which a transfer need not do. An archived contract stays.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.tokens',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `tokens_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `contract_id`',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract.',
  `token` STRING COMMENT 'The asset whose contract this is, `native` or `CODE:ISSUER`, as the contract''s address proves. No value for a custom token, whatever it calls itself.',
  `name` STRING COMMENT 'The name that it gives itself. Anyone can choose any name.',
  `symbol` STRING COMMENT 'The symbol that it gives itself. Anyone can choose any symbol.',
  `decimals` BIGINT COMMENT 'How many of the digits of an `amount_raw` are decimals.',
  `last_modified_ledger` BIGINT NOT NULL COMMENT 'The ledger that last changed the entry as it is shown. For a deleted entry, an earlier one than this.',
  `ledger_entry_change` INT NOT NULL COMMENT 'What the ledger did to the entry: 0 created, 1 updated, 2 removed, 4 restored.',
  `deleted` BOOLEAN NOT NULL COMMENT 'Whether the entry was removed. The row then shows it as it was when the ledger began.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND,
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The last row of each key in tokens, without the keys that were removed.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.tokens',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_calls` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<call_index>`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `call_index` BIGINT NOT NULL COMMENT 'Its place among its transaction''s calls, from 0.',
  `parent_index` BIGINT COMMENT 'The `call_index` of the call that made it. No value at depth 0.',
  `depth` BIGINT NOT NULL COMMENT '0 for the operation''s own call, 1 for the calls that this one made, and so on.',
  `caller` STRING NOT NULL COMMENT 'The contract that made the call. At depth 0, the operation''s source account.',
  `contract_id` STRING NOT NULL COMMENT 'The contract that was called.',
  `function_name` STRING NOT NULL COMMENT 'The function. The host itself calls `__constructor` and `__check_auth`.',
  `arguments` STRING NOT NULL COMMENT 'The arguments, as an array. Of a nested call, the host reports a lone void as none, and a lone vector of two or more as its items.',
  `result` STRING COMMENT 'What it returned. No value if that is void, or if it failed.',
  `error` STRING COMMENT 'Why it failed: `{"contract":10}` for a contract''s own code, and such as `{"auth":"invalid_action"}` for the host''s. Where the meta does not say, the operation''s result: `{"operation":"trapped"}`. No value if it returned.',
  `error_message` STRING COMMENT 'What the host said where that error arose. No value if it said nothing.',
  `call_successful` BOOLEAN NOT NULL COMMENT 'Whether the call returned. A failure that its caller caught leaves the transaction successful.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `rolled_back` BOOLEAN NOT NULL COMMENT 'Whether what it did was undone, by its own failure, an outer call''s or the transaction''s.',
  `nested_calls_known` BOOLEAN NOT NULL COMMENT 'False if the meta lacks the diagnostic events of the transaction''s calls, so that deeper ones are unknown.',
  `operation_trace_code` STRING COMMENT 'How the operation went, as in `operations`. It can fail after its call has returned.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `named_arguments` STRING COMMENT 'The arguments as an object, by the names in the contract''s spec. No value unless `--decode` names the contract and they fit its spec.',
  `error_name` STRING COMMENT 'The name of the code in `error`, by the contract that raised it, which may be one that this one called. No value unless `--decode` names that contract, or the transaction shows it to be an asset''s.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each call of a contract''s function, nested and failed ones too, in the order in which they began. Values are plain JSON. Nested calls are known only from diagnostic events, which are outside consensus.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.contract_calls',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `contract_calls_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<call_index>`',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `call_index` BIGINT NOT NULL COMMENT 'Its place among its transaction''s calls, from 0.',
  `parent_index` BIGINT COMMENT 'The `call_index` of the call that made it. No value at depth 0.',
  `depth` BIGINT NOT NULL COMMENT '0 for the operation''s own call, 1 for the calls that this one made, and so on.',
  `caller` STRING NOT NULL COMMENT 'The contract that made the call. At depth 0, the operation''s source account.',
  `contract_id` STRING NOT NULL COMMENT 'The contract that was called.',
  `function_name` STRING NOT NULL COMMENT 'The function. The host itself calls `__constructor` and `__check_auth`.',
  `arguments` STRING NOT NULL COMMENT 'The arguments, as an array. Of a nested call, the host reports a lone void as none, and a lone vector of two or more as its items.',
  `result` STRING COMMENT 'What it returned. No value if that is void, or if it failed.',
  `error` STRING COMMENT 'Why it failed: `{"contract":10}` for a contract''s own code, and such as `{"auth":"invalid_action"}` for the host''s. Where the meta does not say, the operation''s result: `{"operation":"trapped"}`. No value if it returned.',
  `error_message` STRING COMMENT 'What the host said where that error arose. No value if it said nothing.',
  `call_successful` BOOLEAN NOT NULL COMMENT 'Whether the call returned. A failure that its caller caught leaves the transaction successful.',
  `successful` BOOLEAN NOT NULL COMMENT 'Whether the transaction took effect.',
  `rolled_back` BOOLEAN NOT NULL COMMENT 'Whether what it did was undone, by its own failure, an outer call''s or the transaction''s.',
  `nested_calls_known` BOOLEAN NOT NULL COMMENT 'False if the meta lacks the diagnostic events of the transaction''s calls, so that deeper ones are unknown.',
  `operation_trace_code` STRING COMMENT 'How the operation went, as in `operations`. It can fail after its call has returned.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `named_arguments` STRING COMMENT 'The arguments as an object, by the names in the contract''s spec. No value unless `--decode` names the contract and they fit its spec.',
  `error_name` STRING COMMENT 'The name of the code in `error`, by the contract that raised it, which may be one that this one called. No value unless `--decode` names that contract, or the transaction shows it to be an asset''s.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of contract_calls that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.contract_calls',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `call_events` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: The event''s key in `contract_events`.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `contract_id` STRING COMMENT 'The contract that emitted it.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventTypeContract`, or `ContractEventTypeSystem` for the host''s own, such as an update of the code.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is neither a symbol nor a string.',
  `topic_0` STRING COMMENT 'Its first topic as text to filter on: its plain JSON, but a string without the quotes. No value if it has no topics.',
  `topic_1` STRING COMMENT 'Its second topic, likewise.',
  `topic_2` STRING COMMENT 'Its third topic, likewise.',
  `topic_3` STRING COMMENT 'Its fourth topic, likewise.',
  `topics` STRING NOT NULL COMMENT 'All its topics, as an array.',
  `data` STRING COMMENT 'Its data. No value if that is void.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `event_index` BIGINT COMMENT 'Its place among its transaction''s rows, from 0. With `transaction_id`, it joins a contract''s own tables to this.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One row for each event that a contract call emitted and that took effect: `contract_events` without those of fees and classic operations, and with plain JSON values.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.call_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `call_events_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: The event''s key in `contract_events`.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `contract_id` STRING COMMENT 'The contract that emitted it.',
  `type_string` STRING NOT NULL COMMENT '`ContractEventTypeContract`, or `ContractEventTypeSystem` for the host''s own, such as an update of the code.',
  `event_name` STRING COMMENT 'Its first topic, such as `transfer`. No value if that is neither a symbol nor a string.',
  `topic_0` STRING COMMENT 'Its first topic as text to filter on: its plain JSON, but a string without the quotes. No value if it has no topics.',
  `topic_1` STRING COMMENT 'Its second topic, likewise.',
  `topic_2` STRING COMMENT 'Its third topic, likewise.',
  `topic_3` STRING COMMENT 'Its fourth topic, likewise.',
  `topics` STRING NOT NULL COMMENT 'All its topics, as an array.',
  `data` STRING COMMENT 'Its data. No value if that is void.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  `event_index` BIGINT COMMENT 'Its place among its transaction''s rows, from 0. With `transaction_id`, it joins a contract''s own tables to this.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of call_events that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.call_events',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `balance_changes` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter. A change by a network upgrade has the ledger''s id in place of a transaction''s.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `holder` STRING NOT NULL COMMENT 'The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) whose balance this is.',
  `holder_type` STRING NOT NULL COMMENT '`account`, `contract`, `liquidity_pool` or `claimable_balance`.',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not. This is what to group by.',
  `token` STRING COMMENT '`native` or `CODE:ISSUER`. No value for a custom token, whatever it calls itself.',
  `amount_raw` STRING NOT NULL COMMENT 'The change in the token''s smallest unit, in decimal. A debit is negative.',
  `amount` DECIMAL(38, 7) COMMENT 'The change in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.',
  `balance_raw` STRING COMMENT 'The balance after this row, in the token''s smallest unit, in decimal. No value where the operation''s meta shows no entry for it, as for an asset that a path payment only passes through.',
  `balance` DECIMAL(38, 7) COMMENT 'The same in units. No value without `balance_raw`, for a custom token, or above 38 digits.',
  `kind` STRING NOT NULL COMMENT '`deposit` or `withdrawal`: a payment, a merge, or a contract''s transfer, mint or burn. `self`: the same from the holder to itself. `trade`: a crossing of an offer or a pool, or a contract call that both takes from the holder and gives to it. `fee`, which is positive for a refund. `claimable_balance`, `pool`, `clawback`, `inflation` and `reconciliation`: as `movement` in `token_transfer`. `adjustment`: a change without a token''s event, or the protocol''s repair of a restored balance.',
  `counterparty` STRING COMMENT 'The other side of the movement. No value for a mint, a burn, a clawback, a fee or an adjustment.',
  `muxed_id` STRING COMMENT 'In decimal. For a credit, the muxed id that it was sent to, or else the transaction''s id memo. For a debit, the muxed id that it was sent from. No value if there is none.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of `memo`, spelt as in `transactions`.',
  `memo` STRING COMMENT 'The text or hash that a contract''s transfer has for its receiver, or else the transaction''s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash `memo`. No value for other memos.',
  `transaction_id` BIGINT COMMENT 'The transaction''s id. No value for a change by a network upgrade.',
  `transaction_hash` STRING COMMENT 'The transaction''s hash, in hex. No value for a change by a network upgrade.',
  `operation_id` BIGINT COMMENT 'The operation''s id. No value outside an operation, as for a fee.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'The books of every holder: one row for each side of each movement, so a payment has two and a mint one, with the balance after it. An issuer holds none of its own asset. What changes a balance without a token''s event gets a row too. So in the order of `position`, each balance is the one before plus the amount, and a ledger''s last is the one in `balances`.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.balance_changes',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `balance_changes_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<transaction_id>-<n>`, where n counts the transaction''s rows from 0, before any filter. A change by a network upgrade has the ledger''s id in place of a transaction''s.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `holder` STRING NOT NULL COMMENT 'The account (`G…`), contract (`C…`), pool (`L…`) or claimable balance (`B…`) whose balance this is.',
  `holder_type` STRING NOT NULL COMMENT '`account`, `contract`, `liquidity_pool` or `claimable_balance`.',
  `contract_id` STRING NOT NULL COMMENT 'The token''s contract. A classic asset has one whether it is deployed or not. This is what to group by.',
  `token` STRING COMMENT '`native` or `CODE:ISSUER`. No value for a custom token, whatever it calls itself.',
  `amount_raw` STRING NOT NULL COMMENT 'The change in the token''s smallest unit, in decimal. A debit is negative.',
  `amount` DECIMAL(38, 7) COMMENT 'The change in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.',
  `balance_raw` STRING COMMENT 'The balance after this row, in the token''s smallest unit, in decimal. No value where the operation''s meta shows no entry for it, as for an asset that a path payment only passes through.',
  `balance` DECIMAL(38, 7) COMMENT 'The same in units. No value without `balance_raw`, for a custom token, or above 38 digits.',
  `kind` STRING NOT NULL COMMENT '`deposit` or `withdrawal`: a payment, a merge, or a contract''s transfer, mint or burn. `self`: the same from the holder to itself. `trade`: a crossing of an offer or a pool, or a contract call that both takes from the holder and gives to it. `fee`, which is positive for a refund. `claimable_balance`, `pool`, `clawback`, `inflation` and `reconciliation`: as `movement` in `token_transfer`. `adjustment`: a change without a token''s event, or the protocol''s repair of a restored balance.',
  `counterparty` STRING COMMENT 'The other side of the movement. No value for a mint, a burn, a clawback, a fee or an adjustment.',
  `muxed_id` STRING COMMENT 'In decimal. For a credit, the muxed id that it was sent to, or else the transaction''s id memo. For a debit, the muxed id that it was sent from. No value if there is none.',
  `memo_type` STRING NOT NULL COMMENT 'The kind of `memo`, spelt as in `transactions`.',
  `memo` STRING COMMENT 'The text or hash that a contract''s transfer has for its receiver, or else the transaction''s memo: text as it stands, an id in decimal, a hash in base64. No value if there is none.',
  `memo_bytes` BYTES COMMENT 'The exact bytes of a text or hash `memo`. No value for other memos.',
  `transaction_id` BIGINT COMMENT 'The transaction''s id. No value for a change by a network upgrade.',
  `transaction_hash` STRING COMMENT 'The transaction''s hash, in hex. No value for a change by a network upgrade.',
  `operation_id` BIGINT COMMENT 'The operation''s id. No value outside an operation, as for a fee.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of balance_changes that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.balance_changes',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `swaps` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<operation_id>-<n>`. For an offer or a classic pool it is the key of the row in `trades`. For a contract, n counts the operation''s swaps from 0.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `venue` STRING NOT NULL COMMENT '`order_book`, `liquidity_pool` or `contract`.',
  `pool` STRING COMMENT 'The classic pool (`L…`) or the contract (`C…`). No value for the order book.',
  `protocol` STRING COMMENT 'The shape of the contract''s event: `aquarius`, `soroswap`, `phoenix` or `comet`. Any contract can copy a shape, so only `pool` says whose it is. No value for other venues.',
  `maker` STRING COMMENT 'The account whose offer was taken. No value for other venues.',
  `taker` STRING NOT NULL COMMENT 'Who paid the venue. For a contract, that can be a router, or the pool of the hop before.',
  `source_account` STRING NOT NULL COMMENT 'The operation''s source account.',
  `in_contract_id` STRING NOT NULL COMMENT 'The contract of the token that the taker gave. A classic asset has one whether it is deployed or not.',
  `in_token` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `in_amount_raw` STRING NOT NULL COMMENT 'How much the taker gave, in the token''s smallest unit, in decimal.',
  `in_amount` DECIMAL(38, 7) COMMENT 'The same in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.',
  `out_contract_id` STRING NOT NULL COMMENT 'The contract of the token that the taker got.',
  `out_token` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `out_amount_raw` STRING NOT NULL COMMENT 'How much the taker got after the venue''s fees, in the token''s smallest unit, in decimal.',
  `out_amount` DECIMAL(38, 7) COMMENT 'The same in units. No value for a custom token, or above 38 digits.',
  `base_contract_id` STRING NOT NULL COMMENT 'The contract of the token that sorts first: classic assets in the protocol''s order, as in `trades`, and then custom tokens by the bytes of their ids. With `counter_contract_id`, it names a market whichever way the swap went.',
  `base_asset` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `base_amount` DECIMAL(38, 7) COMMENT 'How much of it changed hands, in units. No value for a custom token, or above 38 digits.',
  `counter_contract_id` STRING NOT NULL COMMENT 'The contract of the other token.',
  `counter_asset` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `counter_amount` DECIMAL(38, 7) COMMENT 'How much of it changed hands, in units. No value for a custom token, or above 38 digits.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'Every exchange of one token for another: each row of `trades`, and each swap in a pool of Aquarius, Soroswap, Phoenix or Comet. A contract''s swap counts only as far as the same operation''s transfers to and from that contract bear it out. A router that passes tokens on has no row.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.swaps',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `swaps_current` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<operation_id>-<n>`. For an offer or a classic pool it is the key of the row in `trades`. For a contract, n counts the operation''s swaps from 0.',
  `position` BIGINT NOT NULL COMMENT 'The ledger times 2^32, plus the row''s rank (from 0) in its table and ledger. It orders rows that share a close time.',
  `venue` STRING NOT NULL COMMENT '`order_book`, `liquidity_pool` or `contract`.',
  `pool` STRING COMMENT 'The classic pool (`L…`) or the contract (`C…`). No value for the order book.',
  `protocol` STRING COMMENT 'The shape of the contract''s event: `aquarius`, `soroswap`, `phoenix` or `comet`. Any contract can copy a shape, so only `pool` says whose it is. No value for other venues.',
  `maker` STRING COMMENT 'The account whose offer was taken. No value for other venues.',
  `taker` STRING NOT NULL COMMENT 'Who paid the venue. For a contract, that can be a router, or the pool of the hop before.',
  `source_account` STRING NOT NULL COMMENT 'The operation''s source account.',
  `in_contract_id` STRING NOT NULL COMMENT 'The contract of the token that the taker gave. A classic asset has one whether it is deployed or not.',
  `in_token` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `in_amount_raw` STRING NOT NULL COMMENT 'How much the taker gave, in the token''s smallest unit, in decimal.',
  `in_amount` DECIMAL(38, 7) COMMENT 'The same in units. No value for a custom token, whose decimals are in `tokens`, or above 38 digits.',
  `out_contract_id` STRING NOT NULL COMMENT 'The contract of the token that the taker got.',
  `out_token` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `out_amount_raw` STRING NOT NULL COMMENT 'How much the taker got after the venue''s fees, in the token''s smallest unit, in decimal.',
  `out_amount` DECIMAL(38, 7) COMMENT 'The same in units. No value for a custom token, or above 38 digits.',
  `base_contract_id` STRING NOT NULL COMMENT 'The contract of the token that sorts first: classic assets in the protocol''s order, as in `trades`, and then custom tokens by the bytes of their ids. With `counter_contract_id`, it names a market whichever way the swap went.',
  `base_asset` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `base_amount` DECIMAL(38, 7) COMMENT 'How much of it changed hands, in units. No value for a custom token, or above 38 digits.',
  `counter_contract_id` STRING NOT NULL COMMENT 'The contract of the other token.',
  `counter_asset` STRING COMMENT 'That token as `native` or `CODE:ISSUER`. No value for a custom token.',
  `counter_amount` DECIMAL(38, 7) COMMENT 'How much of it changed hands, in units. No value for a custom token, or above 38 digits.',
  `transaction_id` BIGINT NOT NULL COMMENT 'The transaction''s id.',
  `transaction_hash` STRING NOT NULL COMMENT 'The transaction''s hash, in hex.',
  `operation_id` BIGINT NOT NULL COMMENT 'The operation''s id.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When the ledger closed.',
  PRIMARY KEY (`record_key`) NOT ENFORCED
) COMMENT 'The rows of swaps that count: each once, and none that was undone.'
WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'stellar.pubnet.swaps',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE TABLE IF NOT EXISTS `commits` (
  `record_key` STRING NOT NULL COMMENT 'The record''s key: `<pipeline>:<ledger_sequence>`',
  `pipeline` STRING NOT NULL COMMENT 'The pipeline that wrote the ledger.',
  `ledger_sequence` BIGINT NOT NULL COMMENT 'The ledger''s number.',
  `ledger_hash` STRING NOT NULL COMMENT 'The hash of its header, in hex.',
  `closed_at` TIMESTAMP(3) NOT NULL COMMENT 'When it closed.',
  `row_counts` MAP<STRING NOT NULL, BIGINT NOT NULL> NOT NULL COMMENT 'The rows that it has in each of the pipeline''s tables. Tombstones are not rows. If it is undone, the records that take it back.',
  `undone` BOOLEAN NOT NULL COMMENT 'Whether the ledger is being taken back. A record of the same number follows when it is written again.',
  `snapshot` BOOLEAN COMMENT 'Whether this marks the end of a snapshot, and no ledger. Its key then ends in `:snapshot`, and `row_counts` has the snapshot''s rows, which no ledger''s record counts.',
  `replay` BOOLEAN COMMENT 'Whether this marks the end of a replay for subjects that joined the watchlist, and no ledger. Its key then ends in `:replay`, and `row_counts` has the replay''s rows, which no ledger''s record counts.',
  WATERMARK FOR `closed_at` AS `closed_at` - INTERVAL '5' SECOND
) COMMENT 'One record for each ledger that a pipeline commits, empty ones too, in the same transaction as its rows. A reader that has as many rows of a ledger as this counts has them all.'
WITH (
  'connector' = 'kafka',
  'scan.startup.mode' = 'earliest-offset',
  'key.fields' = 'record_key',
  'topic' = 'stellar.pubnet.commits',
  'properties.bootstrap.servers' = 'localhost:9092',
  'properties.isolation.level' = 'read_committed',
  'scan.watermark.idle-timeout' = '15s',
  'key.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY',
  'value.format' = 'avro'
);

CREATE VIEW IF NOT EXISTS `token_transfer_in_units` AS
SELECT
  r.`record_key`,
  r.`position`,
  r.`transaction_hash`,
  r.`transaction_id`,
  r.`operation_id`,
  r.`event_topic`,
  r.`from`,
  r.`to`,
  r.`asset`,
  r.`asset_type`,
  r.`asset_code`,
  r.`asset_issuer`,
  r.`amount_raw`,
  CASE
    WHEN r.`amount` IS NOT NULL THEN TRY_CAST(r.`amount` AS DECIMAL(38, 18))
    WHEN t.decimals <= 18 THEN TRY_CAST(r.`amount_raw` || 'E-' || CAST(t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `amount`,
  r.`contract_id`,
  r.`ledger_sequence`,
  r.`closed_at`,
  r.`to_muxed`,
  r.`to_muxed_id`,
  r.`operation_type`,
  r.`movement`,
  r.`memo_type`,
  r.`memo`,
  r.`memo_bytes`,
  r.`to_memo`,
  r.`token`,
  r.`to_memo_type`,
  r.`to_memo_bytes`,
  r.`from_muxed_id`,
  t.symbol AS symbol,
  t.decimals AS decimals
FROM `token_transfer_current` AS r
LEFT JOIN `tokens_current` AS t ON t.contract_id = r.`contract_id`;

CREATE VIEW IF NOT EXISTS `balances_in_units` AS
SELECT
  r.`record_key`,
  r.`contract_id`,
  r.`holder`,
  r.`holder_type`,
  r.`token`,
  r.`amount_raw`,
  CASE
    WHEN r.`amount` IS NOT NULL THEN TRY_CAST(r.`amount` AS DECIMAL(38, 18))
    WHEN t.decimals <= 18 THEN TRY_CAST(r.`amount_raw` || 'E-' || CAST(t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `amount`,
  r.`authorized`,
  r.`buying_liabilities`,
  r.`selling_liabilities`,
  r.`last_modified_ledger`,
  r.`ledger_entry_change`,
  r.`deleted`,
  r.`closed_at`,
  r.`ledger_sequence`,
  t.symbol AS symbol,
  t.decimals AS decimals
FROM `balances_current` AS r
LEFT JOIN `tokens_current` AS t ON t.contract_id = r.`contract_id`;

CREATE VIEW IF NOT EXISTS `balance_changes_in_units` AS
SELECT
  r.`record_key`,
  r.`position`,
  r.`holder`,
  r.`holder_type`,
  r.`contract_id`,
  r.`token`,
  r.`amount_raw`,
  CASE
    WHEN r.`amount` IS NOT NULL THEN TRY_CAST(r.`amount` AS DECIMAL(38, 18))
    WHEN t.decimals <= 18 THEN TRY_CAST(r.`amount_raw` || 'E-' || CAST(t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `amount`,
  r.`balance_raw`,
  CASE
    WHEN r.`balance` IS NOT NULL THEN TRY_CAST(r.`balance` AS DECIMAL(38, 18))
    WHEN t.decimals <= 18 THEN TRY_CAST(r.`balance_raw` || 'E-' || CAST(t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `balance`,
  r.`kind`,
  r.`counterparty`,
  r.`muxed_id`,
  r.`memo_type`,
  r.`memo`,
  r.`memo_bytes`,
  r.`transaction_id`,
  r.`transaction_hash`,
  r.`operation_id`,
  r.`ledger_sequence`,
  r.`closed_at`,
  t.symbol AS symbol,
  t.decimals AS decimals
FROM `balance_changes_current` AS r
LEFT JOIN `tokens_current` AS t ON t.contract_id = r.`contract_id`;

CREATE VIEW IF NOT EXISTS `swaps_in_units` AS
SELECT
  r.`record_key`,
  r.`position`,
  r.`venue`,
  r.`pool`,
  r.`protocol`,
  r.`maker`,
  r.`taker`,
  r.`source_account`,
  r.`in_contract_id`,
  r.`in_token`,
  r.`in_amount_raw`,
  CASE
    WHEN r.`in_amount` IS NOT NULL THEN TRY_CAST(r.`in_amount` AS DECIMAL(38, 18))
    WHEN in_t.decimals <= 18 THEN TRY_CAST(r.`in_amount_raw` || 'E-' || CAST(in_t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `in_amount`,
  r.`out_contract_id`,
  r.`out_token`,
  r.`out_amount_raw`,
  CASE
    WHEN r.`out_amount` IS NOT NULL THEN TRY_CAST(r.`out_amount` AS DECIMAL(38, 18))
    WHEN out_t.decimals <= 18 THEN TRY_CAST(r.`out_amount_raw` || 'E-' || CAST(out_t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `out_amount`,
  r.`base_contract_id`,
  r.`base_asset`,
  CASE
    WHEN r.`base_amount` IS NOT NULL THEN TRY_CAST(r.`base_amount` AS DECIMAL(38, 18))
    WHEN r.`base_contract_id` = r.`in_contract_id` AND in_t.decimals <= 18 THEN TRY_CAST(r.`in_amount_raw` || 'E-' || CAST(in_t.decimals AS STRING) AS DECIMAL(38, 18))
    WHEN r.`base_contract_id` = r.`out_contract_id` AND out_t.decimals <= 18 THEN TRY_CAST(r.`out_amount_raw` || 'E-' || CAST(out_t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `base_amount`,
  r.`counter_contract_id`,
  r.`counter_asset`,
  CASE
    WHEN r.`counter_amount` IS NOT NULL THEN TRY_CAST(r.`counter_amount` AS DECIMAL(38, 18))
    WHEN r.`counter_contract_id` = r.`in_contract_id` AND in_t.decimals <= 18 THEN TRY_CAST(r.`in_amount_raw` || 'E-' || CAST(in_t.decimals AS STRING) AS DECIMAL(38, 18))
    WHEN r.`counter_contract_id` = r.`out_contract_id` AND out_t.decimals <= 18 THEN TRY_CAST(r.`out_amount_raw` || 'E-' || CAST(out_t.decimals AS STRING) AS DECIMAL(38, 18))
  END AS `counter_amount`,
  r.`transaction_id`,
  r.`transaction_hash`,
  r.`operation_id`,
  r.`ledger_sequence`,
  r.`closed_at`,
  in_t.symbol AS in_symbol,
  in_t.decimals AS in_decimals,
  out_t.symbol AS out_symbol,
  out_t.decimals AS out_decimals
FROM `swaps_current` AS r
LEFT JOIN `tokens_current` AS in_t ON in_t.contract_id = r.`in_contract_id`
LEFT JOIN `tokens_current` AS out_t ON out_t.contract_id = r.`out_contract_id`;
