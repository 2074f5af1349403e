#!/usr/bin/env bash
# How the CPU time of `sunward simulate` grows with ten times the services, in several shapes of
# cluster. Each run includes the curve over alpha.
set -euo pipefail
# shellcheck source=bench/lib.sh
source bench/lib.sh

# scenario SERVICES SITES NODES_PER_SITE SITES_PER_SERVICE
scenario() {
	cat <<-END
		start: 2024-05-06T06:00:00Z
		duration: 6h
		step: 10m
		series: {sun: {generate: solar}, carbon: {generate: carbon}}
		nodeTypes: {server: {cpu: 128, memory: 256Gi, watts: [90, 185, 240, 290, 340]}}
		siteDefaults:
		  nodes: {server: $3}
		  solar: {peakW: $((300 * $3)), series: sun}
		  battery: {capacityWh: $((600 * $3))}
		  grid: {carbon: carbon}
		sites:
	END
	for ((site = 0; site < $2; site++)); do
		echo "  - {name: s$site, latitude: $((30 + site % 30)), longitude: $((site * 37 % 360 - 180))}"
	done
	echo "services:"
	for ((service = 0; service < $1; service++)); do
		local sites=()
		for ((i = 0; i < $4; i++)); do sites+=("s$(((service * $4 + i) % $2)),"); done
		echo "  - {name: v$service, rate: $((30 * $3 * $4)), requestCpu: 10ms, replicas: {cpu: 1, sites: [${sites[*]}]}}"
	done
}

# row TITLE SITES_FOR_10 SITES_FOR_100 NODES_PER_SITE SITES_PER_SERVICE
row() {
	local few many
	scenario 10 "$2" "${@:4}" >"$work/few.yaml"
	scenario 100 "$3" "${@:4}" >"$work/many.yaml"
	few=$(least timed simulate "$work/few.yaml")
	many=$(least timed simulate "$work/many.yaml")
	growth "$1" "$few" "$many"
}

echo "default and marginal for six hours, with 10 services and with 100"
row "all on the same 20 nodes" 4 4 5 4
row "all on the same 20 sites" 20 20 1 20
row "each on 2 of the same 20 sites" 20 20 5 2
row "each on 2 sites of its own" 20 200 10 2

# find_pods SERVICES
find_pods() {
	sunward=$work/route.test timed -test.run '^$' -test.bench "FindingPods/^$1\$" -test.benchtime 300x
}

echo "the controller finding the pods of 100 Services and of 1,000, in 300 passes"
if command -v "${GO:-go}" >/dev/null; then
	"${GO:-go}" test -vet=off -c -o "$work/route.test" ./controller/route
	few=$(least find_pods 100)
	many=$(least find_pods 1000)
	growth "ten pods each, in one namespace" "$few" "$many"
else
	echo "  skipped, as there is no Go"
fi
