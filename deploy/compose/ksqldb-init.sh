#!/usr/bin/env bash
# ksqldb-init.sh DDL SERVER
# Runs the DDL, and fails unless the server then has all that it declares: `ksql --file` exits 0 when a statement fails.
set -euo pipefail

ksql --file "$1" -- "$2"
listed=$(ksql --output JSON --execute 'SHOW STREAMS;' -- "$2" && ksql --output JSON --execute 'SHOW TABLES;' -- "$2")

declaration='^CREATE .* EXISTS .([A-Z0-9_]+). '
status=0
while IFS= read -r line; do
  if [[ $line =~ $declaration && $listed != *\""${BASH_REMATCH[1]}"\"* ]]; then
    echo "ksqlDB did not make ${BASH_REMATCH[1]}: its reason is above" >&2
    status=1
  fi
done <"$1"
exit "$status"
