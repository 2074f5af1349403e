#!/usr/bin/env bash
# How the CPU time of `sunward simulate` grows with ten times the held pods, the queue, or the
# sleeping nodes and their movable pods. With $BEFORE_BIN, the folder of an older build, it also
# compares the two on 3,000 held pods.
set -euo pipefail
# shellcheck source=bench/lib.sh
source bench/lib.sh

# scenario DAYS SITES NODES_AT_EACH [NODE_KEYS [WORKLOAD_KEYS]]
scenario() {
	cat <<-END
		start: 2024-05-06T00:00:00Z
		duration: $1d
		step: 10m
		series: {sun: {generate: solar}, carbon: {generate: carbon}}
		nodeTypes: {server: {cpu: 64, memory: 256Gi, watts: [90, 185, 240, 290, 340]${4:-}}}
		siteDefaults:
		  nodes: {server: $3}
		  solar: {peakW: $((300 * $3)), series: sun}
		  battery: {capacityWh: $((600 * $3))}
		  grid: {carbon: carbon}
		workload: {file: pods.csv${5:-}}
		sites:
	END
	for ((site = 0; site < $2; site++)); do
		echo "  - {name: s$site, latitude: $((35 + 2 * site)), longitude: $((site * 12 - 20))}"
	done
}

# pods COUNT ARRIVING_S LONGEST_S MOST_CPU [DEADLINE_S]: of mixed shapes and lengths.
pods() {
	awk -v count="$1" -v arriving="$2" -v longest="$3" -v cpu="$4" -v deadline="${5:-}" '
		function next_share() { return (seed = seed * 48271 % 2147483647) / 2147483647 }
		BEGIN {
			seed = 1
			print "name,arrival_s,duration_s,estimate_s,cpu,memory_gib,utilization,deadline_s"
			for (i = 0; i < count; i++) {
				run = int(longest * (0.1 + 0.9 * next_share()))
				printf "p%d,%d,%d,%d,%.1f,%.1f,0.8,%s\n", i, i * arriving / count, run, run,
					0.1 + cpu * next_share(), 0.1 + 4 * cpu * next_share(), deadline
			}
		}' >"$work/pods.csv"
}

simulate() {
	least timed simulate "$work/plans.yaml" --policy marginal
}

# They arrive in the night's first hour, and all wait for the sun.
held() {
	scenario 2 4 50 >"$work/plans.yaml"
	pods "$1" 3600 7200 2 86400
	simulate
}

queued() {
	scenario 30 4 10 >"$work/plans.yaml"
	pods "$1" 600 3600 32
	simulate
}

sleeping() {
	scenario 2 10 $(($1 / 10)) ', sleep: {watts: 10, after: 10m, wake: 2m}' ', movable: true' \
		>"$work/plans.yaml"
	pods $((3 * $1)) 43200 172800 16
	simulate
}

# row TITLE MEASURE COUNT
row() {
	local small large
	small=$("$2" "$3")
	large=$("$2" $((10 * $3)))
	growth "$1" "$small" "$large"
}

echo "marginal, with ten times the"
row "held pods, from 1,000" held 1000
row "queue, from 3,000" queued 3000
row "sleeping nodes and pods, from 300" sleeping 300

if [[ -n ${BEFORE_BIN:-} ]]; then
	now=$(held 3000)
	before=$(sunward=$BEFORE_BIN/sunward RUNS=1 held 3000)
	echo "$before $now" | awk '{printf "  3,000 held pods: %.2f s before, %.2f s now, %.0f times as fast\n", $1, $3, $1 / $3}'
fi
