-- One-minute candles of every market, in counter units for one base unit. Each is revised as its trades come.
-- Partitions arrive in any order, so the first and the last trade are found by POSITION, not by offset.
SELECT FROM_UNIXTIME(WINDOWSTART) AS window_start, base_asset, counter_asset,
  TOPK(-`POSITION`, CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE), 1)[1]->`col0` AS `OPEN`,
  MAX(CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE)) AS high,
  MIN(CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE)) AS low,
  TOPK(`POSITION`, CAST(counter_amount AS DOUBLE) / CAST(base_amount AS DOUBLE), 1)[1]->`col0` AS `CLOSE`,
  SUM(CAST(base_amount AS DECIMAL(38, 7))) AS volume
FROM trades
WINDOW TUMBLING (SIZE 1 MINUTE)
WHERE base_amount > 0 AND counter_amount > 0
GROUP BY base_asset, counter_asset
EMIT CHANGES;
