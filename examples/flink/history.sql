-- Each day's payments of each asset, over all that the topic holds now. The query ends.
SELECT CAST(closed_at AS DATE) AS `day`, token, COUNT(*) AS payments, SUM(amount) AS paid
FROM token_transfer_current /*+ OPTIONS('scan.bounded.mode' = 'latest-offset') */
WHERE movement = 'payment'
GROUP BY CAST(closed_at AS DATE), token;
