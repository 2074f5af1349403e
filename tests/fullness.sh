#!/usr/bin/env bash
# fullness.sh DATA: prints how the savings of docs/reference/results.md change as the cluster fills, and on one grid.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

scenarios=$(reference_scenarios "${1:?usage: $0 DATA}")
sunward=${SUNWARD_BIN:-build/bin}/sunward

# row SCENARIO LABEL BASELINE FLAG...: marginal against the baseline, under which fullness is taken.
row() {
	"$sunward" simulate "$scenarios/$1.yaml" --policy "$3,marginal" "${@:4}" --out "$work/out" &>"$work/log" ||
		die "FAILED: $(tail -n 1 "$work/log")"
	jq --raw-output --arg run "$1, $2" --arg baseline "$3" '
		def tenths: . * 10 | round / 10;
		.policies[$baseline] as $base | .policies.marginal as $ours | [$base, $ours] as $both
		| "\($run): \($base.cluster_full_pct | tenths)% full, \($both | map(.carbon_g / 1e3 | tenths)) kg,"
		+ " saves \(100 - 100 * $ours.carbon_g / $base.carbon_g | tenths)% of the total"
		+ if $baseline == "default" then " and \($ours.carbon_saved_caused_pct | tenths)% of what pods cause" else "" end
		+ "; \($both | map(.deadlines_missed)) late, \($both | map(.pods - .pods_started)) never start"
	' "$work/out/summary.json"
	rm -r "$work/out"
}

for nodes in 160 28 20 14; do
	quota=(--set "sites.0.nodes.gpu8=$nodes")
	row training "up to $nodes nodes, wait" pack "${quota[@]}"
	row training "up to $nodes nodes, pause" pack "${quota[@]}" --set workload.pausable=true --set workload.resumeTime=10m
done

for every in 5 4 3; do
	row zones "one VM in $every" default --set "workload.every=$every"
	row zones "one VM in $every, one grid" default --set "workload.every=$every" --set series.carbon.column=DE_LU
done

# dutch LABEL FLAG...
dutch() {
	row netherlands "$1" default "${@:2}"
	row netherlands "$1, 120 W when idle" default "${@:2}" --set 'nodeTypes.server.watts=[120, 400]'
}

dutch "as it is"
for copies in 4 8; do
	# Each job takes a whole server, and its copies arrive evenly over its day.
	awk -F, -v OFS=, -v copies="$copies" 'NR == 1 {print; next} {
		name = $1; arrival_s = $2; $4 = 16
		for (copy = 0; copy < copies; copy++) {
			$1 = name "-" copy
			$2 = arrival_s - arrival_s % 86400 + (arrival_s + copy * 86400 / copies) % 86400
			$8 = $2 + 86400
			print
		}
	}' "$scenarios/../data/traces/daily-batch.csv" >"$work/jobs.csv"
	dutch "$copies whole-server copies of each job" --set "workload.file=$work/jobs.csv"
done
