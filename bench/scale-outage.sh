#!/usr/bin/env bash
# How the CPU time of `sunward serve` grows with ten times the outage that it catches up on. Redis
# holds the stays that a scheduler kept meanwhile.
set -euo pipefail
# shellcheck source=bench/lib.sh
source bench/lib.sh
sites=10
pods_per_hour=400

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
	}' | redis-cli -h 127.0.0.1 -p "$port" --pipe >/dev/null
}

# catch_up HOURS
catch_up() {
	local start=$(($(date +%s) - $1 * 3600 - 60))
	scenario "$1" >"$work/outage.yaml"
	publish "$1" "$start"
	rm -f "$work/ledger.db"
	timed serve "$work/outage.yaml" --redis "127.0.0.1:$port" --start-at "$start" --ledger "$work/ledger.db"
	[[ $(tr -d , <"$work/sunward.log") == *"Pods: $(($1 * pods_per_hour)). Gaps: 0."* ]] ||
		die_with_log "$work/sunward" "did not book every pod"
}

port=
free_port port
start_server "$work/redis" redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$work"
await_server "$work/redis" grep -q 'Ready to accept' "$work/redis.log"

echo "serve, catching up on $sites sites in steps of a minute, with $pods_per_hour pods an hour"
short=$(least catch_up 12)
long=$(least catch_up 120)
growth "an outage of 12 h, and of 120 h" "$short" "$long"
