#!/bin/sh
# Runs the two halves of the handoff example as separate processes: handoff.sh PROGRAM
set -eu
state=$(mktemp)
trap 'rm -f "$state"' EXIT
"$1" prefill "$state"
"$1" decode "$state"
