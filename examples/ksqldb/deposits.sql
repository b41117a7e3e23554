-- Deposits to one account (here, one of the sample lake), with what tells its customers apart.
-- The code of an asset alone proves nothing, so ASSET has the issuer too. Custom tokens have no ASSET.
SELECT closed_at, transaction_hash, `FROM`, asset, amount, to_muxed_id, memo
FROM token_transfer
WHERE `TO` = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND movement IN ('payment', 'merge', 'contract')
  AND asset IS NOT NULL
EMIT CHANGES;
