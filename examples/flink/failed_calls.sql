-- The calls to one contract (here, the sample lake's token) that failed, at any depth, and who made them.
-- Where `successful` is true, the caller caught the failure.
SELECT closed_at, transaction_hash, caller, depth, function_name, arguments, `error`, error_message, successful
FROM contract_calls_current
WHERE contract_id = 'CB42RPFK4PJRCIISJ2WS3T7IMSCUOWIUVUP2DRVZ45ESEAJUXAAAJW7A'
  AND NOT call_successful;
