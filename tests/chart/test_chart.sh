#!/usr/bin/env bash
# test_chart.sh KUBE_VERSION: what the chart renders and refuses, without a cluster.
set -euo pipefail
# shellcheck source=tests/chart/lib.sh
source tests/chart/lib.sh
shortest=zone=GB,feed=uk-carbon-intensity

# refuses VALUES CAUSE
refuses() {
	exits_with 1 renders --set "$1" && grep -F -- "$2" "$work/stderr"
}

# Has `sunward inspect`, which fetches nothing, read the scenario that serve would get.
scenario_is_read() {
	renders --show-only templates/scenario.yaml "$@"
	sed -n '/^  scenario.yaml: |/,/^---/s/^    //p' "$work/rendered" >"$work/scenario.yaml"
	"$SUNWARD_BIN/sunward" inspect "$work/scenario.yaml" >"$work/rendered"
}

scripts/render-manifests.sh "$kube_version" "$work"
for file in sunward.yaml uninstall/job.yaml; do
	check "manifests/$file is what \`make manifests\` writes" cmp "$work/$file" "manifests/$file"
done
check "the chart passes Helm's lint" "$SUNWARD_TOOLS/helm" lint --strict manifests/chart --set "$shortest"
version=$("$SUNWARD_BIN/sunward" --version)
check "its appVersion is the programs'" grep -x "appVersion: ${version##* }" manifests/chart/Chart.yaml

while read -r values host; do
	scenario_is_read --set "$values"
	check "$values is a scenario with that feed" has "$host"
done <<END
$shortest                                         carbonintensity.org.uk
zone=GB                                           carbonintensity.org.uk
zone=DE                                           energy-charts.info
zone=FR,feed=energy-charts,pue=1.25               energy-charts.info
zone=13,feed=uk-carbon-intensity                  carbonintensity.org.uk
zone=DE,feed=electricitymaps,feedKey=k            electricitymaps.com
zone=CAISO_NORTH,feed=watttime,feedUser=me,feedSecret=mine  watttime.org
END
scenario_is_read --set zone=DE,feed=electricitymaps,feedKey=k,feedOptions.url=https://maps.invalid,feedOptions.apiVersion=4
check "feedOptions reach the feed" has maps.invalid
scenario_is_read --set-file scenario=examples/hybrid.yaml --set feedSecret=feeds,defaultSite=cloud
check "the hybrid example arrives whole" has carbon/office/carbon carbon/cloud/carbon

while read -r values cause; do
	check "$values is refused" refuses "$values" "$cause"
done <<END
feedKey=k                                         a key needs a feed
pue=0.9                                           pue
pue=1.2,scenario.name=x                           not both
zone=DE,feed=electricitymap                       feed
zone=DE,feed=electricitymaps                      needs a key
zone=DE,feed=watttime,feedKey=k                   needs feedUser
$shortest,scenario.name=x                         not both
$shortest,feedKey=k,feedSecret=s                  not both
$shortest,scheduler.replica=3                     replica
$shortest,scheduler.maxHeldPriority=high          maxHeldPriority
$shortest,scheduler.readOwners={secrets}          readOwners
$shortest,scheduler.replicas=0                    replicas
$shortest,redis.address=redis://:word@host:6379   address
$shortest,redis.tls.enabled=true                  set redis.address
$shortest,redis.address=a:1\\,b:2                 set redis.sentinelMaster
$shortest,redis.address=a:1,redis.username=me     needs redis.passwordSecret
$shortest,redis.address=a:1,redis.tls.clientSecret=s  redis.tls.enabled is false
$shortest,controller.sleep.enabled=true           needs powerSecret
$shortest,shadow=true,controller.migration.enabled=true  shadow mode changes nothing
$shortest,shadow=true,controller.jobs.enabled=true  jobs
$shortest,controller.kueue.enabled=true,controller.dryRun=true  a dry run never gives
$shortest,controller.kueue.step=1s                step
$shortest,report.labels={a=b}                     labels
$shortest,report.metricsBy={team}                 not in report.labels
$shortest,controller.multiKueue.patience=0s       patience
$shortest,controller.multiKueue.enabled=true,controller.dryRun=true  a dry run never gives
$shortest,placement=default                       placement
$shortest,placement=cluster,shadow=true           set only one of them
$shortest,placement=cluster,controller.migration.enabled=true  need Sunward's scheduler
END
check "the scheduler is refused on Kubernetes 1.34" exits_with 1 renders --set "$shortest" --kube-version 1.34.3
check "and the way round is named" grep -F placement=cluster "$work/stderr"
for kube in 1.30.0-eks-1 1.34.3 "$kube_version"; do
	renders --set "$shortest,placement=cluster" --kube-version "$kube"
	check "placement=cluster keeps the books on $kube" has --books-only 'name: sunward-controller' "-kube${kube_version%.*}"
	check "and neither opts pods in nor may bind them" lacks 'MutatingAdmissionPolicy|pods/binding|pods/status|persistentvolumes'
