#!/usr/bin/env bash
# test_interface.sh KUBE_VERSION: the release's flags, outputs, metrics and chart values are all
# still there. More may have been added.
set -euo pipefail
# shellcheck source=tests/release/interface.sh
source tests/release/interface.sh

# has_all RELEASE_LIST TODAY_LIST
has_all() {
	[[ -s $1 ]] && ! LC_ALL=C comm -23 "$1" "$2" | sed 's/^/gone: /' | grep . >&2
}

for name in "${lists[@]}"; do
	list "$name" >"$work/$name.txt"
	check "the release's ${name/_/ } are there" has_all "$pinned/$name.txt" "$work/$name.txt"
done
check "a lost one would be noticed" exits_with 1 has_all "$pinned/flags.txt" <(sed 1d "$pinned/flags.txt")

chart=(render_chart --kube-version "$1" --values "$pinned/values.yaml")
unpack examples
check "the chart takes each of the release's values" "${chart[@]}" --set zone=GB,feed=uk-carbon-intensity
check "and the release's example as its scenario" "${chart[@]}" --set-file "scenario=$work/examples/hybrid.yaml"
check "a value that it does not know would be noticed" exits_with 1 \
	"${chart[@]}" --set zone=GB,feed=uk-carbon-intensity,serve.ledger.gone=1
