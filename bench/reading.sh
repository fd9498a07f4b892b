#!/usr/bin/env bash
# How status, show and export grow from 10,000 to 100,000 runs of 100 metric rows each.
# Needs bin/sweep, sqlite3, hyperfine and GNU time. Filling the databases takes minutes.
set -euo pipefail
sweep=$(realpath "$(dirname "$0")/../bin/sweep")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for runs in 10000 100000; do
  cat >grid.yaml <<END
command: [awk, -v, "n=\${n}", -v, "seed=\${seed}", 'BEGIN { srand(5 * n + seed); for (i = 1; i <= 50; i++) print "step=" i, "loss=" rand(), "acc=" rand() }']
metric: loss
parameters: {n: {min: 1, max: $((runs / 5))}, seed: [1, 2, 3, 4, 5]}
END
  "$sweep" run grid.yaml --db $runs.db --devices cpu:2 >/dev/null 2>&1
  [ "$(sqlite3 $runs.db 'SELECT count(*) FROM metrics')" = $((100 * runs)) ]
done

# measure RUNS ARGS... prints the median seconds and the peak megabytes.
measure() {
  local db=$1.db
  shift
  hyperfine -N --runs 3 --export-csv times.csv "'$sweep' $* --db $db" >/dev/null 2>&1
  /usr/bin/time -o memory -f %M "$sweep" "$@" --db "$db" >/dev/null
  echo "$(awk -F, 'END { print $(NF - 4) }' times.csv) $(($(cat memory) / 1000))"
}

run=$(sqlite3 10000.db 'SELECT id FROM grid LIMIT 1') # both sweeps have it
for command in status "show $run" export "export --metrics"; do
  read -ra words <<<"$command"
  echo "$(measure 10000 "${words[@]}") $(measure 100000 "${words[@]}")" | awk -v name="${command% "$run"}" '{
    printf "%-17s %7.3f s, %3d MB  ->  %7.3f s, %3d MB: %4.1f times as long\n", name, $1, $2, $3, $4, $3 / $1
  }'
done
