-- How each payment or contract call of one account (here, one of the sample lake) went, and why it failed.
-- `sent_hash` is the hash that you signed, also if somebody wrapped the transaction in a fee bump.
SELECT COALESCE(tx.inner_transaction_hash, tx.transaction_hash) AS sent_hash, op.id AS operation_id, op.closed_at,
  op.type_string, op.token, tx.memo, op.successful,
  CASE
    WHEN op.successful THEN NULL
    WHEN op.operation_trace_code NOT LIKE '%Success' THEN op.operation_trace_code
    WHEN op.operation_result_code <> 'OperationResultCodeOpInner' THEN op.operation_result_code
    -- The fault is the transaction's, or that of another operation in it.
    ELSE COALESCE(tx.inner_result_code, tx.transaction_result_code)
  END AS reason,
  refusal.`error` AS contract_error, refusal.error_message
FROM operations_current AS op
JOIN transactions_current AS tx ON tx.id = op.transaction_id
LEFT JOIN contract_calls_current AS refusal
  ON refusal.operation_id = op.id AND refusal.call_index = 0 AND NOT refusal.call_successful
WHERE op.source_account = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND op.type_string IN (
    'payment', 'path_payment_strict_send', 'path_payment_strict_receive', 'create_account', 'account_merge',
    'invoke_host_function'
  );
