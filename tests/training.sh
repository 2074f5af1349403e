#!/usr/bin/env bash
# training.sh DATA: prints the figures of docs/reference/results.md for training.yaml, and checks them.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

scenarios=$(reference_scenarios "${1:?usage: $0 DATA}")
sunward=${SUNWARD_BIN:-build/bin}/sunward
pause=(--set workload.pausable=true --set workload.resumeTime=10m)
scale=("${pause[@]}" --set workload.maxScale=2 --set workload.scaleEfficiency=0.8)

# run NAME POLICY FLAG...
run() {
	"$sunward" simulate "$scenarios/training.yaml" --policy "$2" "${@:3}" --out "$work/$1" &>"$work/$1.log" ||
		die "FAILED: $(tail -n 1 "$work/$1.log")"
}

# compare FLAG...: starts at once, and then with each freedom.
compare() {
	run at-once pack "$@" &
	run wait marginal "$@"
	run pause marginal "${pause[@]}" "$@" &
	run scale marginal "${scale[@]}" "$@"
	wait
}

# of_each FILTER: applies it to the list of the four results.
of_each() {
	jq --exit-status --compact-output --slurp "map(.policies[]) | $1" "$work"/{at-once,wait,pause,scale}/summary.json
}

# row LABEL FLAG...
row() {
	compare "${@:2}"
	echo "$1: $(of_each 'map(.carbon_g / 1e3 | round)') kg"
	check "every job is done, and none is late" of_each 'all(.pods_started == .pods and .deadlines_missed == 0)'
	check "each freedom saves carbon" of_each 'map(.carbon_g) | .[0] > (.[1:] | max)'
}

# restate NAME EXPRESSION: writes the trace with that for each stated run time.
restate() {
	gzip -dc "$scenarios/../data/traces/gpu-jobs.csv.gz" |
		awk -F, -v OFS=, "NR > 1 {\$9 = int($2)} 1" >"$work/$1.csv"
}

late_jobs() {
	awk -F, 'NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i; next}
		$at["end_s"] == "" || $at["end_s"] > $at["deadline_s"] {print $at["job"]}' "$work/$1"/*/pods.csv | sort -u
}

# fixed NODES: writes how many jobs each freedom makes late that starting at once does not.
fixed() {
	compare --set sites.0.autoscaled=false --set "sites.0.nodes.gpu8=$1"
	for freedom in wait pause scale; do
		comm -13 <(late_jobs at-once) <(late_jobs "$freedom") | wc -l
	done >"$work/newly-late"
	echo "$1 fixed nodes: $(of_each 'map(.carbon_g / 1e3 | round)') kg, $(of_each 'map(.deadlines_missed)') late," \
		"$(jq --compact-output --slurp . "$work/newly-late") newly"
}

# limited LABEL FROM TO NOTICE STEPS FLAG...: pausable jobs under 15 kW between those hours of each local day.
# The first STEPS steps of each day's limit are for nodes to go.
limited() {
	local windows="[{from: '$2:00', to: '$3:00', rate: 15000}]"
	run limited marginal "${pause[@]}" "${@:6}" --set sites.0.grid.maxImportW=cap \
		--set "series.cap={knownAhead: $4, tariff: {timeZone: America/Los_Angeles, default: 1000000, windows: $windows}}"
	echo "15 kW $1: $(jq '.policies[].carbon_g / 1e3 | round' "$work/limited/summary.json") kg"
	check "every job is done, and none is late" jq --exit-status \
		'all(.policies[]; .pods_started == .pods and .deadlines_missed == 0)' "$work/limited/summary.json"
	# shellcheck disable=SC2016
	check "no step is over the limit, but for the first $5 of each" awk -F, -v grace="$5" '
		NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i; next}
		{step = $at["limit_w"] == 15000 ? step + 1 : 0; limited += step > 0; over += step > grace && $at["load_w"] > 15000}
		END {exit !(limited > 0 && over == 0)}' "$work/limited/marginal/sites.csv"
}

row "as it is"
limited "at noon" 11 14 24h 0
limited "in the evening" 17 20 24h 0
limited "at noon, with scaling" 11 14 24h 0 --set workload.maxScale=2 --set workload.scaleEfficiency=0.8
limited "at noon, with no notice" 11 14 0s 1
limited "in the evening, with no notice" 17 20 0s 1
row "48 hours known" --set series.carbon.knownAhead=48h

# Multiples of the golden ratio spread evenly, and are the same under every awk.
# shellcheck disable=SC2016
restate wrong '$3 * (0.5 + NR * 0.6180339887 % 1)'
row "run times wrong by up to a half" --set "workload.file=$work/wrong.csv"
restate unstated 0
row "no run times" --set "workload.file=$work/unstated.csv"

for grid in US-CAL-CISO,10 US-TEX-ERCO,02 AU-SA,07 JP-TK,09 US-MIDA-PJM,06; do
	flags=(--set "sites.0.zone=${grid%,*}" --set "start=2024-${grid#*,}-01T00:00:00Z")
	row "$grid" "${flags[@]}"
	row "$grid, 48 hours known" "${flags[@]}" --set series.carbon.knownAhead=48h
done

fixed 28
fixed 14
check "at 70% full, under 1% of the 4,181 jobs are newly late" jq --exit-status --slurp 'max <= 41' "$work/newly-late"
