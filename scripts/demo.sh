#!/usr/bin/env bash
# Replays a scenario in a throwaway control plane, once for each policy, and compares the runs.
# `make demo` builds the programs and runs this. docs/reference/replay.md describes the variables:
#
#   SCENARIO=FILE  POLICIES=a,b  SPEED=N  SET="key=value ..."  OUT=DIR  HEAD_START=SECONDS
#
# With none of the first four, a replay of jobs follows, into OUT/jobs. With --check it
# stops after the offline run, before any server starts.
set -euo pipefail
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/lib.sh
source "$scripts/lib.sh"
# shellcheck source=scripts/demo-controller.sh
source "$scripts/demo-controller.sh"

bin=${SUNWARD_BIN:-${scripts%/*}/build/bin}
out=${OUT:-build/demo}
logs=$out/logs

# Two cores follow this many pods a second with room for bursts.
pods_per_s=45
shortest_replay_s=60
is_tour=false
[[ -n ${SCENARIO:-}${POLICIES:-}${SPEED:-}${SET:-} ]] || is_tour=true shortest_replay_s=35

scenario=(${SCENARIO:+"$SCENARIO"})
read -ra settings <<<"${SET:-}"
for setting in "${settings[@]}"; do
	scenario+=(--set "$setting")
done

# offline JQ_ARGUMENT...
offline() {
	jq --raw-output "$@" "$out/offline/summary.json"
}

# "all" stands for the policies that the scheduler has too, so a moment's run lists them.
refuse_offline_policies() (
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	"$bin/sunward" simulate --policy all --set duration=10m --out "$scratch" >/dev/null
	live=$(jq --raw-output '.policies | keys_unsorted | join(", ")' "$scratch/summary.json")
	IFS=, read -ra names <<<"${POLICIES:-}"
	for name in "${names[@]}"; do
		[[ ", $live, all, " == *", $name, "* ]] ||
			die_usage "the scheduler has no policy \"$name\"; choose from $live, or all. Baselines run only in sunward simulate"
	done
)

# The offline run also proves the scenario and the policies good before any server starts.
plan() {
	[[ ${SPEED:-1} =~ ^[0-9]*\.?[0-9]+$ && ${SPEED:-1} == *[1-9]* ]] ||
		die_usage "SPEED takes a number above 0, not \"$SPEED\""
	[[ ${HEAD_START:-1} =~ ^[1-9][0-9]*$ ]] || die_usage "HEAD_START takes whole seconds, not \"$HEAD_START\""
	refuse_offline_policies
	local began_s=$SECONDS
	"$bin/sunward" simulate "${scenario[@]}" ${POLICIES:+--policy "$POLICIES"} \
		--out "$out/offline" >/dev/null
	mapfile -t policies < <(offline '.policies | keys_unsorted[]')
	parameters=$(offline --compact-output .parameters)
	plan_controller

	speed=${SPEED:-$(offline ".scenario | .duration_s / fmax($shortest_replay_s; .pods / $pods_per_s)
		| fmax(floor; 1)")}
	replay_s=$(offline ".scenario.duration_s / $speed | floor")
	# Time for serve and replay to load the scenario, and for its nodes to come up.
	head_start_s=$((5 + $(offline '.scenario.nodes / 60 | floor')))
	((SECONDS - began_s < 2)) || head_start_s=$((head_start_s + 5))
	head_start_s=${HEAD_START:-$head_start_s}
}

start_redis() {
	local port
	free_port port
	redis=127.0.0.1:$port
	start_server "$run/redis" redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$run"
	await_server "$run/redis" grep -q 'Ready to accept' "$run/redis.log"
}

start_scheduler() {
	local port
	free_port port
	chart_scheduler_config "$logs/cluster/kubeconfig" --set "redis.address=$redis,policy=$policy" \
		--set-json "policies=$parameters" >"$run/scheduler.yaml"
	GOGC=${GOGC:-400} start_server "$run/scheduler" "$bin/sunward-scheduler" \
		--config="$run/scheduler.yaml" --bind-address=127.0.0.1 --secure-port="$port" \
		--cert-dir="$run/certificates" --leader-elect=false
	await_server "$run/scheduler" local_curl --cacert "$run/certificates/kube-scheduler.crt" \
		"https://127.0.0.1:$port/readyz"
}

# replay FLAG...: runs in the background, so that a signal is handled at once.
replay() {
	local start_s=$((EPOCHSECONDS + 1 + head_start_s))
	local clock=(--speed "$speed" --start-at "$start_s")
	rm -f "$run"/ledger.db{,-wal,-shm}
	start_server "$run/serve" "$bin/sunward" serve "${scenario[@]}" "${clock[@]}" \
		--redis "$redis" --ledger "$run/ledger.db"

	"$bin/sunward" replay "${scenario[@]}" "${clock[@]}" --server "$KUBE_SERVER" \
		--token-file "$KUBE_TOKEN_FILE" --ca-file "$KUBE_CA_FILE" --policy "$policy" \
		--out "$out" "$@" >"$run/replay.log" &
	local pid=$! name
	remember_process "$run/replay" "$pid"
	# Without either of these the replay would go on, and measure something else.
	while is_running "$run/replay" && ((EPOCHSECONDS < start_s + replay_s - 1)); do
		for name in scheduler serve; do
			is_running "$run/$name" || die_with_log "$run/$name" exited
		done
		sleep 0.5
	done
	wait "$pid"
}

# stop_run DIR
stop_run() {
	stop_server "$1/replay" KILL
	stop_controller "$1"
	stop_server "$1/scheduler" KILL
	stop_server "$1/serve"
	stop_server "$1/redis" KILL
}

stop_everything() {
	local dir
	for dir in "$logs"/*/; do
		stop_run "${dir%/}"
	done
	"$scripts/cluster.sh" down "$logs/cluster"
}

on_exit() {
	trap '' INT TERM HUP PIPE
	stop_everything 2>/dev/null
	rm -f "$logs"/demo.{pid,birth}
}

# Each policy has its own Redis, ledger and scheduler, so that none learns from the one before.
run_policy() {
	policy=$1 run=$logs/$1
	shift
	printf '\n== %s\n' "$policy"
	mkdir -p "$run"
	start_redis
	start_scheduler
	start_controller
	replay "$@"
	check_controller
	stop_run "$run"
	sed '/^$/,$d' "$run/replay.log"
}

print_jobs() {
	printf '\n== The live jobs under %s\n' "$policy"
	awk -v "duration_s=$(offline .scenario.duration_s)" -f "$scripts/jobs-timeline.awk" \
		"$out/$policy"/{sites,pods}.csv
}

print_comparison() {
	printf '\n== Live\n'
	sed '1,/^$/d; /^Wrote the results/d' "$run/replay.log"
	printf '== Live beside offline\n'
	jq --raw-output --slurpfile offline "$out/offline/summary.json" \
		--from-file "$scripts/live-beside-offline.jq" "$out/summary.json"
	((job_count == 0)) || print_jobs
	printf '\nThe results are in %s. Open report.html there.\n' "$out"
}

main() {
	! is_running "$logs/demo" || die "another demo is running in $out"
	unset "${!KUBERNETES_@}" # Inside a pod, these would lead the scheduler to the real cluster.
	plan
	[[ ${1:-} != --check ]] || return 0
	mkdir -p "$logs/cluster"
	logs=$(cd "$logs" && pwd)
	remember_process "$logs/demo" $$
	stop_everything # What a demo that was killed outright has left.
	trap on_exit EXIT
	trap 'exit 130' INT TERM HUP

	echo "Starting a control plane and KWOK on loopback."
	start_cluster
	# shellcheck source=/dev/null
	source "$logs/cluster/env"
	echo "To look inside, use KUBECONFIG=$logs/cluster/kubeconfig."

	local name add=
	for name in "${policies[@]}"; do
		run_policy "$name" ${add:+"$add"}
		add=--add
	done
	print_comparison
	"$is_tour" || return 0

	printf '\nNext, GPU jobs that wait, pause and scale.\n'
	stop_everything
	rm -f "$logs"/demo.{pid,birth}
	SCENARIO=${scripts%/*}/examples/jobs/scenario.yaml POLICIES=marginal OUT=$out/jobs exec "$0"
}

main "$@"
