-- For each asset, what was traded and paid since the stream's first ledger, and what accounts hold of it.
-- Every table spells it the same way.
WITH traded AS (
  SELECT token, SUM(amount) AS traded
  FROM (
    SELECT selling_token AS token, selling_amount AS amount FROM trades_current
    UNION ALL
    SELECT buying_token, buying_amount FROM trades_current
  )
  GROUP BY token
), paid AS (
  SELECT token, SUM(amount) AS paid FROM token_transfer_current WHERE movement = 'payment' GROUP BY token
), held AS (
  SELECT token, SUM(amount) AS held FROM balances_current WHERE holder_type = 'account' GROUP BY token
)
SELECT held.token, held.held, traded.traded, paid.paid
FROM held
LEFT JOIN traded ON traded.token = held.token
LEFT JOIN paid ON paid.token = held.token;
