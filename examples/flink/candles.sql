-- One-minute candles of every market, in counter units for one base unit. Each comes once its minute is over.
WITH priced AS (
  SELECT closed_at, base_asset, counter_asset, base_amount, `position`,
    CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE) AS price
  FROM trades
  WHERE base_amount > 0 AND counter_amount > 0
), ordered AS (
  -- Partitions arrive in any order, so FIRST_VALUE would be wrong. This text sorts by position.
  SELECT *, LPAD(CAST(`position` AS STRING), 19, '0') || CAST(price AS STRING) AS placed_price
  FROM priced
)
SELECT window_start, base_asset, counter_asset,
  CAST(SUBSTRING(MIN(placed_price) FROM 20) AS DOUBLE) AS `open`,
  MAX(price) AS high,
  MIN(price) AS low,
  CAST(SUBSTRING(MAX(placed_price) FROM 20) AS DOUBLE) AS `close`,
  SUM(base_amount) AS volume
FROM TABLE(TUMBLE(TABLE ordered, DESCRIPTOR(closed_at), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, base_asset, counter_asset;