done
renders --set "$shortest,controller.kueue.enabled=true,monitoring.prometheusRule=true"
check "Kueue gets its check, a controller and an alert" has 'kind: AdmissionCheck' --kueue --jobs SunwardKueueUnanswered
check "but no dispatcher" lacks --multikueue
renders --set "$shortest,controller.multiKueue.enabled=true,monitoring.prometheusRule=true" --no-hooks
check "MultiKueue gets its dispatcher too" has --multikueue-patience=1m multikueueclusters --kueue SunwardKueueUnanswered
renders --set "$shortest,controller.jobs.enabled=true,monitoring.prometheusRule=true" --no-hooks
check "without Kueue there is none of that" lacks 'AdmissionCheck|workloads/status|--kueue|SunwardKueue'
renders --set "$shortest,report.labels={team,example.com/app},report.metricsBy={namespace,team}"
check "labels reach the scheduler and serve" has --record-labels=team,example.com/app --metrics-by=namespace,team
renders --set "$shortest,report.labels={namespace,team}"
check "the namespace, which is always recorded, is not asked for" has --record-labels=team
renders --set "$shortest,report.labels={namespace}"
check "nor alone" lacks record-labels
renders --set "$shortest,report=null"
check "no label is recorded unasked" lacks 'record-labels|metrics-by'
renders --set "$shortest,placement=null"
check "values from before there was placement schedule" has pods/binding
renders --set "$shortest,controller.jobs.enabled=true,scheduler.maxHeldPriority=null"
check "values from before there was maxHeldPriority leave it to the programs" lacks 'max-held-priority|maxHeldPriority'

renders --set "$shortest"
check "the image is the one for this Kubernetes" has "sunward:${version##* }-kube${kube_version%.*}"
check "there is no controller unless it has work" lacks 'name: sunward-controller'
renders --set "$shortest,scheduler.readOwners={pytorchjobs.kubeflow.org}" --set-json scheduler.maxHeldPriority=2000000
check "the terms of holding arrive" has 'maxHeldPriority: 2000000' 'apiGroups: ["kubeflow.org"]' 'resources: ["pytorchjobs"]'
renders --set "$shortest" --api-versions security.openshift.io/v1
check "OpenShift chooses the user and groups" lacks 'runAsUser|runAsGroup|fsGroup'

renders --set "$shortest,controller.sleep.enabled=true,controller.sleep.powerSecret=s,controller.sleep.minAwake=0"
check "all nodes that opt in may sleep" has --min-awake=0
pods=$(grep -c '^      containers:' "$work/rendered")
for text in 'kubernetes.io/arch: amd64' 'key: sunward.dev/sleep'; do
	check "each pod has $text" prints "$pods" grep -c "$text" "$work/rendered"
