#!/usr/bin/env bash
# Runs a cmocka program for Meson, which reads TAP. cmocka 1.1.5 writes a skip as `not ok`, and has
# no place for its reason, which a test prints first, as "SKIPPED: reason". The rest of the output goes to
# stderr, as that is all that Meson shows of a failure.
CMOCKA_MESSAGE_OUTPUT=TAP "$@" | awk '
    sub(/^SKIPPED:/, ":") { reason = $0; next }
    /^(not )?ok [0-9]+ # SKIP/ { sub(/^not /, ""); $0 = $0 reason; reason = "" }
    /^((not )?ok |1\.\.)[0-9]/ { print; next }
    { print > "/dev/stderr" }'
status=${PIPESTATUS[0]}
# 77 skips a whole program.
((status == 77)) || exit "$status"
echo '1..0 # SKIP'
