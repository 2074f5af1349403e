#!/usr/bin/env bash
# pin.sh CHECKOUT [PART...]: has the release, checked out and built there by `make`, write what the
# tests here compare with. The parts are sources, stored and interface. The second needs faketime
# and python3. The result is committed, and is never written again to make a test pass.
set -euo pipefail
release=$(realpath "${1:?usage: $0 CHECKOUT [PART...]}")
SUNWARD_BIN=$release/build/bin
# shellcheck source=tests/release/interface.sh
source tests/release/interface.sh

start_s=1748822400
library=(-L"$release/build/lib" "-Wl,-rpath,$release/build/lib" -lscore)

pin_sources() {
	local folder
	for folder in include examples; do
		git -C "$release" archive --format=tar.gz HEAD "$folder" >"$pinned/$folder.tar.gz"
	done
	cp "$release/manifests/chart/values.yaml" "$pinned"
	exports "$release/build/lib/libscore.so" >"$pinned/exports.txt"
}

# As commands for redis-cli, which any version of Redis takes.
dump_redis() {
	local key
	for key in $(redis_cli --scan | sort); do
		case $(redis_cli type "$key") in
		string) redis_cli get "$key" | jq -Rr "\"SET $key \(tojson)\"" ;;
		hash) redis_cli hgetall "$key" | jq -Rr "\"HSET $key \(tojson) \" + (input | tojson)" ;;
		zset) redis_cli zrange "$key" 0 -1 withscores | jq -Rr "tojson as \$m | \"ZADD $key \(input) \(\$m)\"" ;;
		esac
	done
}

feed_is_published() {
	redis_cli hvals sunward:v1:feeds | grep '"received_wall_s":1'
}

pin_feed_cache() {
	mkdir -p "$work/prometheus/api/v1"
	echo "{\"status\": \"success\", \"data\": {\"resultType\": \"vector\",
		\"result\": [{\"value\": [$((start_s + 43200)), \"312.5\"]}]}}" >"$work/prometheus/api/v1/query"
	echo "{\"status\": \"success\", \"data\": {\"resultType\": \"matrix\", \"result\": [{\"values\":
		[[$((start_s + 43080)), \"298\"], [$((start_s + 43140)), \"305\"]]}]}}" >"$work/prometheus/api/v1/query_range"
	start_server "$work/prometheus" python3 -u -m http.server --bind 127.0.0.1 -d "$work/prometheus" 11873
	await_server "$work/prometheus" grep -q Serving "$work/prometheus.log"
	start_redis
	rm -rf "$pinned/feeds"
	start_server "$work/serve" "${at_noon[@]}" "$bin/sunward" serve "$inputs/live.yaml" --redis "$redis" \
		--feed-cache "$pinned/feeds"
	await_server "$work/serve" compgen -G "$pinned/feeds/*[^w]"
	await_server "$work/serve" feed_is_published
	stop_server "$work/serve"
	dump_redis | grep '^HSET sunward:v1:feeds ' >"$work/feeds.txt"
}

booked_until_noon() {
	redis_cli get sunward:v1:serve | grep "\"booked_until_s\":$((start_s + 12 * 3600)),"
}

pin_ledger_and_redis() {
	compile tests/release/programs/publish.c "${library[@]}"
	start_redis
	start_server "$work/publish" "${at_noon[@]}" "$work/publish" "$redis"
	await_server "$work/publish" grep -q ready "$work/publish.log"
	start_server "$work/serve" "${at_noon[@]}" "$bin/sunward" serve "$inputs/scenario.yaml" \
		--redis "$redis" --start-at "$start_s" --ledger "$work/ledger.db"
	await_server "$work/serve" booked_until_noon
	stop_server "$work/serve"
	stop_server "$work/publish" KILL
	dump_redis | cat - "$work/feeds.txt" >"$pinned/redis.txt"
	cp "$work/ledger.db" "$pinned"
}

pin_stored() {
	# A fixed time that is past on every machine, since nothing from the future is read back.
	clock_offset_s=$((start_s + 12 * 3600 + 300 - EPOCHSECONDS))
	at_noon=(env "LD_PRELOAD=$(faketime now printenv LD_PRELOAD)" "FAKETIME=$clock_offset_s"
		FAKETIME_DONT_FAKE_MONOTONIC=1)
	pin_feed_cache
	pin_ledger_and_redis
	"$bin/sunward" fit "$inputs/measured.csv" --name fitted --cpu 8 --memory 32Gi \
		--out "$pinned/fitted.yaml" >/dev/null
	ledger_answers "$work/ledger.db" | jq --slurp --compact-output add >"$pinned/ledger.json"
	continue_ledger | jq --compact-output . >"$pinned/continued.json"
	restore_redis
	"$bin/sunward" status --redis "$redis" --json | jq --compact-output . >"$pinned/status.json"
	compile tests/release/programs/read.c "${library[@]}"
	"$work/read" "$redis" | LC_ALL=C sort >"$pinned/read.txt"
}

pin_interface() {
	local name tree=$release
	for name in "${lists[@]}"; do
		list "$name" >"$pinned/$name.txt"
	done
}

mkdir -p "$pinned"
(($# > 1)) || set -- "$1" sources stored interface
for part in "${@:2}"; do
	"pin_$part"
done
