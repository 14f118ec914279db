#!/bin/sh
# Loads the starter into an empty store. A later start changes nothing, so it never undoes a load or a rollback.
set -eu

active=$(python -c 'from linker.stores import open_store; print(open_store().active() or "")')
if [ -n "$active" ]; then
    echo "The release $active is active."
else
    exec dolencia load --starter --encoder "$DOLENCIA_ENCODER"
fi
