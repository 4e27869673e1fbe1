# shellcheck shell=sh
# All that runs in a database container, in place of the image's entrypoint.
# Laneward puts sandbox.WaitScript before it, so it runs only in a verified container.
set -eu
exec >/laneward/run/log 2>&1

# Debian keeps the server's programs off PATH.
for directory in /usr/lib/postgresql/*/bin; do
	PATH=$PATH:$directory
done
export PGDATA=/laneward/data LANG="${LANG:-C.UTF-8}"

case $1 in
prepare)
	# A lane's first start renames the role and the spare database.
	initdb --username=laneward_unclaimed --encoding=UTF8 --auth=trust --no-sync >/dev/null
	printf 'local all %s\n' 'laneward_unclaimed trust' 'all md5' >"$PGDATA/pg_hba.conf" # md5 takes SCRAM too
	echo 'CREATE DATABASE spare' | postgres --single -c exit_on_error=on postgres >/dev/null
	# Less to copy: 1 MB of log, and none of the maps that vacuum makes anew.
	pg_resetwal --wal-segsize=1 "$PGDATA" >/dev/null
	rm -f "$PGDATA"/base/*/*_fsm "$PGDATA"/base/*/*_vm
	;;
serve)
	exec postgres -c listen_addresses= -c port=5432 -c unix_socket_directories=/laneward/run
	;;
esac
