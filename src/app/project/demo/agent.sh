#!/bin/sh
# Stands in for a coding agent, so that the demo needs no account. It reads its prompt and writes README.md.
prompt=$(cat)
echo 'tally counts the words in a text.' > README.md
summary='Described the crate.'
case $prompt in *'also counts lines'* | *'Add an example'*)
    echo 'tally counts the words and the lines in a text.' > README.md
    summary='Described both counters.'
esac
case $prompt in *'Add an example'*)
    echo 'For example, tally::words::count("warp and weft") is 3.' >> README.md
    summary='Described both counters, with an example.'
esac
echo "$summary"
