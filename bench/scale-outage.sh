#!/usr/bin/env bash
# How the CPU time of `sunward serve` grows with ten times the outage that it catches up on. Redis
# holds the stays that a scheduler kept meanwhile. Each figure is the least of RUNS runs.
set -euo pipefail
sunward=${SUNWARD_BIN:-build/bin}/sunward
work=$(mktemp -d)
redis_pid=
trap '[[ -z $redis_pid ]] || kill "$redis_pid"; rm -rf "$work"' EXIT
sites=10
pods_per_hour=400

# A server that finds its port taken exits, and the next gets another.
start_redis() {
	for _ in {1..20}; do
		port=$((20000 + RANDOM % 10000))
		redis-server --bind 127.0.0.1 --port "$port" --unixsocket "$work/redis" --save '' \
			--dir "$work" >"$work/redis.log" &
		redis_pid=$!
		while kill -0 "$redis_pid" 2>/dev/null; do
			! grep -qi 'ready to accept' "$work/redis.log" || return 0
			sleep 0.05
		done
		redis_pid=
	done
	cat "$work/redis.log" >&2
	return 1
}

# scenario HOURS
scenario() {
	cat <<-END
		start: 2024-05-06T00:00:00Z
		duration: $1h
		step: 1m
		series: {sun: {generate: solar}, carbon: {generate: carbon}}
		nodeTypes: {server: {cpu: 64, memory: 256Gi, watts: [90, 185, 240, 290, 340]}}
		siteDefaults:
		  nodes: {server: 6}
		  solar: {peakW: 2000, series: sun}
		  battery: {capacityWh: 4000}
		  grid: {carbon: carbon}
		sites:
	END
	for ((site = 0; site < sites; site++)); do
		echo "  - {name: s$site, latitude: $((40 + site)), longitude: $((site * 30 - 150))}"
	done
}

# publish HOURS START_WALL_S: pods of 5 to 35 minutes, and a heartbeat from the outage's end.
publish() {
	awk -v hours="$1" -v start="$2" -v rate="$pods_per_hour" -v sites="$sites" 'BEGIN {
		print "FLUSHALL"
		for (i = 1; i <= hours * rate; i++) {
			from = start + (i - 1) * 3600 / rate
			printf "ZADD sunward:v1:stays %d \047{\"uid\":\"u%d\",\"namespace\":\"n%d\",", i, i, i % 7
			printf "\"name\":\"p%d\",\"node\":\"s%d-%d\",\"cpu\":2,", i, i % sites, i % 6 + 1
			printf "\"memory_gib\":4,\"utilization\":0.7,\"start_wall_s\":%d,", from
			printf "\"end_wall_s\":%d}\047\n", from + 300 + i * 37 % 1800
		}
		end = start + hours * 3600
		printf "SET sunward:v1:scheduler \047{\"wall_s\":%d,\"epoch\":1,\"sequence\":%d,", end, i - 1
		printf "\"nodes_revision\":1,\"watermark_wall_s\":%d}\047\n", end
	}' | redis-cli -s "$work/redis" --pipe >/dev/null
}

# measure HOURS: prints CPU seconds.
measure() {
	scenario "$1" >"$work/outage.yaml"
	local start=$(($(date +%s) - $1 * 3600 - 60))
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		publish "$1" "$start"
		rm -f "$work/ledger.db"
		env time --format '%U %S' --output "$work/used" "$sunward" serve "$work/outage.yaml" \
			--redis "127.0.0.1:$port" --start-at "$start" --ledger "$work/ledger.db" >"$work/log" 2>&1
		if ! tr -d , <"$work/log" | grep -q "Pods: $(($1 * pods_per_hour))\. Gaps: 0\."; then
			echo "serve did not book every pod:" >&2
			cat "$work/log" >&2
			exit 1
		fi
		awk '{print $1 + $2}' "$work/used"
	done | sort -n | sed -n 1p
}

start_redis
echo "serve, catching up on $sites sites in steps of a minute"
short=$(measure 12)
long=$(measure 120)
awk -v short="$short" -v long="$long" 'BEGIN {
	printf "  %-26s %7.2f s %5.1fx\n", "12 h, 4,800 pods", short, 1
	printf "  %-26s %7.2f s %5.1fx\n", "ten times the outage", long, long / short
}'
