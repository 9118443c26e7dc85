#!/bin/sh
# Stands in for go during a run of planloom's gate, so that `go test` runs and records every test.

go=$PLANLOOM_GO
[ "${1-}" != -C ] || { cd "$2" && shift 2; } || exit
if [ "${1-}" != test ] || [ -n "${PLANLOOM_IN_GO-}" ]; then exec "$go" "$@"; fi
shift
[ "${1-}" != -C ] || { cd "$2" && shift 2; } || exit

format=brief profile='' previous=''
for word; do
    shift
    case $word in
    -failfast | --failfast | -failfast=* | -test.failfast) continue ;;
    -json | --json | -json=true) format=json ;;
    -v | -v=true) [ $format = json ] || format=verbose ;;
    -c | -n | -h | -list | -list=*) runs_nothing=1 ;;
    -coverprofile=* | --coverprofile=*) profile=${word#*=} ;;
    esac
    [ "$previous" != -coverprofile ] || profile=$word
    previous=$word
    set -- "$@" "$word"
done
[ -z "${runs_nothing-}" ] || exec "$go" test "$@"

# Turns the events back into the text that was asked for.
show() {
    [ $format != json ] || exec cat
    noise='^ *(=== |--- PASS)'
    [ $format = brief ] || noise='^$.'
    sed -E -e '/^\{".*"Action":/{' -e '/"Output":"/!d' -e 's/.*"Output":"//; s/(\\n)?"\}$//' \
        -e 's/\\t/	/g; s/\\u003c/</g; s/\\u003e/>/g; s/\\u0026/\&/g; s/\\(["\\])/\1/g' -e '}' -e "/$noise/d"
}

# Turns a coverage profile, whose files are named by their import paths, into LCOV.
as_lcov() {
    "$go" list -f '{{.ImportPath}} {{.Dir}}' ./... | awk '
        NR == FNR { folder[$1] = substr($0, length($1) + 2); next }
        FNR > 1 {
            file = $1; sub(/:[^:]*$/, "", file); package = file; sub(/\/[^\/]*$/, "", package)
            if (!(package in folder)) next
            split(substr($1, length(file) + 2), at, /[.,]/)
            print "SF:" folder[package] substr(file, length(package) + 1)
            for (line = at[1]; line <= at[3]; line++) print "DA:" line "," $3
            print "end_of_record"
        }' - "$1"
}

if [ -n "${PLANLOOM_COVERAGE-}" ] && [ -z "$profile" ]; then
    profile=$PLANLOOM_COVERAGE/$$.profile
    set -- -coverprofile="$profile" -coverpkg=./... "$@"
fi

events=$(mktemp "$PLANLOOM_REPORTS/go/XXXXXX") || exit
{
    # Any -count turns the cache of results off, and the command's own comes later and wins.
    PLANLOOM_IN_GO=1 "$go" test -json -count=1 -failfast=false "$@"
    echo "{\"Action\":\"exit\",\"Code\":$?}" >>"$events.end"
} | tee "$events" | show
[ -z "${PLANLOOM_COVERAGE-}" ] || [ ! -s "$profile" ] || as_lcov "$profile" >"$PLANLOOM_COVERAGE/$$.lcov"
cat "$events.end" >>"$events"
code=$(tr -cd 0-9 <"$events.end")
rm "$events.end"
exit "${code:-1}"
