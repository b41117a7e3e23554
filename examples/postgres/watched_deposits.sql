-- Deposits to every address of the watchlist, each with that address's label, such as a customer's number.
-- record_key names a deposit for good. A change of the list can send its row again, so credit it by that key.
SELECT credit.record_key, watched.label, credit.holder, credit.token, credit.amount, credit.muxed_id, credit.memo,
  credit.closed_at, credit.transaction_hash
FROM balance_changes AS credit
JOIN watchlist AS watched
  ON watched.subject = credit.holder
  AND watched.first_ledger <= credit.ledger_sequence
  AND (watched.last_ledger IS NULL OR watched.last_ledger >= credit.ledger_sequence)
WHERE credit.kind = 'deposit'
  AND credit.token IN ('native', 'USD:GB437MHCXJ3LTVCHMBW5XTCJJA2PAWSMCHPLAUXHJNE6UMD2HRN43IQS');
