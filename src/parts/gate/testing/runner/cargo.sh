#!/bin/sh
# Stands in for cargo during a run of planloom's gate, so that its runners run and name every test.

here=${0%/*}
rest=$PATH:
kept=
while [ -n "$rest" ]; do
    [ "${rest%%:*}" = "$here" ] || kept=$kept:${rest%%:*}
    rest=${rest#*:}
done
PATH=${kept#:}

subcommand=
for word; do
    case $word in
    [+-]*) ;;
    *) subcommand=$word && break ;;
    esac
done
case $subcommand in
test | t) ;;
nextest)
    case " $* " in
    *" nextest run "* | *" nextest r "*) ;;
    *) exec cargo "$@" ;;
    esac
    export NEXTEST_STATUS_LEVEL=all NEXTEST_SUCCESS_OUTPUT=immediate NEXTEST_FAILURE_OUTPUT=final
    ;;
*) exec cargo "$@" ;;
esac

runner=test skip='' added=''
[ "$subcommand" != nextest ] || runner=nextest
for word; do
    shift
    [ -z "$skip" ] || { skip='' && continue; }
    case $word in
    -q | --quiet | --no-fail-fast | --nff | --fail-fast | --ff) ;;
    --max-fail=* | --status-level=* | --success-output=*) ;;
    --max-fail | --status-level | --success-output) skip=1 ;;
    *) set -- "$@" "$word" ;;
    esac
    case $added$runner:$word in
    test:test | test:t | nextest:run | nextest:r) set -- "$@" --no-fail-fast && added=1 ;;
    esac
done
cargo "$@" && exit
code=$?
# A script around this one may hide the code.
echo "planloom: cargo $runner exited with code $code" >&2
exit $code
