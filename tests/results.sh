#!/usr/bin/env bash
# results.sh DATA: runs the reference scenarios on that data, and checks the offline results in
# docs/reference/results.md against their targets. Takes a few minutes, so it is no part of `make test`.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

scenarios=$(reference_scenarios "${1:?usage: $0 DATA}")
sunward=${SUNWARD_BIN:-build/bin}/sunward
[[ -f $scenarios/zones.yaml ]] || die_usage "no reference scenarios in $scenarios"

# simulate NAME FLAG...
simulate() {
	echo
	"$sunward" simulate "$scenarios/$1.yaml" "${@:2}" --out "$work/out"
}

holds() {
	jq --exit-status ".policies | $1" "$work/out/summary.json"
}

placing=default,pack,surplus,carbon,marginal

tests/reference.sh "$scenarios"
tests/training.sh "$scenarios"
tests/battery.sh "$scenarios"
tests/regions.sh "$scenarios"
tests/fullness.sh "$scenarios"

simulate paper --policy "$placing"
check "surplus exports 20.34% less" holds '.surplus.export_wh <= 0.7966 * .default.export_wh'
check "every pod starts" holds 'all(.pods_started == .pods)'

# These only print their tables.
for scenario in europe zones europe-sleep zones-sleep; do
	simulate "$scenario" --policy "$placing"
done
simulate zones-sleep --policy marginal --set workload.movable=true --set workload.moveTime=2m

# Each of the trace's deployments as a service, whose replicas are spread.
gzip -dc "$scenarios/../data/traces/azure-14d.csv.gz" |
	awk -F, '{print $0 "," (NR > 1 ? $NF : "service")}' >"$work/services.csv"
for scenario in zones zones-sleep; do
	simulate "$scenario" --policy default,marginal --set "workload.file=$work/services.csv"
	check "spreading leaves no pod out" holds 'all(.pods_started == .pods)'
done

simulate zones --policy all --set policies.marginal.objective=money
check "the money objective is cheapest" holds '.marginal.money == (map(.money) | min)'

simulate netherlands --policy default,threshold,peak,marginal
check "peak saves 31%" holds '.peak.carbon_saved_total_pct >= 31'
check "no deadline is missed" holds 'all(.deadlines_missed == 0)'

simulate mixed-fleet --policy default,pack,power
check "power uses 10% less energy" holds \
	'.power.load_wh <= 0.9 * .default.load_wh and .power.pods_started == .power.pods'

# Both rates take 20% of the cores.
web() {
	echo "services=[{name: web, rate: $1, requestCpu: 20ms, alpha: 1}]"
}

curve_holds() {
	jq --exit-status ".alpha_curves[] | {equal: .[0], cores: .[1], best: .[-1]}
		| .best.load_max <= 0.7001 and $1" "$work/out/summary.json"
}

simulate mixed-fleet --policy power --set workload=null --set "$(web 131200)"
check "routing draws 25% less than equal weights" curve_holds '.best.power_w <= 0.75 * .equal.power_w'
check "and 20% less than weights by cores" curve_holds '.best.power_w <= 0.80 * .cores.power_w'
simulate zones --policy marginal --set workload=null --set "$(web 26880)"
check "routing cuts the requests' carbon by 78%" curve_holds '.best.carbon_saved_caused_pct >= 78'

# by_month NAME POLICIES
by_month() {
	echo
	for start in 2024-{01..12}-01; do
		simulate "$1" --policy "$2" --set "start=${start}T00:00:00Z" >/dev/null
		jq --compact-output "{start: \"$start\"} + (.policies | map_values(.carbon_g / 1e3))" \
			"$work/out/summary.json"
	done | tee "$work/months"
}

by_month zones-sleep "$placing"
check "with sleep, marginal leads in each month" jq --exit-status --slurp \
	'length == 12 and all(.marginal < ([.default, .pack, .surplus, .carbon] | min))' "$work/months"

by_month zones carbon,marginal
check "marginal is within 0.1% of carbon each month, and better over the year" \
	jq --exit-status --slurp 'length == 12 and all(.marginal <= 1.001 * .carbon)
		and (map(.marginal - .carbon) | add) < 0' "$work/months"
