# shellcheck shell=bash
# Each function lists one part of what users' scripts and dashboards rely on, a name to a line.
# shellcheck source=tests/release/lib.sh
source tests/release/lib.sh

# flags_of PROGRAM: of it and of each of its commands, and whether they take a value.
flags_of() {
	local command
	for command in '' $("$bin/$1" --help | sed -nE '/Commands:$/,/^$/s/^  ([a-z-]+) .*/\1/p' | grep -vx help); do
		"$bin/$1" ${command:+"$command"} --help |
			sed -nE "s/^ +(-., )?(--[a-z-]+)( [^ ])?.*/$1 ${command:+$command }\2\3/p"
	done | sed -E 's/ [^ ]$/ VALUE/'
}

list_flags() {
	flags_of sunward
}

list_controller_flags() {
	flags_of sunward-controller
}

# The files that commands write, each column with its place, and the keys of each JSON file.
list_outputs() {
	local out=$work/outputs example file
	unpack examples
	for example in two-offices/scenario gravity/scenario routing; do
		"$bin/sunward" simulate "$work/examples/$example.yaml" --set duration=1d --policy marginal,default \
			--out "$out/${example%/*}"
	done >/dev/null
	"$bin/sunward" sweep --set duration=1d --vary seed=1,2 --out "$out/sweep" >/dev/null
	cp "$pinned/ledger.db" "$work/listed.db"
	"$bin/sunward" report --ledger "$work/listed.db" --out "$out/report" --export "$out/export" >/dev/null
	find "$out" -type f -printf '%P\n' | while read -r file; do
		case $file in
		*.csv) head -n 1 "$out/$file" | tr , '\n' | awk -v file="$file" '{ print file, NR, $0 }' ;;
		*.json) jq --raw-output --arg file "$file" \
			'paths(scalars | true) | "\($file) \(map(strings) | join("."))"' "$out/$file" ;;
		*) echo "$file" ;;
		esac
	done | sed -E 's,^(two-offices|gravity|routing)/,simulate/,; \,^simulate/default/,d; /policies\.default/d'
}

has_replayed() {
	local_curl "http://127.0.0.1:$1/metrics" >"$work/metrics" &&
		grep '^sunward_replay_saved' "$work/metrics" && grep '^sunward_site_power' "$work/metrics"
}

# Those of serve, from a scrape: each one's type, and the names of its labels.
list_metrics() {
	local port
	restore_redis
	free_port port
	cp "$pinned/ledger.db" "$work/scraped.db"
	start_server "$work/serve" "$bin/sunward" serve "$inputs/scenario.yaml" --redis "$redis" \
		--gap-after 1h --ledger "$work/scraped.db" --listen "127.0.0.1:$port"
	await_server "$work/serve" has_replayed "$port"
	stop_server "$work/serve"
	sed -nE 's/^# TYPE //p; t
		/^sunward/ { s/="[^"]*"//g; s/ .*//; p }' "$work/metrics"
}

# The Go programs show their metrics and read their arguments only in a cluster, so these are taken
# from the source in $tree.
list_go_names() {
	local sources=(--recursive --no-filename --only-matching --perl-regexp --include='*.go' --exclude='*_test.go')
	grep "${sources[@]}" 'Name: +"\Ksunward_\w+' "$tree/controller"
	grep "${sources[@]}" '(counters|describe)\("\K\w+' "$tree/plugin/metrics" |
		sed "s/^/$(grep "${sources[@]}" 'prefix = "\K\w+' "$tree/plugin/metrics")/"
	grep "${sources[@]}" 'json:"\K\w+' "$tree/plugin" | sed 's/^/plugin argument /'
}

tree=.
# shellcheck disable=SC2034
lists=(flags controller_flags outputs metrics go_names)

# list NAME
list() {
	"list_$1" >"$work/unsorted"
	LC_ALL=C sort -u "$work/unsorted"
}
