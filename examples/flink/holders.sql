-- Who holds one asset (here, the sample lake's USD): accounts, contracts, pools and claimable balances.
-- A contract's balance does not name its asset, so this goes by the asset's contract, which `assets` and `tokens` give.
SELECT holder, holder_type, CAST(amount_raw AS DECIMAL(38, 0)) AS stroops
FROM balances_current
WHERE contract_id = 'CAI4GQFQLTZW4PM3EUVUDIUR22NM43KKRFIT6XYYSKAOUZL6HERZQZCU'
  AND amount_raw <> '0';
