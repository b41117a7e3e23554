-- Deposits to one account (here, one of the sample lake), with what tells its customers apart.
-- An asset's code alone proves nothing, so `asset` has the issuer too. Custom tokens have no `asset`.
SELECT closed_at, transaction_hash, `from`, asset, amount, to_muxed_id, memo
FROM token_transfer
WHERE `to` = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND movement IN ('payment', 'merge', 'contract')
  AND asset IS NOT NULL;
