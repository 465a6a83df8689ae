#!/usr/bin/env bash
# Runs a cmocka program for Meson, which reads TAP. cmocka 1.1.5 writes a skip as `not ok`, and has
# no place for its reason, which a test prints first, as "SKIPPED: reason".
CMOCKA_MESSAGE_OUTPUT=TAP "$@" | awk '
    sub(/^SKIPPED:/, ":") { reason = $0; next }
    /^(not )?ok [0-9]+ # SKIP/ { sub(/^not /, ""); $0 = $0 reason; reason = "" }
    !/^((not )?ok [0-9]|1\.\.[0-9]|#)/ { $0 = "# " $0 }
    { print }'
status=${PIPESTATUS[0]}
# 77 skips a whole program.
((status == 77)) || exit "$status"
echo '1..0 # SKIP'
