#!/bin/sh
# Stands in for node during a run of planloom's gate. It gives node's runner one more reporter, and
# loads the gate's module even where a script sets NODE_OPTIONS for itself.

module=$PLANLOOM_REPORTS/node_modules/planloom
tests='' script='' reporters=0 destinations=0 previous=''
for word; do
    case $word in
    --test) tests=1 ;;
    --test-reporter-destination*) destinations=$((destinations + 1)) ;;
    --test-reporter*) reporters=$((reporters + 1)) ;;
    -*) ;;
    # What follows a script is the script's, but this word may be an option's value.
    *)
        [ ! -f "$word" ] || script=$word
        case $previous in -*=* | [!-]* | '') break ;; esac
        ;;
    esac
    previous=$word
done

# A script of the project's may use the runner with no `--test`, as in `node test.js`.
case $script in
*node_modules/*) script='' ;;
/*) [ "${script#"$PLANLOOM_TREE"/}" != "$script" ] || script='' ;;
esac
if [ -z "$tests" ] && [ -n "$script" ] && [ -z "${PLANLOOM_JS_RUNNER-}" ]; then
    "$PLANLOOM_NODE" --test-reporter=spec --version >/dev/null 2>&1 || script=''
fi

if [ -n "$tests$script" ] && [ -z "${PLANLOOM_JS_RUNNER-}" ]; then
    if [ -n "$tests" ]; then
        export PLANLOOM_JS_RUNNER=$$
        : >>"$PLANLOOM_REPORTS/javascript/$$"
    fi
    # With a second reporter, node no longer supplies these defaults.
    case ${NODE_OPTIONS-} in *--test-reporter[=\ ]*) reporters=$((reporters + 1)) ;; esac
    case ${NODE_OPTIONS-} in *--test-reporter-destination*) destinations=1 ;; esac
    [ $reporters != 0 ] || set -- --test-reporter=spec "$@"
    [ $destinations != 0 ] || set -- --test-reporter-destination=stdout "$@"
    set -- --test-reporter="$module/node.cjs" --test-reporter-destination=stdout "$@"
fi
exec "$PLANLOOM_NODE" --require "$module/index.cjs" "$@"
