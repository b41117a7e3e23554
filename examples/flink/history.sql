-- Each day's payments of each asset, over all that the topic holds now. The query ends.
-- Batch mode has no watermarks, so it drops no row as late, in whatever order a backfill wrote them.
SET 'execution.runtime-mode' = 'batch';

SELECT CAST(closed_at AS DATE) AS `day`, token, COUNT(*) AS payments, SUM(amount) AS paid
FROM token_transfer /*+ OPTIONS('scan.bounded.mode' = 'latest-offset') */
WHERE movement = 'payment'
GROUP BY CAST(closed_at AS DATE), token
ORDER BY `day`, token;
