#!/usr/bin/env bash
# Rebuilds memory/starter.saccade from the public databases in $SACCADE_DATA.
set -euo pipefail
data="${SACCADE_DATA:?set SACCADE_DATA to the folder of public databases}"
scratch="$(mktemp -d)"
trap 'rm -r "$scratch"' EXIT
export SACCADE_MEMORY="$scratch/memory"

records=()
for name in $(cat "$data/ludb/TRAIN"); do records+=("$data/ludb/$name"); done
# 119 and 208 stay new to the starter, so that they show what learning adds.
for name in $(grep -vxE '119|208' "$data/mitdb/DS1"); do records+=("$data/mitdb/$name"); done

saccade init --blank
saccade teach "${records[@]}" --annotations --noise "$data/nstdb" --noise-seconds 900
saccade export "$(dirname "$0")/../memory/starter.saccade"
