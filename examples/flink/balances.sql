-- The latest lumen balance of each account.
-- A merged account leaves the result. For other assets, read trustlines_current.
SELECT account_id, balance, ledger_sequence
FROM accounts_current;
