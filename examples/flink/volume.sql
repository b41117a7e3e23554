-- How much was traded in each market of two classic assets, and where.
SELECT base_asset, counter_asset, COUNT(*) AS swaps, SUM(base_amount) AS base_volume,
  SUM(counter_amount) AS counter_volume,
  SUM(counter_amount) FILTER (WHERE venue = 'order_book') AS on_order_book,
  SUM(counter_amount) FILTER (WHERE venue = 'liquidity_pool') AS in_pools,
  SUM(counter_amount) FILTER (WHERE venue = 'contract') AS in_contracts
FROM swaps_current
WHERE counter_asset IS NOT NULL
GROUP BY base_asset, counter_asset;
