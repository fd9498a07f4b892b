#!/usr/bin/env bash
# What sweep costs for each run, against GNU parallel, and the memory of a large plan.
# Needs bin/sweep, parallel, sqlite3 and GNU time.
set -euo pipefail
sweep=$(realpath "$(dirname "$0")/../bin/sweep")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# median COMMAND... prints the median of three timings, in seconds.
median() {
  for _ in 1 2 3; do
    cd "$(mktemp -d -p "$work")"
    /usr/bin/time -o time -f %e "$@" >out 2>&1
    [ ! -e sweep.db ] || [ "$(sqlite3 sweep.db "SELECT count(*) FROM runs WHERE state = 'done'")" = "$runs" ] || exit 1
    cat time
  done | sort -n | sed -n 2p
}

grid() { printf 'command: ["true", "${args}"]\nparameters: {n: {min: 1, max: %d}}\n' "$1" >"$work/grid.yaml"; }

seq 2000 >numbers
peer=$(median parallel --will-cite -j2 --joblog joblog true :::: "$work/numbers")
runs=2000 && grid $runs
small=$(median "$sweep" run "$work/grid.yaml" --devices cpu:2)
runs=20000 && grid $runs
large=$(median "$sweep" run "$work/grid.yaml" --devices cpu:2)
grid 200000
/usr/bin/time -o memory -f %M "$sweep" plan grid.yaml --json >/dev/null 2>&1

awk -v peer="$peer" -v small="$small" -v large="$large" -v kb="$(cat memory)" 'BEGIN {
  printf "parallel,  2,000 runs: %6.2f s\n", peer
  printf "sweep,     2,000 runs: %6.2f s, %.2f of parallel\n", small, small / peer
  printf "sweep,    20,000 runs: %6.2f s, %.1f times the 2,000\n", large, large / small
  printf "plan,    200,000 runs: %6.0f MB at most\n", kb * 1024 / 1e6
}'
