#!/bin/sh
set -ex
test "$(sh src/greet.sh lanes)" = "Hello, lanes!"
test "$(sh src/greet.sh)" = "Hello, world!"
for more in src/*_test.sh; do
	[ ! -e "$more" ] || sh -e "$more"
done
