-- Whether each holder's changes lead from its first balance to its present one, in the token's smallest unit.
-- The two topics do not arrive in step, so adds_up is final once both are read up to the same ledger.
WITH postings AS (
  SELECT holder, contract_id, token, position, CAST(amount_raw AS DECIMAL(38, 0)) AS amount,
    CAST(balance_raw AS DECIMAL(38, 0)) AS balance
  FROM balance_changes
  WHERE balance_raw IS NOT NULL
), totals AS (
  SELECT holder, contract_id, MIN(position) AS first_position, SUM(amount) AS moved
  FROM postings
  GROUP BY holder, contract_id
), books AS (
  SELECT totals.holder, totals.contract_id, postings.token, postings.balance - postings.amount AS opening, totals.moved,
    CAST(held.amount_raw AS DECIMAL(38, 0)) AS closing
  FROM totals
  JOIN postings ON postings.position = totals.first_position
  LEFT JOIN balances AS held ON held.holder = totals.holder AND held.contract_id = totals.contract_id
)
-- Without a snapshot, a balance that every ledger left as it was has no row. Nor has one that was removed.
SELECT *, (opening + moved = COALESCE(closing, 0) OR (closing IS NULL AND moved = 0)) AS adds_up
FROM books;
