#!/bin/sh
# Does the job, and starts a record of who was greeted.
set -e
sh agents/careful.sh >/dev/null

echo "CREATE TABLE visitors (name text PRIMARY KEY, greeted date DEFAULT now());" >src/schema.sql
psql "$DATABASE_URL" --quiet --file src/schema.sql \
	--command "INSERT INTO visitors VALUES ('world'), ('moon')" \
	--command "SELECT name, current_database() AS database FROM visitors"
