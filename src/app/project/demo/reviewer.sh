#!/bin/sh
# Stands in for a reviewing agent. It objects to a README.md that leaves out the lines.
if grep -q lines README.md; then
    echo '{"findings": []}'
else
    echo '{"findings": [{"severity": "must_fix", "file": "README.md", "line": 1, "text": "The crate also counts lines."}]}'
fi
