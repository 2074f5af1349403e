#!/usr/bin/env bash
# battery.sh DATA: prints the figures of docs/reference/results.md for the room of battery.yaml, in other
# zones and months, and checks them. Perfect knowledge is the same planner, told its whole 48 hours.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

scenarios=$(reference_scenarios "${1:?usage: $0 DATA}")
sunward=${SUNWARD_BIN:-build/bin}/sunward
read -ra zones <<<"${ZONES:-ES FR NL PL DK_1 IT_NORD SE_3 GR}"
read -ra starts <<<"${STARTS:-2024-01-15 2024-04-01 2024-07-01 2024-10-01}"
perfect=(--set series.sun.knownAhead=48h --set series.carbon.knownAhead=48h --set series.price.knownAhead=48h)

rooms=
for zone in "${zones[@]}"; do
	rooms+="{name: $zone, otherLoadW: 10000, solar: {peakW: 30000, series: sun},"
	rooms+=" battery: {capacityWh: 60000, efficiency: 0.95, maxChargeW: 20000, maxDischargeW: 20000},"
	rooms+=" grid: {carbon: carbon, price: price, exportPrice: price}},"
done

# run NAME START FLAG...: adds a line for each zone: NAME START ZONE MONEY KILOGRAMS. A plan does
# not know that the run ends, so what is left in the battery is credited at the last hour's rate.
run() {
	"$sunward" simulate "$scenarios/battery.yaml" --policy default --set "sites=[${rooms%,}]" \
		--set "start=$2" --set duration=30d "${@:3}" --out "$work/out" &>"$work/log" ||
		die "FAILED: $(tail -n 1 "$work/log")"
	awk -F, -v run="$1 $2" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ money[$at["site"]] += $at["money"]; carbon[$at["site"]] += $at["carbon_g"] }
		{ left_wh = 0.95 * $at["stored_wh"] }
		{ left_money[$at["site"]] = left_wh * $at["price_per_mwh"] / 1e6 }
		{ left_g[$at["site"]] = left_wh * $at["carbon_g_per_kwh"] / 1e3 }
		END {
			for (zone in money)
				printf "%s %s %.3f %.3f\n", run, zone, money[zone] - left_money[zone], (carbon[zone] - left_g[zone]) / 1e3
		}
	' "$work/out/default/sites.csv" | sort >>"$work/totals"
	rm -r "$work/out"
}

for start in "${starts[@]}"; do
	run none "$start"
	for goal in money carbon; do
		run "$goal" "$start" --set "siteDefaults.dispatch={plan: $goal}"
		run "perfect-$goal" "$start" --set "siteDefaults.dispatch={plan: $goal}" "${perfect[@]}"
	done
done

# judge GOAL COLUMN LEAST: the plan's saving over that of perfect knowledge.
judge() {
	awk -v goal="$1" -v column="$2" -v least="$3" '
		$1 == "none" { none[$2, $3] = $column }
		$1 == goal { planned[$2, $3] = $column }
		$1 == "perfect-" goal {
			saved = none[$2, $3] - planned[$2, $3]; best = none[$2, $3] - $column
			printf "%s %s %s: of %.1f, %.1f is saved, and %.1f with perfect knowledge: %.0f%%\n", goal, $2, $3,
				none[$2, $3], saved, best, 100 * saved / best
			all_saved += saved; all_best += best; under += 100 * saved < least * best
			if (!count++ || saved / best < worst) { worst = saved / best; where = $3 " from " $2 }
		}
		END {
			printf "%s: %.1f%% in all, and at worst %.1f%% (%s); %d of %d are under %d%%\n", goal,
				100 * all_saved / all_best, 100 * worst, where, under, count, least
			exit 100 * all_saved < least * all_best
		}' "$work/totals" || die "FAILED: plans for $1 save under $3% of what perfect knowledge does"
}

judge money 4 90
judge carbon 5 40
