# shellcheck shell=sh
# What a PostgreSQL container runs, in place of the image's entrypoint.
set -eu

# Debian keeps the server's programs off PATH.
for directory in /usr/lib/postgresql/*/bin; do
	PATH=$PATH:$directory
done
export PGDATA=/laneward/data LANG="${LANG:-C.UTF-8}"

case $1 in
prepare)
	# A lane's first start renames the role and the spare database.
	initdb --username=laneward_unclaimed --encoding=UTF8 --auth=reject --no-sync >/dev/null
	echo 'CREATE DATABASE spare' | postgres --single -c exit_on_error=on postgres >/dev/null
	# Less to copy: 1 MB of log, and none of the maps that vacuum makes anew.
	pg_resetwal --wal-segsize=1 "$PGDATA" >/dev/null
	rm -f "$PGDATA"/base/*/*_fsm "$PGDATA"/base/*/*_vm
	;;
serve)
	# No other container has this data, and the pid that a crash left may now be another process's.
	rm -f "$PGDATA/postmaster.pid"
	set -- -c listen_addresses=127.0.0.1 -c port=5432 -c unix_socket_directories= -c hba_file=/laneward/etc/pg_hba.conf
	# Offer TLS, unless this server was built without it. It takes only a key that nobody else can read.
	if [ -s /laneward/etc/tls.pem ] && postgres -C ssl -c ssl=on >/dev/null 2>&1; then
		(umask 077 && cat /laneward/etc/tls.pem >"$PGDATA/tls.pem")
		set -- "$@" -c ssl=on -c ssl_cert_file=tls.pem -c ssl_key_file=tls.pem
	fi
	exec postgres "$@"
	;;
esac
