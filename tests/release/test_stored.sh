#!/usr/bin/env bash
# What users stored with the release opens whole, and works, on today's programs.
set -euo pipefail
# shellcheck source=tests/release/lib.sh
source tests/release/lib.sh

# keeps RELEASE_JSON TODAY_JSON [FREE_PATHS]
keeps() {
	jq --null-input --arg free "${3:-^$}" --from-file tests/release/keeps.jq "$1" "$2"
}

cp "$pinned/ledger.db" "$work/ledger.db"
ledger_answers "$work/ledger.db" | jq --slurp add >"$work/ledger.json"
# Wording may change, and so may the nodes that a replay draws for the stock scheduler.
free='sunward_version|\.text$|caveats|savings.*(without_|saved_)'
check "ledger, explain and report give the release's figures" \
	keeps "$pinned/ledger.json" "$work/ledger.json" "$free"
check "reading left the ledger as it was" cmp "$pinned/ledger.db" "$work/ledger.db"
for change in '.by_site.totals.carbon_g *= 1.0001' 'del(.by_pod.pods[-1])' 'del(.report.sunward_version)'; do
	jq "$change" "$pinned/ledger.json" >"$work/changed.json"
	check "$change would be noticed" exits_with 1 keeps "$pinned/ledger.json" "$work/changed.json" "$free"
done

continue_ledger >"$work/continued.json" 2>"$work/serve.log" || die_with_log "$work/serve" failed
check "serve continues the ledger to the release's totals" keeps "$pinned/continued.json" "$work/continued.json"
"$bin/sunward" report --ledger "$work/continued.db" --to 2025-06-02T12:00:00Z --json |
	jq '{report: .}' >"$work/morning.json"
check "and then reports the morning as before" keeps <(jq '{report}' "$pinned/ledger.json") \
	"$work/morning.json" "$free"

continue_ledger --set sites.mill.name=weir --set series.carbon.level=300 --set sites.barn.battery=null \
	>"$work/changed.json" 2>"$work/serve.log" || die_with_log "$work/serve" failed
check "Redis loses a site that the scenario has lost" prints 0 redis_cli HEXISTS sunward:v1:sites mill
"$bin/sunward" report --ledger "$work/continued.db" --json >"$work/day.json"
# shellcheck disable=SC2016
check "a report spans the upgrade and a change of sites" jq --exit-status \
	--slurpfile before "$pinned/ledger.json" '
	def carbon_g($site): .sites[] | select(.name == $site).carbon_g;
	.duration_s == 86400 and carbon_g("weir") > 0 and
	(carbon_g("mill") - ($before[0].report | carbon_g("mill")) | fabs) < 1e-6 and
	(.replayed_carbon_g - .totals.carbon_g | fabs) < 1e-3' "$work/day.json"

restore_redis
"$bin/sunward" status --redis "$redis" --json >"$work/status.json"
check "status reads Redis" keeps "$pinned/status.json" "$work/status.json" 'age_s|ahead_s|clock\..*_s'
check "explain knows the pod that is held there" jq --exit-status '.hold.held and .hold.planned.node == "barn-2"' \
	<("$bin/sunward" explain batch/later --redis "$redis" --json | grep . || echo null)

# Two idle nodes for 12 hours, at the first point of their curve.
"$bin/sunward" simulate "$inputs/scenario.yaml" --policy default --out "$work/fitted" \
	--set "nodeTypes.small={file: $PWD/$pinned/fitted.yaml}" \
	--set 'sites=[{name: barn, nodes: {small: 2}}]' --set duration=12h &>/dev/null
check "the fitted type draws its watts" jq --exit-status \
	'.policies.default.load_wh - 2 * 12 * 29.94 | fabs < 0.001' "$work/fitted/summary.json"

# Those under paper/ need downloads, and live ones would call their services.
unpack examples
for example in cloud-regions routing {two-offices,gravity,devices}/scenario renewsim/five-servers; do
	check "examples/$example.yaml runs" "$bin/sunward" simulate "$work/examples/$example.yaml" --set duration=1d
done
for example in live-zone live-rooftop hybrid; do
	check "examples/$example.yaml is read" env ELECTRICITY_MAPS_KEY=none ENTSOE_TOKEN=none \
		"$bin/sunward" inspect "$work/examples/$example.yaml"
done
