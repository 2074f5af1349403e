#!/usr/bin/env bash
# tables.sh TABLE [FLAG...]: runs the scenario and the policies behind one table of docs/reference/results.md,
# on the files in downloads/. The flags go to sunward simulate, as in: tables.sh zones --out results
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
sunward=${SUNWARD:-$here/../../build/bin/sunward}
downloads=$(realpath --canonicalize-missing "${DOWNLOADS:-$here/downloads}")

# download NAME: the key that names a download. YAML doubles a quote within quotes.
download() {
	echo "file: '${downloads//\'/\'\'}/$1'"
}

# vms EVERY: the last 14 days of Azure's table.
vms() {
	echo "workload={$(download vmtable.csv.gz), from: 1381800s, every: $1}"
}

# There is no file for Ukraine, which gets about the mean of the others.
regions=(
	--set "series.sun={$(download solarPV.csv), dateOrder: dayFirst, timeZone: UTC}"
	--set "series.carbon={$(download '{zone}_2024_hourly.csv'), from: 2024-01-01T00:00:00Z, maxGap: 6h}"
	--set sites.UA01.grid.carbon=349 --set sites.UA02.grid.carbon=330 --set "$(vms 12)")

# Hourly zones leave three rows in four empty, and a few zones miss days. Each peak is the zone's
# highest hourly forecast of 2024, in MW.
april=2024-04-01_00-00-00_2024-04-30_23-00-00
forecasts="$(download "Day-ahead_renewable_forecast_$april.csv"), maxGap: 7d"
zones=(
	--set "series.sun={$forecasts, column: '{zone}-day_ahead_Solar', peak: {
		AT: 4815, BE: 7264, BG: 3224, DE_LU: 48568, DK_1: 1938, DK_2: 821, EE: 503, ES: 21219,
		FI: 792, FR: 15323, GR: 6012, HR: 172, HU: 3230, IT_CNOR: 1350, IT_CSUD: 2900, IT_NORD: 6652,
		IT_SARD: 829, IT_SICI: 1384, IT_SUD: 2742, LT: 946, NL: 4749, PL: 12588, PT: 2414, RO: 1864,
		SE_1: 8, SE_2: 73, SE_3: 1070, SE_4: 692}}"
	--set "series.wind={$forecasts, column: '{zone}-day_ahead_Wind Onshore', peak: {
		AT: 3398, BE: 2345, BG: 652, DE_LU: 46211, DK_1: 3059, DK_2: 586, EE: 503, ES: 18812,
		FI: 6762, FR: 20019, GR: 3419, HR: 994, HU: 321, IT_CNOR: 90, IT_CSUD: 1503, IT_NORD: 67,
		IT_SARD: 823, IT_SICI: 1600, IT_SUD: 3370, LT: 1292, NL: 5248, PL: 9526, PT: 4633, RO: 2706,
		SE_1: 2702, SE_2: 5783, SE_3: 3515, SE_4: 2056}}"
	--set "series.price={$(download "Day-ahead_price_$april.csv"), column: '{zone}-DA_price', knownAhead: 12h}"
	--set "series.carbon={$(download '{zone}_2024_hourly.csv')}" --set "$(vms 60)")

# Four a day, on random quarter hours. The generator is spelt out, as each awk has another rand().
daily_jobs() {
	awk 'BEGIN {
		print "name,arrival_s,duration_s,cpu,memory_gib,utilization,group,deadline_s,estimate_s"
		random = 1
		for (job = 0; job < 4 * 356; job++) {
			random = random * 48271 % 2147483647
			arrival_s = int(job / 4) * 86400 + random % 96 * 900
			printf "job-%d,%d,3600,4,8,1,nightly,%d,3600\n", job, arrival_s, arrival_s + 86400
		}
	}'
}

# simulate SCENARIO POLICIES FLAG...
simulate() {
	"$sunward" simulate "$here/scenarios/$1.yaml" --policy "${@:2}"
}

# training FLAG...: starts the jobs at once, and then gives them each freedom.
training() {
	local inputs=(--set "series.carbon={$(download california-2024.csv)}" --set "workload={$(download gpu-jobs.csv)}")
	local pause=(--set workload.pausable=true --set workload.resumeTime=10m)
	local scale=(--set workload.maxScale=2 --set workload.scaleEfficiency=0.8)
	if [[ " $* " == *" --out"[\ =]* ]]; then
		echo "tables.sh: training compares several runs, and takes no --out" >&2
		exit 2
	fi
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	{
		simulate training pack,marginal "${inputs[@]}" "$@" --out "$work/1"
		simulate training pack,marginal "${inputs[@]}" "${pause[@]}" "$@" --out "$work/2"
		simulate training pack,marginal "${inputs[@]}" "${pause[@]}" "${scale[@]}" "$@" --out "$work/3"
	} >/dev/null
	jq --raw-output --slurp '[.[0].policies.pack, .[].policies.marginal] | .[0].carbon_g as $at_once
		| ["", "At once", "Wait", "Pause", "Scale"],
		["kg CO2", (.[].carbon_g / 1e3 | round)],
		["Saved", "", (.[1:][] | "\(100 - 100 * .carbon_g / $at_once | round)%")],
		["Late jobs", .[].deadlines_missed],
		["Cluster full", (.[] | "\(.cluster_full_pct | round)%")] | @tsv' "$work"/[1-3]/summary.json |
		awk -F'\t' '{printf "%-12s%9s%9s%9s%9s\n", $1, $2, $3, $4, $5}'
	# A run that leaves work undone only seems to save.
	jq --raw-output --slurp '[["Wait", "Pause", "Scale"], .] | transpose[]
		| "\(.[0]): \(.[1].caveats[])"' "$work"/[1-3]/summary.json
}

placement=default,pack,surplus,carbon,marginal
case ${1-} in
training) training "${@:2}" ;;
paper) simulate paper default,surplus,marginal "${regions[@]}" "${@:2}" ;;
europe | europe-sleep) simulate "$1" "$placement" "${regions[@]}" "${@:2}" ;;
zones | zones-sleep) simulate "$1" "$placement" "${zones[@]}" "${@:2}" ;;
mixed-fleet)
	simulate "$1" default,pack,power --set "series.carbon={$(download DE_LU_2024_hourly.csv)}" \
		--set "$(vms 24)" "${@:2}"
	;;
netherlands)
	mkdir -p "$downloads"
	daily_jobs >"$downloads/daily-jobs.csv"
	grid=$(download NL_2022_hourly.csv)
	simulate "$1" default,threshold,peak,marginal --set "workload={$(download daily-jobs.csv)}" \
		--set "series={carbon: {$grid}, share: {$grid, knownAhead: 24h}}" --set sites.NL.grid.price=null "${@:2}"
	;;
*)
	echo "Usage: tables.sh training|paper|europe|europe-sleep|zones|zones-sleep|mixed-fleet|netherlands [FLAG...]"
	echo "Example: tables.sh zones --out results"
	[[ ${1-} == --help ]] || exit 2
	;;
esac
