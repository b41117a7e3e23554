-- The events of one contract (here, the sample lake's token).
SELECT closed_at, transaction_hash, event_name, topics_decoded, data_decoded
FROM contract_events_current
WHERE contract_id = 'CB42RPFK4PJRCIISJ2WS3T7IMSCUOWIUVUP2DRVZ45ESEAJUXAAAJW7A'
  AND successful;
