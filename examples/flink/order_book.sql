-- The order book of lumens against one asset (here, the sample lake's USD), a row for each side and price.
-- Prices are in that asset for one lumen.
WITH market AS (
  SELECT selling_token = 'native' AS is_ask, amount, CAST(pricen AS DOUBLE) AS n, CAST(priced AS DOUBLE) AS d
  FROM offers_current
  WHERE 'native' IN (selling_token, buying_token)
    AND 'USD:GB437MHCXJ3LTVCHMBW5XTCJJA2PAWSMCHPLAUXHJNE6UMD2HRN43IQS' IN (selling_token, buying_token)
), priced AS (
  -- An offer's amount and price are of what it sells, so a bid's are turned round.
  SELECT IF(is_ask, 'ask', 'bid') AS side, IF(is_ask, n / d, d / n) AS price, amount
  FROM market
)
-- `on_offer` is exact: lumens for an ask, and the asset for a bid.
SELECT side, price, SUM(amount) AS on_offer, COUNT(*) AS offers
FROM priced
GROUP BY side, price;
