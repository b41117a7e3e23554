-- Who holds one asset (here, the sample lake's USD): accounts, contracts, pools and claimable balances.
SELECT holder, holder_type, amount, CAST(amount_raw AS DECIMAL(38, 0)) AS stroops
FROM balances_current
WHERE token = 'USD:GB437MHCXJ3LTVCHMBW5XTCJJA2PAWSMCHPLAUXHJNE6UMD2HRN43IQS'
  AND amount > 0;
