# shellcheck shell=bash
# What the bench/scale*.sh share. They run from the repository's root, on the programs in
# $SUNWARD_BIN. Each figure is the least of $RUNS runs.
# shellcheck source=scripts/lib.sh
source scripts/lib.sh
shopt -s inherit_errexit

sunward=${SUNWARD_BIN:-build/bin}/sunward
work=$(mktemp -d)
growth_max=15
grew_too_much=0

finish() {
	local status=$? server
	for server in "$work"/*.pid; do
		stop_server "${server%.pid}" KILL
	done
	rm -rf "$work"
	exit $((status ? status : grew_too_much))
}
trap finish EXIT

# timed ARGUMENT...: runs sunward, and prints its CPU seconds and peak KiB. What it said is in
# $work/sunward.log.
timed() {
	env time --format '%U %S %M' --output "$work/used" "$sunward" "$@" >"$work/sunward.log" 2>&1 ||
		die_with_log "$work/sunward" failed
	awk '{print $1 + $2, $3}' "$work/used"
}

# least COMMAND...: the fastest run of a command that prints as `timed` does.
least() {
	local run
	for ((run = 0; run < ${RUNS:-3}; run++)); do "$@"; done | sort -n | sed -n 1p
}

# growth TITLE SMALL LARGE, both as `timed` prints them. The script fails at its end if the CPU
# time grew too much.
growth() {
	awk -v title="$1" -v used="$2 $3" -v most="$growth_max" 'BEGIN {
		split(used, u)
		ratio = u[3] / (u[1] > 0.01 ? u[1] : 0.01)
		printf "  %-34s %7.2f s %7.2f s %5.1fx %8.1f MiB %5.1fx%s\n", title, u[1], u[3], ratio,
			u[4] / 1024, u[4] / u[2], (ratio > most ? "  above " most "x" : "")
		exit ratio > most
	}' || grew_too_much=1
}
