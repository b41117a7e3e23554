-- Deposits to every account of the watchlist, in the ledgers in which it was on the list.
-- The topics also have the other rows of these transactions, such as payments to strangers.
-- `record_key` names a deposit for good. A change of the list can send its row again, so write it by that key.
SELECT credit.record_key, credit.closed_at, credit.transaction_hash, credit.`to`, credit.token, credit.amount,
  credit.to_muxed_id, credit.memo
FROM token_transfer AS credit
-- A contract call that also takes from the account is its own swap.
LEFT JOIN token_transfer AS debit
  ON debit.operation_id = credit.operation_id
  AND debit.`from` = credit.`to`
  AND debit.movement = 'contract'
  AND debit.amount_raw <> '0'
  AND debit.closed_at BETWEEN credit.closed_at - INTERVAL '1' SECOND AND credit.closed_at + INTERVAL '1' SECOND
WHERE credit.movement IN ('payment', 'merge', 'contract')
  AND credit.token IS NOT NULL
  -- Not a payment to itself, nor a swap by a path payment to itself. What an issuer pays has no `from`.
  AND (credit.`from` IS NULL OR credit.`from` <> credit.`to`)
  AND debit.record_key IS NULL
  AND EXISTS (
    SELECT 1 FROM watchlist_current AS watched
    WHERE watched.subject = credit.`to`
      AND watched.first_ledger <= credit.ledger_sequence
      AND (watched.last_ledger IS NULL OR watched.last_ledger >= credit.ledger_sequence)
  );
