#!/usr/bin/env bash
# How status, show and export grow from 10,000 to 100,000 runs of 100 metric rows each.
# Needs bin/sweep, sqlite3 and GNU time. Filling the databases takes minutes.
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

# measure DB TIMES ARGS... prints the mean seconds of so many calls, and their peak kilobytes.
measure() {
  /usr/bin/time -o usage -f '%e %M' bash -ec 'for _ in $(seq "$0"); do "$@"; done' "$2" "$sweep" "${@:3}" --db "$1" >/dev/null
  awk -v times="$2" '{ printf "%f %d ", $1 / times, $2 }' usage
}

# The sizes take turns and about equally long, so that a machine's drift meets both.
run=$(sqlite3 10000.db 'SELECT id FROM grid LIMIT 1') # both sweeps have it
for command in status "show $run" export "export --metrics"; do
  read -ra words <<<"$command"
  for _ in 1 2 3; do
    echo "$(measure 10000.db 10 "${words[@]}") $(measure 100000.db "$([ "${words[0]}" = show ] && echo 10 || echo 1)" "${words[@]}")"
  done | awk '{ print $3 / $1, $0 }' | sort -n | awk -v name="${command% "$run"}" 'NR == 2 {
    printf "%-17s %7.3f s, %3d MB  ->  %7.3f s, %3d MB: %4.1f times as long\n", name, $2, $3 / 1000, $4, $5 / 1000, $1
  }'
done
