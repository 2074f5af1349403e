#!/usr/bin/env bash
# reproduce.sh DATA: runs `make reproduce` against DATA/published, served on loopback, and checks that
# it prints the figures of training.yaml on the reference data.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'stop_server "$work/mirror"; rm -rf "$work"' EXIT

data=${1:?usage: $0 DATA}
if [[ ! -d $data/published ]]; then
	echo "skipped: the publishers' files are not in $data/published; name the data folder with DATA=DIR"
	exit 0
fi
sunward=${SUNWARD_BIN:-build/bin}/sunward
scenarios=$(reference_scenarios "$data")
carbon=US-CAL-CISO_2021-2024.parquet

mkdir -p "$work/served/altered"
ln -s "$(realpath "$data/published")" "$work/served/published"
cp "$data/published/raw-traces.tar.gz" "$work/served/altered"
cat "$data/published/$carbon" - <<<"" >"$work/served/altered/$carbon"
port=
free_port port
start_server "$work/mirror" python3 -m http.server --bind 127.0.0.1 --directory "$work/served" "$port"
await_server "$work/mirror" local_curl "http://127.0.0.1:$port"

# reproduce FOLDER: of the mirror.
reproduce() {
	no_proxy=127.0.0.1,${no_proxy:-} make reproduce BASE_URL="http://127.0.0.1:$port/$1" DOWNLOADS="$work/downloads" >"$work/printed"
}

check "a missing file stops it" exits_with 2 reproduce nothing
check "and is named" grep "could not download .*/nothing/raw-traces.tar.gz" "$work/stderr"
check "a wrong hash stops it" exits_with 2 reproduce altered
check "and is named" grep "$carbon has the SHA-256 .*, and not 7c3584af" "$work/stderr"
check "only the sound file is kept" prints raw-traces.tar.gz ls "$work/downloads"

echo damaged >"$work/downloads/$carbon"
check "the published files give a table, also over a damaged download" reproduce published
check "the sound file is not fetched again" prints 1 grep --count ^Downloading "$work/printed"
check "the jobs are the reference's" cmp "$work/downloads/gpu-jobs.csv" <(gzip -dc "$data/traces/gpu-jobs.csv.gz")

# kilograms POLICY FLAG...
kilograms() {
	"$sunward" simulate "$scenarios/training.yaml" --policy "$@" --out "$work/out" >/dev/null
	jq '.policies[].carbon_g / 1e3 | round' "$work/out/summary.json"
}
pause=(--set workload.pausable=true --set workload.resumeTime=10m)
expected="$(kilograms pack) +$(kilograms marginal) +$(kilograms marginal "${pause[@]}")"
expected+=" +$(kilograms marginal "${pause[@]}" --set workload.maxScale=2 --set workload.scaleEfficiency=0.8)"
tail -n 5 "$work/printed"
check "the table is the reference scenario's" grep --extended-regexp "^kg CO2 +$expected$" "$work/printed"

# vary FLAG...
vary() {
	SUNWARD=$sunward DOWNLOADS=$work/downloads examples/paper/tables.sh training "$@" >"$work/printed"
}
check "a run can be cut short" vary --set duration=2d
check "and says what it left undone" grep "^Pause: .* did not do the same work" "$work/printed"
check "--out is refused, not ignored" exits_with 2 vary --out "$work/out"
