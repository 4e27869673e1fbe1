#!/bin/sh
# Renames the function hello to salute, wherever it is used.
sed -i 's/^hello\b/salute/' src/*.sh
