#!/usr/bin/env bash
# Loads this dataset's databases as BIRD-Interact's harness wants them: NAME_template, and a copy
# called NAME. The defaults are those of its containers; PGHOST, PGPORT, PGUSER and PGPASSWORD name
# another server. Databases that are there already are replaced only with --replace.
set -euo pipefail
export PGHOST="${PGHOST:-127.0.0.1}" PGUSER="${PGUSER:-root}" PGPASSWORD="${PGPASSWORD:-123123}"
export PGCLIENTENCODING=UTF8
cd "$(dirname "${BASH_SOURCE[0]}")/postgre_table_dumps"
option="${1:-}"

admin() {
  psql -XqAt -d postgres -v ON_ERROR_STOP=1 -v name="$1" -v template="$1_template"
}

check() {
  found=$(admin "$1" <<<"SELECT datname FROM pg_database WHERE datname IN (:'name', :'template') LIMIT 1")
  if [[ -n "$found" && "$option" != --replace ]]; then
    echo "The server has $found already, so nothing was loaded. To drop it, add --replace." >&2
    exit 1
  fi
}

load() {
  admin "$1" <<'SQL'
SET client_min_messages = warning;
SELECT format('ALTER DATABASE %I IS_TEMPLATE false', datname) FROM pg_database WHERE datname = :'template' \gexec
DROP DATABASE IF EXISTS :"name";
DROP DATABASE IF EXISTS :"template";
CREATE DATABASE :"template" TEMPLATE template0 ENCODING 'UTF8';
SQL
  # As in the official scripts, an error such as a missing owner is shown, and loading goes on.
  for table in "${@:3}"; do
    PGTZ="$2" PGDATABASE="$1_template" psql -Xq -f "./$1_template/$table.sql" >/dev/null
  done
  admin "$1" <<<'CREATE DATABASE :"name" TEMPLATE :"template"'
  echo "Loaded $1. To grade in its time zone, run the harness with PGTZ=$2."
}

# Each line has a database, its time zone and its files. The first and the last are what
# DATABASE_MAPPING holds in the official init scripts.
for step in check load; do
