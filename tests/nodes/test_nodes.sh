#!/usr/bin/env bash
# test_nodes.sh IMAGE TAG [STEP...]: follows docs/guide/cloud.md on two virtual machines with real kubelets.
# Named steps run alone, and leave the cluster up for more. The logs stay in $SUNWARD_NODES/run.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh

(($# >= 2)) || die_usage "usage: test_nodes.sh IMAGE TAG [STEP...]"
image=$1 tag=$2
shift 2
dir=$SUNWARD_NODES/run release=$SUNWARD_NODES/release
steps=(boot push mistype install hold_and_pause wake_for_a_gpu report_and_back_up uninstall upgrade)
patience_s=1200 poll_s=3
patiently=--timeout=${patience_s}s
host=10.77.0.1
registry=$host:5000
ledger=/var/lib/sunward/ledger.db
# As in values.yaml, in wall time.
speed=60 spell_s=120

cluster() { tests/nodes/cluster.sh "$1" "$dir" "${@:2}"; }
kubectl() { cluster run kubectl "$@"; }
helm() { cluster run helm --namespace sunward "$@"; }
in_serve() { kubectl -n sunward exec deploy/sunward-serve -- sunward "$@"; }

# field NAMESPACE OBJECT JSONPATH
field() { kubectl -n "$1" get "$2" --output "jsonpath=$3"; }

# holds FILTER COMMAND...: what the command prints is JSON of which that is true.
holds() {
	"${@:2}" >"$work/json" || return
	jq --exit-status "$1" "$work/json" || { head -c 4000 "$work/json" >&2 && false; }
}

# install_chart CHART REPOSITORY HELM_FLAG...: starts the scenario's clock now.
install_chart() {
	echo "$EPOCHSECONDS" >"$dir/start"
	helm install sunward "$1" --create-namespace --values tests/nodes/values.yaml --set "image.repository=$registry/$2" \
		--set "serve.extraArgs={--speed=$speed,--start-at=$(<"$dir/start"),--gap-after=10m}" "${@:3}"
}

# pod_spec NODE_SELECTOR SCRIPT [LIMITS]: prints a pod's spec as a line of YAML. Its folder /kept outlasts it.
pod_spec() {
	echo "{restartPolicy: Never, nodeSelector: {$1}, volumes: [{name: kept, hostPath: {path: /var/lib/kept, type: DirectoryOrCreate}}]," \
		"containers: [{name: work, image: '$registry/busybox:latest', imagePullPolicy: IfNotPresent, command: [sh, -c, '$2']," \
		"resources: {requests: {cpu: 100m}, limits: {${3:-}}}, volumeMounts: [{name: kept, mountPath: /kept}]}]}"
}

# create_pod NAME ANNOTATIONS SPEC
create_pod() {
	kubectl -n batch create -f - <<<"{apiVersion: v1, kind: Pod, metadata: {name: $1, annotations: {$2}}, spec: $3}"
}

await_phase() {
	check "pod $1 is $2" kubectl -n batch wait "pod/$1" --for "jsonpath={.status.phase}=$2" "$patiently"
}

await_event() {
	eventually "$2 has the event $3" holds '.items | length > 0' \
		kubectl -n "$1" get events --field-selector "involvedObject.name=$2,reason=$3" --output json
}

only_the_ledger_is_left() {
	eventually "only the ledger is left" prints persistentvolumeclaim/sunward-ledger \
		kubectl -n sunward get deployments,jobs,pods,services,persistentvolumeclaims --output name
}

gpus_are() { prints "$1" field default node/gpu '{.status.allocatable.nvidia\.com/gpu}'; }
on_main='kubernetes.io/hostname: main'

boot() {
	cluster up
	sed "s/REGISTRY/$registry/" tests/nodes/furniture.yaml | kubectl apply -f - >/dev/null
	kubectl create namespace batch >/dev/null
	kubectl label namespace batch sunward.dev/enabled=true >/dev/null
	for node in main gpu; do
		eventually "node $node is ready" kubectl wait "node/$node" --for condition=Ready --timeout=0
	done
}

push() {
	check "the image is pushed" cluster run skopeo copy --dest-tls-verify=false "oci-archive:$image" "docker://$registry/sunward:$tag"
	check "and the release's" cluster run skopeo copy --dest-tls-verify=false "oci-archive:$release/image.tar" \
		"docker://$registry/released:0.1.0-kube1.37"
}

mistype() {
	check "Helm takes a mistyped image" install_chart manifests/chart snuward
	eventually "which cannot be pulled" holds '[.. | .reason?] | index("ImagePullBackOff")' kubectl -n sunward get pods --output json
	create_pod despite '' "$(pod_spec '' true)" >/dev/null
	await_phase despite Succeeded
	check "by the default scheduler" prints default-scheduler field batch pod/despite '{.spec.schedulerName}'
	check "there is a way out" helm uninstall sunward --no-hooks
	only_the_ledger_is_left
}

install() {
	eventually "the GPUs are offered" gpus_are 2
	kubectl -n sunward create secret generic power --from-file=ca.pem="$dir/certificates/apiserver.crt" \
		--from-literal="power.yaml={version: 1, machines: [{nodes: [gpu], webhook: {url: 'https://$host:8443/gpu', caFile: ca.pem}}]}" >/dev/null
	check "the chart is installed" install_chart manifests/chart sunward --wait "$patiently" \
		--set controller.jobs.enabled=true,controller.sleep.enabled=true,controller.sleep.powerSecret=power,controller.sleep.minAwake=0
	check "the next command works at once" holds '.sites[0].name == "lab"' in_serve status --redis sunward-redis:6379 --json
	check "its pods keep off the node that may sleep, and none was restarted" \
		holds '.items | length == 4 and all(.spec.nodeName == "main" and .status.containerStatuses[0].restartCount == 0)' \
		kubectl -n sunward get pods --output json
	eventually "the scheduler has published both nodes" holds '.sites[0].nodes == 2' in_serve status --redis sunward-redis:6379 --json
	kubectl -n sunward logs --selector app.kubernetes.io/part-of=sunward --tail -1 --prefix >"$dir/start.log"
	check "a healthy start logs no error" exits_with 1 grep -E '\] [EF][0-9]{4} |still trying' "$dir/start.log"
}

# The webhook has two seconds, which an emulated machine may miss.
# shellcheck disable=SC2016 # The pod expands it.
create_suspended_job() {
	kubectl -n batch delete job train --ignore-not-found --cascade=foreground
	prints true kubectl -n batch create --output 'jsonpath={.spec.suspend}' -f - <<-END
		apiVersion: batch/v1
		kind: Job
		metadata:
		  name: train
		  annotations: {sunward.dev/duration: 3h, sunward.dev/pausable: "true"}
		spec:
		  backoffLimit: 0
		  template:
		    spec: $(pod_spec "$on_main" 'trap "exit 143" TERM; until [ $(cat /kept/steps | wc -l) -ge 30 ]; do sleep 6 & wait; echo >>/kept/steps; done')
	END
}

# in_a_clean_spell TIME: Kubernetes gives whole seconds, and cuts off the rest.
in_a_clean_spell() {
	((($(date --date "$1" +%s) + 1 - $(<"$dir/start")) / spell_s % 2 == 1))
}

hold_and_pause() {
	kubectl annotate --overwrite namespace batch sunward.dev/max-delay=12h >/dev/null
	sleep $((2 * spell_s - (EPOCHSECONDS - $(<"$dir/start")) % (2 * spell_s))) # Until the grid turns dirty.
	create_pod brief 'sunward.dev/duration: 30m' "$(pod_spec "$on_main" 'sleep 20')" >/dev/null
	eventually "a Job is suspended as it is made" create_suspended_job
	await_event batch brief Held
	await_phase brief Succeeded
	check "it was held for the clean spell" in_a_clean_spell \
		"$(field batch pod/brief '{.status.conditions[?(@.type=="PodScheduled")].lastTransitionTime}')"

	# The Job has three hours of work, and a clean spell lasts only two, so it must pause.
	eventually "the Job runs" prints 1 field batch job/train '{.status.ready}'
	check "it was held for the clean spell" in_a_clean_spell "$(field batch job/train '{.status.startTime}')"
	check "it is paused" kubectl -n batch wait job/train --for condition=Suspended "$patiently"
	check "it goes on from its checkpoint, and ends" kubectl -n batch wait job/train --for condition=Complete "$patiently"
	check "it was resumed in a clean spell" in_a_clean_spell "$(field batch job/train '{.status.startTime}')"
	kubectl annotate namespace batch sunward.dev/max-delay- >/dev/null
}

wake_for_a_gpu() {
	eventually "the empty GPU node is powered off" prints off cluster power gpu
	await_event default gpu Asleep
	check "its kubelet reported no GPUs on the way down" gpus_are 0
	# So that only the note on the node is left.
	kubectl -n sunward delete pod --selector app.kubernetes.io/name=sunward-controller "$patiently" >/dev/null
	create_pod infer '' "$(pod_spec '' 'sleep 99999' 'nvidia.com/gpu: 1')" >/dev/null
	await_phase infer Running
	check "it was powered off once, and on once" prints 'off on' eval "grep -oE '(on|off)\$' '$dir/webhook.log' | xargs"
}

report_and_back_up() {
	eventually "the ledger has the pods, and what holding saved" \
		holds '.totals.saved_carbon_g > 0 and any(.pods[]; .name == "infer" and .energy_wh > 0)' in_serve ledger --ledger $ledger --by pod --json
	in_serve report --ledger $ledger --format html >"$dir/report.html"
	check "a report comes out of the pod" grep -q batch "$dir/report.html"
	in_serve backup --ledger $ledger >"$work/ledger.db.gz"
	check "and a backup, which is restored outside" "$SUNWARD_BIN/sunward" restore --ledger "$work/copy.db" <"$work/ledger.db.gz"
	check "it has the paused Job's pods" holds '[.pods[] | select(.name | startswith("train-"))] | length >= 2' \
		"$SUNWARD_BIN/sunward" ledger --ledger "$work/copy.db" --by pod --json
	check "the dip in GPUs started no new node" prints 1 sqlite3 "$work/copy.db" "SELECT count(*) FROM node_spans WHERE name = 'gpu'"
}

uninstall() {
	check "the chart is uninstalled" helm uninstall sunward "$patiently"
	only_the_ledger_is_left
	check "the pod on the GPU runs on" prints Running field batch pod/infer '{.status.phase}'
	create_pod after '' "$(pod_spec "$on_main" true)" >/dev/null
	await_phase after Succeeded
}

upgrade() {
	kubectl cordon gpu >/dev/null
	cluster off gpu # It would only take the host's time.
	kubectl -n sunward delete persistentvolumeclaim sunward-ledger --ignore-not-found "$patiently" >/dev/null
	check "the release is installed" install_chart "$release/manifests/chart" released --wait "$patiently"
	create_pod old '' "$(pod_spec '' 'sleep 99999')" >/dev/null
	eventually "it books a pod" holds 'any(.pods[]; .name == "old" and .energy_wh > 0)' in_serve ledger --ledger $ledger --by pod --json
	cp "$work/json" "$work/before.json"

	check "it is upgraded" helm upgrade sunward manifests/chart --reset-then-reuse-values \
		--set "image.repository=$registry/sunward" --wait "$patiently"
	eventually "the release's pods have gone" holds 'all(.items[].spec.containers[0].image; contains("/sunward:"))' \
		kubectl -n sunward get pods --output json
	create_pod new '' "$(pod_spec '' true)" >/dev/null
	await_phase new Succeeded
	check "by Sunward" prints sunward field batch pod/new '{.spec.schedulerName}'
	eventually "the release's ledger goes on" holds "$(jq '.pods[] | select(.name == "old")' "$work/before.json") as \$before |
		any(.pods[]; .name == \"new\") and ([.pods[] | select(.name == \"old\")] | length == 1 and
		.[0].start_s == \$before.start_s and .[0].energy_wh > \$before.energy_wh)" in_serve ledger --ledger $ledger --by pod --json
}

keep_evidence() {
	kubectl get nodes,pods,jobs --all-namespaces --output yaml >"$dir/objects.yaml"
	kubectl get events --all-namespaces --sort-by metadata.creationTimestamp >"$dir/events.log"
	kubectl -n sunward logs --selector app.kubernetes.io/part-of=sunward --tail -1 --prefix >"$dir/sunward.log"
	echo "The nodes' consoles, the servers' logs and the cluster's objects are in $dir"
} 2>/dev/null

finish() {
	(($? == 0)) || keep_evidence || true
	[[ ${stays_up:-} ]] || cluster down
	rm -rf "$work"
}

down() { cluster down; }

for step; do
	[[ " ${steps[*]} down " == *" $step "* ]] || die_usage "the steps are: ${steps[*]} down"
	stays_up=yes
done
[[ ${stays_up:-} ]] || { cluster down && set -- "${steps[@]}"; }
trap finish EXIT
trap 'exit 130' INT TERM HUP
for step; do
	echo "== $step, after $SECONDS s"
	"$step"
done
echo "Passed in $SECONDS s."
