#!/bin/sh
# shellcheck source=/dev/null
. src/words.sh
hello "$1"
