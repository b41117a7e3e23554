-- One-minute candles of every market of two classic assets, in counter units for one base unit.
-- Each is revised as its swaps come, however late. ksqlDB cannot take a row out of a maximum, so this reads the stream
-- and keeps a swap that was undone.
-- Partitions arrive in any order, so the first and the last swap are found by POSITION, not by offset.
SELECT FORMAT_TIMESTAMP(closed_at, 'yyyy-MM-dd HH:mm', 'UTC') AS window_start, base_asset, counter_asset,
  TOPK(-`POSITION`, CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE), 1)[1]->`col0` AS `OPEN`,
  MAX(CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE)) AS high,
  MIN(CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE)) AS low,
  TOPK(`POSITION`, CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE), 1)[1]->`col0` AS `CLOSE`,
  SUM(base_amount) AS volume
FROM swaps
-- Leaves out dust: under 1,000 stroops, rounding moves a price by more than 0.1%.
WHERE base_amount >= 0.0001 AND counter_amount >= 0.0001
GROUP BY FORMAT_TIMESTAMP(closed_at, 'yyyy-MM-dd HH:mm', 'UTC'), base_asset, counter_asset
EMIT CHANGES;
