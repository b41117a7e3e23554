-- What one contract (here, the sample lake's token) minted, and for whom, in its smallest unit.
-- A mint's data is the amount, or with a muxed id a map that has it.
SELECT closed_at, topic_1 AS receiver,
  CAST(COALESCE(JSON_VALUE(`data`, 'lax $.amount'), JSON_VALUE(`data`, 'lax $')) AS DECIMAL(38, 0)) AS minted
FROM call_events_current
WHERE contract_id = 'CB42RPFK4PJRCIISJ2WS3T7IMSCUOWIUVUP2DRVZ45ESEAJUXAAAJW7A'
  AND event_name = 'mint';
