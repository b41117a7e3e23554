-- One-minute candles of every market, in counter units for one base unit. A swap that comes late, or is undone,
-- revises its candle.
WITH priced AS (
  SELECT FLOOR(closed_at TO MINUTE) AS window_start, base_contract_id, counter_contract_id, base_asset, counter_asset,
    base_amount, `position`, CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE) AS price
  FROM swaps_in_units
  -- Leaves out dust: under 1,000 of a token's smallest units, rounding moves a price by more than 0.1%.
  WHERE CAST(in_amount_raw AS DOUBLE) >= 1000 AND CAST(out_amount_raw AS DOUBLE) >= 1000
    AND base_amount IS NOT NULL AND counter_amount IS NOT NULL
), ordered AS (
  -- Partitions arrive in any order, so FIRST_VALUE would be wrong. This text sorts by position.
  SELECT *, LPAD(CAST(`position` AS STRING), 19, '0') || CAST(price AS STRING) AS placed_price
  FROM priced
)
SELECT window_start, base_contract_id, counter_contract_id, base_asset, counter_asset,
  CAST(SUBSTRING(MIN(placed_price) FROM 20) AS DOUBLE) AS `open`,
  MAX(price) AS high,
  MIN(price) AS low,
  CAST(SUBSTRING(MAX(placed_price) FROM 20) AS DOUBLE) AS `close`,
  SUM(base_amount) AS volume
FROM ordered
GROUP BY window_start, base_contract_id, counter_contract_id, base_asset, counter_asset;
