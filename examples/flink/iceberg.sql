-- Keeps two tables in Iceberg: what happened, and what everybody holds. Any other takes the same two statements.
-- Rows are committed at each of Flink's checkpoints, once each. Undone rows and removed entries are deleted.
SET 'execution.checkpointing.interval' = '1 min';

-- A folder will do for a trial. For a shared lakehouse, name your REST, Glue or Hive catalog here.
CREATE CATALOG lakehouse WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = 'file:///warehouse');

-- These fail if the tables exist, since a job that starts afresh would add every row again.
-- To resume from a savepoint, leave them out and set 'execution.state-recovery.path'.
CREATE DATABASE lakehouse.stellar;
CREATE TABLE lakehouse.stellar.token_transfer LIKE token_transfer_current (EXCLUDING ALL INCLUDING CONSTRAINTS);
CREATE TABLE lakehouse.stellar.balances LIKE balances_current (EXCLUDING ALL INCLUDING CONSTRAINTS);

INSERT INTO lakehouse.stellar.token_transfer SELECT * FROM token_transfer_current;
INSERT INTO lakehouse.stellar.balances SELECT * FROM balances_current;
