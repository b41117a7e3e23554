-- The latest lumen balance of each account.
-- This pull query ends. With EMIT CHANGES it would go on. For other assets, read trustlines_current.
SELECT account_id, balance, ledger_sequence
FROM accounts_current;
