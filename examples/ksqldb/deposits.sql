-- Deposits to one account (here, one of the sample lake), with what tells its customers apart.
-- The code of an asset alone proves nothing, so ASSET has the issuer too. Custom tokens have no ASSET.

-- A contract call that also takes from the account is its own swap. ksqlDB joins no stream with itself, so these
-- debits get a stream of their own.
CREATE STREAM IF NOT EXISTS own_contract_debits AS
SELECT record_key, operation_id
FROM token_transfer
WHERE `FROM` = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND movement = 'contract'
  AND amount_raw <> '0'
EMIT CHANGES;

-- A row comes when the grace period is over. Without one, it would come before its debit is known.
SELECT credit.closed_at, credit.transaction_hash, credit.`FROM`, credit.asset, credit.amount, credit.to_muxed_id,
  credit.memo
FROM token_transfer AS credit
LEFT JOIN own_contract_debits AS debit WITHIN 1 SECOND GRACE PERIOD 30 SECONDS
  ON debit.operation_id = credit.operation_id
WHERE credit.`TO` = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND credit.movement IN ('payment', 'merge', 'contract')
  AND credit.asset IS NOT NULL
  -- Not a payment to itself, nor a swap by a path payment to itself. What an issuer pays has no FROM.
  AND (credit.`FROM` IS NULL OR credit.`FROM` <> credit.`TO`)
  AND debit.record_key IS NULL
EMIT CHANGES;
