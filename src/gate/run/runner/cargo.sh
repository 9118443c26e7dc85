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

# The first word that is neither an option nor an option's value.
find_subcommand() {
    subcommand='' skip=''
    for word; do
        [ -z "$skip" ] || { skip='' && continue; }
        case $word in
        --color | --config | -C | -Z) skip=1 ;;
        [+-]*) ;;
        *) subcommand=$word && return ;;
        esac
    done
}

# An alias is spelt out, so that it is known for what it runs. It may stand for another.
for _ in 1 2 3; do
    find_subcommand "$@"
    case $subcommand in '' | test | t | nextest | build | check | run | metadata) break ;; esac
    expansion=$(cargo --list --color never 2>/dev/null | while read -r name label words; do
        [ "$name $label" != "$subcommand alias:" ] || printf %s "$words"
    done)
    case " $expansion " in *" test "* | *" t "* | *" nextest "*) ;; *) break ;; esac
    set -f
    for word; do
        shift
        # shellcheck disable=SC2086 # The alias is a list of words.
        if [ "$word" = "$subcommand" ]; then set -- "$@" $expansion && subcommand=; else set -- "$@" "$word"; fi
    done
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
if [ -n "${PLANLOOM_COVERAGE-}" ] && cargo llvm-cov --version >/dev/null 2>&1; then
    for word; do
        shift
        case $added:$word in
        1:test | 1:t | 1:nextest)
            [ "$word" != t ] || word='test'
            set -- "$@" llvm-cov "$word" --lcov --output-path "$PLANLOOM_COVERAGE/$$.lcov" && added=$runner
            ;;
        nextest:run | nextest:r) added=2 ;;
        *) set -- "$@" "$word" ;;
        esac
    done
fi
cargo "$@" && exit
code=$?
# A script around this one may hide the code.
echo "planloom: cargo $runner exited with code $code" >&2
exit $code
