-- Deposits to one account (here, one of the sample lake), with what tells its customers apart and its new balance.
-- Anyone can issue an asset with any code, so list the ones that you take, each with its issuer.
SELECT record_key, closed_at, transaction_hash, counterparty, token, amount, balance, muxed_id, memo
FROM balance_changes_current
WHERE kind = 'deposit'
  AND holder = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND token IN ('native', 'USD:GB437MHCXJ3LTVCHMBW5XTCJJA2PAWSMCHPLAUXHJNE6UMD2HRN43IQS')
EMIT CHANGES;