done
check "each pod that is probed has time to start" prints "$(grep -c livenessProbe "$work/rendered")" grep -c startupProbe "$work/rendered"
renders --set "$shortest,image.architecture=arm64" --set-json 'pods.affinity={"nodeAffinity":
	{"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 7, "preference": {}}]}}'
check "another architecture and an affinity of one's own arrive" has 'arch: arm64' 'weight: 7' 'key: sunward.dev/sleep'

renders --set "$shortest" --kube-version 1.35.4
check "1.35 has no admission policy by default" lacks 'kind: MutatingAdmissionPolicy'
renders --set "$shortest" --kube-version 1.35.4 \
	--api-versions admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy
check "where it has, the beta is used" has 'apiVersion: admissionregistration.k8s.io/v1beta1'

renders --set "$shortest,controller.migration.enabled=true,spread=false"
check "spread=false reaches the scheduler and the controller" has 'spread: false' --spread=false
renders --set "$shortest,controller.migration.enabled=true,spread=null"
check "values from before there was spread do not pack" lacks 'spread(: |=)false'

for values in image.repository=r/sunward placement=cluster controller.kueue.enabled=true shadow=true \
	feed=electricitymaps,feedKey=k,controller.sleep.enabled=true,controller.sleep.powerSecret=s; do
	renders --set "$values"
	mv "$work/rendered" "$work/first"
	renders --set "$values"
	check "$values renders the same twice" cmp "$work/first" "$work/rendered"
done
check "and Redis still has a password" has --requirepass 'type: kubernetes.io/service-account-token'
renders --set pue=1.25 --show-only templates/scenario.yaml
check "only an image asks the nodes for the region" has 'region: auto' 'feed: auto' 'pue: 1.25'
renders --set 'serve.extraArgs={--gap-after=1m,--set,step=5m}' --show-only templates/scenario-check.yaml
check "an upgrade reads the scenario first" has 'helm.sh/hook: pre-upgrade' inspect '"step=5m"'
check "without serve's other flags" lacks gap-after
renders --set image.architecture=any
check "an image for any architecture runs anywhere" lacks kubernetes.io/arch

writes='verbs:.*(create|update|patch|delete)'
renders --set "$shortest,shadow=true"
check "shadow mode can only read" lacks "$writes|MutatingAdmissionPolicy"
renders --set "$shortest,controller.dryRun=true,controller.migration.enabled=true" \
	--set controller.sleep.enabled=true,controller.sleep.powerSecret=s --no-hooks
check "a dry run may not evict or fence" lacks 'pods/eviction|sunward-fence|resources: \[nodes\]'

renders --set "$shortest,controller.jobs.enabled=true" --no-hooks
check "jobs get a webhook that fails open" has --jobs 'failurePolicy: Ignore' 'port: webhook' 'values: [kube-system'
grep -A1 -E 'resources: .*(secrets|webhook)' "$work/rendered" >"$work/rights"
check "and rights to no Secret or webhook but their own" prints 2 grep -c 'resourceNames: .sunward-job-webhook.$' "$work/rights"
check "which are two" prints 2 grep -c resources: "$work/rights"
renders --set "$shortest,controller.jobs.enabled=true,controller.dryRun=true" --no-hooks
check "a dry run of jobs has no webhook" lacks 'job-webhook'

renders --set "$shortest,networkPolicy.metricsFrom=null" --show-only templates/network-policies.yaml
check "no readers of metrics does not mean all" lacks 'port: http'

renders --set "$shortest,monitoring.serviceMonitor=true,monitoring.prometheusRule=true,monitoring.dashboard=true"
check "the alerts and the dashboard are embedded" has 'kind: ServiceMonitor' ' alert: ' '"panels"'
check "without job control, no job can be overdue" lacks 'JobOverdue|overdue_jobs'
renders --set "$shortest,monitoring.prometheusRule=true,controller.jobs.enabled=true"
check "with it, that is an alert" has SunwardJobOverdue
