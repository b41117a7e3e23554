-- Who holds one custom token (here, the sample lake's), in its units.
-- Any contract can give itself any symbol, so a token is chosen by its contract.
SELECT holder, holder_type, amount, symbol
FROM balances_in_units
WHERE contract_id = 'CB42RPFK4PJRCIISJ2WS3T7IMSCUOWIUVUP2DRVZ45ESEAJUXAAAJW7A'
  AND amount_raw <> '0';
