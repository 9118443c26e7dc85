#!/bin/sh
# Stands in for cargo during a run of planloom's gate, so that `cargo test` runs and names every test.

here=${0%/*}
rest=$PATH:
PATH=
while [ -n "$rest" ]; do
    [ "${rest%%:*}" = "$here" ] || PATH=$PATH:${rest%%:*}
    rest=${rest#*:}
done
PATH=${PATH#:}

subcommand=
for word; do
    case $word in
    [+-]*) ;;
    *) subcommand=$word && break ;;
    esac
done
case $subcommand in
test | t) ;;
*) exec cargo "$@" ;;
esac

for word; do
    shift
    case $word in
    -q | --quiet | --no-fail-fast) ;;
    *) set -- "$@" "$word" ;;
    esac
    if [ -n "$subcommand" ] && [ "$word" = "$subcommand" ]; then
        set -- "$@" --no-fail-fast
        subcommand=
    fi
done
cargo "$@" && exit
code=$?
# A script around this one may hide the code.
echo "planloom: cargo test exited with code $code" >&2
exit $code
