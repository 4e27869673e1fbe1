#!/bin/sh
hello() { echo "Hello, $1!"; }
