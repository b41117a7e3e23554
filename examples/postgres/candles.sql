-- One-minute candles of every market of two classic assets, in counter units for one base unit.
SELECT date_trunc('minute', closed_at) AS window_start, base_asset, counter_asset,
  (array_agg(price ORDER BY position))[1] AS open,
  MAX(price) AS high,
  MIN(price) AS low,
  (array_agg(price ORDER BY position DESC))[1] AS close,
  SUM(base_amount) AS volume
FROM swaps, LATERAL (SELECT counter_amount::float8 / NULLIF(base_amount, 0)::float8 AS price) AS priced
-- Leaves out dust: under 1,000 stroops, rounding moves a price by more than 0.1%.
WHERE base_amount >= 0.0001 AND counter_amount >= 0.0001
GROUP BY window_start, base_asset, counter_asset
ORDER BY window_start;
