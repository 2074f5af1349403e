#!/usr/bin/env bash
# regions.sh DATA: prints the figures of docs/reference/results.md for the jobs of training.yaml, over
# the four regions of examples/regions, and checks them.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

scenarios=$(reference_scenarios "${1:?usage: $0 DATA}")
data=$(realpath "$scenarios/../data")
export SUNWARD=${SUNWARD_BIN:-build/bin}/sunward

# compare LABEL ARGUMENT...
compare() {
	echo "$1:"
	examples/regions/compare.sh "${@:2}" | tee "$work/runs"
	check "every job starts" holds 'all(.unstarted == 0)'
	check "a choice of region saves carbon, and waiting saves more" holds 'map(.carbon_kg) | .[0] > .[2] and .[2] > .[3] and .[1] > .[3]'
	check "no more jobs are late than at home" holds '.[3].late <= .[0].late'
}

holds() {
	jq --exit-status --slurp "$1" "$work/runs"
}

real=("$data/traces/gpu-jobs.csv.gz" --set duration=56d --set "series.carbon={file: '$data/energy/world-carbon-2024.csv.gz'}")

compare "invented data"
compare "16 nodes each" "${real[@]}"
check "it saves 60% against home" holds '.[3].carbon_kg <= 0.4 * .[0].carbon_kg'
compare "8 nodes each" "${real[@]}" --set siteDefaults.nodes.gpu8=8
compare "160 nodes each" "${real[@]}" --set siteDefaults.nodes.gpu8=160
compare "the Midwest in place of Oregon" "${real[@]}" --set sites.oregon.zone=US-MIDW-MISO
