#!/usr/bin/env bash
# libscore as its users meet it: installed and linked, and extended with a policy.
# mk/c.mk gives $COMPILE, $SIMULATOR_OBJECTS and $SIMULATOR_LIBS.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

make --silent install-libscore PREFIX="$work/prefix"
read -ra flags < <(PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig pkg-config --cflags --libs libscore)
cc -std=c11 examples/library/place.c "${flags[@]}" -o "$work/place"
check "a program links by pkg-config and places a pod" \
	grep -q '^Placed on hydro' <(LD_LIBRARY_PATH=$work/prefix/lib "$work/place")
nm --dynamic --defined-only "$work/prefix/lib/libscore.so" >"$work/symbols"
check "only sw_ symbols are exported" exits_with 1 grep -Ev ' (sw_|LIBSCORE_)' "$work/symbols"

check "the docs show the example policy as it is" \
	diff examples/policy/charged.c <(awk '/^```/ { fences++; next } fences == 1' docs/developers/new-policy.md)

mkdir "$work/policies"
cat libscore/policies/table.inc - >"$work/policies/table.inc" <<<'POLICY(charged)'
read -ra compile <<<"${COMPILE:?}"
read -ra link <<<"$SIMULATOR_OBJECTS $SIMULATOR_LIBS"
"${compile[@]}" -iquote "$work" libscore/policies/policy.c examples/policy/charged.c "${link[@]}" \
	-o "$work/sunward"
for floor in 0 1; do
	"$work/sunward" simulate --policy charged --set "policies.charged.floor=$floor" \
		--out "$work/$floor" >/dev/null
done
check "one file and one line make a policy that starts every pod" \
	jq --exit-status '.policies.charged | .pods_started == .pods' "$work/0/summary.json"
check "--set reaches its parameter" exits_with 1 cmp -s "$work"/{0,1}/charged/pods.csv
