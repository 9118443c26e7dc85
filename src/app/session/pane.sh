#!/bin/sh
# Runs the agent $2 in the folder $1. If that fails, the file $4 keeps its exit code and its screen.

cd "$1" || exit
# A terminal that edits lines would cut a long one short, before a plain program could read it.
stty -icanon
# These keys are the agent's to handle.
trap : INT QUIT
/bin/sh -c -- "$2" && exit
code=$?
umask 077
# The path of tmux's socket may be relative to the folder $3.
cd "$3" || exit
{ echo "$code"; tmux capture-pane -p -J -t "$TMUX_PANE"; } >"$4.part"
mv "$4.part" "$4"
