-- The supply of each asset, and who has it. It is the whole supply if the stream has --snapshot.
SELECT token, SUM(amount) AS supply, COUNT(*) AS holders,
  SUM(amount) FILTER (WHERE holder_type = 'account') AS in_accounts,
  SUM(amount) FILTER (WHERE holder_type = 'contract') AS in_contracts,
  SUM(amount) FILTER (WHERE holder_type = 'liquidity_pool') AS in_pools,
  SUM(amount) FILTER (WHERE holder_type = 'claimable_balance') AS claimable
FROM balances_current
WHERE amount > 0
GROUP BY token;
