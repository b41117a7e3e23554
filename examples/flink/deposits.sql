-- Deposits to one account (here, one of the sample lake), with what tells its customers apart.
-- An asset's code alone proves nothing, so `asset` has the issuer too. Custom tokens have no `asset`.
-- A row comes when the watermark has passed its ledger, and is never taken back.
SELECT credit.closed_at, credit.transaction_hash, credit.`from`, credit.asset, credit.amount, credit.to_muxed_id,
  credit.memo
FROM token_transfer AS credit
-- A contract call that also takes from the account is its own swap.
LEFT JOIN token_transfer AS debit
  ON debit.operation_id = credit.operation_id
  AND debit.`from` = credit.`to`
  AND debit.movement = 'contract'
  AND debit.amount_raw <> '0'
  AND debit.closed_at BETWEEN credit.closed_at - INTERVAL '1' SECOND AND credit.closed_at + INTERVAL '1' SECOND
WHERE credit.`to` = 'GCA3MN6Y7TJMNWTDLHTJMMITUELQ3Z4V4S3SLOCNDYFUZ7M6YWGOTE64'
  AND credit.movement IN ('payment', 'merge', 'contract')
  AND credit.asset IS NOT NULL
  -- Not a payment to itself, nor a swap by a path payment to itself. What an issuer pays has no `from`.
  AND (credit.`from` IS NULL OR credit.`from` <> credit.`to`)
  AND debit.record_key IS NULL;
