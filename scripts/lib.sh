# shellcheck shell=bash
# Starting, awaiting and stopping servers on loopback. Sourced by the other scripts.
# A server is known by a path without suffix, such as DIR/etcd, which has a .pid and a .log.

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

die_usage() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# free_port VARIABLE: picks a port that no socket uses and that this script has not picked before.
# It lies below the range from which the kernel gives ports to outgoing connections.
picked_ports=' '
free_port() {
	local candidate
	while :; do
		candidate=$((12000 + RANDOM % 20000))
		[[ $picked_ports == *" $candidate "* ]] && continue
		grep -qs "$(printf ':%04X ' "$candidate")" /proc/net/tcp /proc/net/tcp6 || break
	done
	picked_ports+="$candidate "
	printf -v "$1" %s "$candidate"
}

# Prints when a living process started, which tells it from a later one with the same id.
process_birth() {
	local stat fields
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
	read -ra fields <<<"${stat##*) }"
	# It shows as a zombie once its first thread ends, while the others may still hold its ports.
	[[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]] && echo "${fields[19]}"
}

# remember_process SERVER PID
remember_process() {
	echo "$2" >"$1.pid"
	process_birth "$2" >"$1.birth" || true
}

# start_server SERVER COMMAND...
start_server() {
	local server=$1
	shift
	: >"$server.log" # Now, or a caller could take an earlier server's log for this one's.
	"$@" </dev/null >"$server.log" 2>&1 &
	remember_process "$server" $!
	disown $! 2>/dev/null || true
}

is_running() {
	local birth
	[[ -s $1.pid && -s $1.birth ]] && birth=$(process_birth "$(<"$1.pid")") &&
		[[ $birth == "$(<"$1.birth")" ]]
}

# stop_server SERVER [SIGNAL]: returns once it is gone, and kills it after ten seconds.
stop_server() {
	local server=$1 deadline=$((SECONDS + 10))
	if is_running "$server"; then
		kill -s "${2:-TERM}" "$(<"$server.pid")" 2>/dev/null || true
	fi
	while is_running "$server"; do
		((SECONDS < deadline)) || kill -s KILL "$(<"$server.pid")" 2>/dev/null || true
		sleep 0.05
	done
	rm -f "$server.pid" "$server.birth"
}

# die_with_log SERVER PROBLEM
die_with_log() {
	tail -n 20 "$1.log" >&2
	die "${1##*/} $2; the end of $1.log is above"
}

# await_server SERVER CHECK...: returns once the check succeeds, and exits if it never will.
await_server() {
	local server=$1 patience_s=180
	local deadline=$((SECONDS + patience_s))
	shift
	until "$@" >/dev/null 2>&1; do
		is_running "$server" || die_with_log "$server" "exited"
		((SECONDS < deadline)) || die_with_log "$server" "was not ready after $patience_s s"
		sleep 0.2
	done
}

# curl without the user's .curlrc or proxy.
local_curl() {
	curl --disable --noproxy '*' --silent --fail --max-time 10 "$@"
}

# render_chart HELM_FLAG...: prints the chart's objects, and contacts no cluster.
render_chart() {
	local root
	root=$(dirname "${BASH_SOURCE[0]}")/..
	"${SUNWARD_TOOLS:-$root/build/tools}/helm" template sunward "$root/manifests/chart" \
		--namespace sunward "$@"
}

# chart_scheduler_config KUBECONFIG HELM_FLAG...: prints the chart's, for a scheduler outside a pod.
chart_scheduler_config() {
	render_chart --show-only templates/scheduler-config.yaml --set scenario.name=unused "${@:2}" |
		KUBECONFIG_FILE=$1 awk 'sub(/^    /, "") && in_config
			/^  config.yaml: / { in_config = 1 }
			/^clientConnection:/ { print "  kubeconfig: \"" ENVIRON["KUBECONFIG_FILE"] "\"" }'
}
