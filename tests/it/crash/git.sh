#!/bin/sh
# Stands in for git. It numbers each call, and kills planloom at the one that $KILL_AT names.
set -C
call=1
until true 2>/dev/null >"$SCENE/calls/$LIFE.$call"; do
    [ -d "$SCENE/calls" ] || exit 1
    call=$((call + 1))
done

strike() {
    [ "$KILL_AT" = "$1 $call" ] || return 0
    kill -9 "$VICTIM"
    # A step or a test lives on, for `resume` to stop.
    [ -z "$LINGER" ] || exec sleep 120
    exit 1
}

strike before
PATH=${PATH#*:} git "$@"
code=$?
strike after
exit $code
