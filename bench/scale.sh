#!/usr/bin/env bash
# How the CPU time and peak memory of `sunward simulate` grow with ten times the sites, the pods or
# the days, on generated scenarios.
set -euo pipefail
# shellcheck source=bench/lib.sh
source bench/lib.sh

# scenario SITES PODS_PER_DAY DAYS
scenario() {
	cat <<-END
		version: 1
		name: scale
		start: 2024-05-06T00:00:00Z
		duration: $3d
		step: 10m
		series: {sun: {generate: solar}, carbon: {generate: carbon}}
		nodeTypes: {server: {cpu: 64, memory: 256Gi, watts: [90, 185, 240, 290, 340]$sleep}}
		siteDefaults:
		  nodes: {server: 6}
		  solar: {peakW: 2000, series: sun}
		  battery: {capacityWh: 4000}
		  grid: {carbon: carbon}
		workload: {generate: {podsPerDay: $2}}
		sites:
	END
	for ((site = 0; site < $1; site++)); do
		echo "  - {name: s$site, latitude: $((30 + site % 30)), longitude: $((site * 37 % 360 - 180))}"
	done
}

measure() {
	scenario "$@" >"$work/scale.yaml"
	least timed simulate "$work/scale.yaml"
}

# row TITLE SITES PODS_PER_DAY DAYS
row() {
	local large
	large=$(measure "${@:2}")
	growth "$1" "$base" "$large"
}

for nodes in "stay on" "may sleep"; do
	echo "default and marginal, from 40 sites, 7,500 pods and 5 days, with nodes that $nodes"
	sleep=
	[[ $nodes == "stay on" ]] || sleep=', sleep: {watts: 10, after: 10m, wake: 2m}'
	base=$(measure 40 1500 5)
	row "ten times the sites" 400 1500 5
	row "ten times the pods" 40 15000 5
	row "ten times the days" 40 1500 50
done
