#!/bin/sh
. src/words.sh
hello "$1"
