-- The statement of one account (here, one of the sample lake): every change of every balance, fees too.
-- In the order of position, each balance is the one before plus the amount.
SELECT position, closed_at, kind, token, contract_id, amount, balance, amount_raw, balance_raw, counterparty, memo,
  transaction_hash
FROM balance_changes
WHERE holder = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
ORDER BY position;
