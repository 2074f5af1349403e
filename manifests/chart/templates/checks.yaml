{{- /* Values that the schema accepts one by one, but that make no sense together. */}}
{{- $v := .Values }}
{{- if $v.scenario }}
  {{- if or $v.zone $v.feed $v.feedUser $v.feedOptions $v.pue }}
    {{- fail "give either scenario, or zone, pue and feed, but not both" }}
  {{- end }}
{{- else if and (not $v.feed) (or $v.feedKey $v.feedSecret) }}
  {{- fail "a key needs a feed that takes it: set feed to electricitymaps or watttime" }}
{{- else if and (include "sunward.feedNeedsKey" .) (not (or $v.feedKey $v.feedSecret)) }}
  {{- fail (printf "%s needs a key: set feedKey, or feedSecret to a Secret with the entry FEED_KEY" $v.feed) }}
{{- else if ne (eq $v.feed "watttime") (not (empty $v.feedUser)) }}
  {{- fail "watttime needs feedUser, and no other feed takes it" }}
{{- end }}
{{- if and $v.feedKey $v.feedSecret }}
  {{- fail "give either feedKey or feedSecret, but not both" }}
{{- end }}

{{- with $v.redis }}
  {{- if and (not .address) (or .sentinelMaster .username .tls.enabled) }}
    {{- fail "redis.sentinelMaster, redis.username and redis.tls are for your own Redis: set redis.address" }}
  {{- else if and (contains "," .address) (not .sentinelMaster) }}
    {{- fail "several addresses in redis.address are sentinels: set redis.sentinelMaster" }}
  {{- else if and .sentinelPasswordSecret.name (not .sentinelMaster) }}
    {{- fail "redis.sentinelPasswordSecret needs redis.sentinelMaster" }}
  {{- else if and .username (not .passwordSecret.name) }}
    {{- fail "redis.username needs redis.passwordSecret.name" }}
  {{- else if and (or .tls.caSecret.name .tls.clientSecret) (not .tls.enabled) }}
    {{- fail "redis.tls names a Secret, but redis.tls.enabled is false" }}
  {{- end }}
{{- end }}

{{- if and (include "sunward.schedules" .) (lt (int (include "sunward.kubeMinor" .)) 35) }}
  {{- fail (printf "Sunward's scheduler needs Kubernetes 1.35 or later, and this is %s: set placement=cluster to plan jobs without it" .Capabilities.KubeVersion.Version) }}
{{- end }}
{{- if include "sunward.leavesPlacement" . }}
  {{- if $v.shadow }}
    {{- fail "placement=cluster makes jobs wait, and shadow mode changes nothing: set only one of them" }}
  {{- else if or $v.controller.sleep.enabled $v.controller.migration.enabled }}
    {{- fail "sleep and migration need Sunward's scheduler: disable them, or set placement=sunward" }}
  {{- end }}
{{- end }}
{{- if and $v.shadow (include "sunward.hasController" .) }}
  {{- fail "shadow mode changes nothing in the cluster: disable the controller's sleep, migration, routing, jobs, kueue and multiKueue" }}
{{- end }}
{{- if and $v.controller.sleep.enabled (not $v.controller.sleep.powerSecret) }}
  {{- fail "controller.sleep needs powerSecret, a Secret with the entry power.yaml" }}
{{- end }}
{{- with $v.controller.jobs }}
  {{- if ne (len (compact (list .caBundle .certManagerCertificate))) (len (compact (list .certificateSecret))) }}
    {{- fail "controller.jobs.certificateSecret goes with exactly one of caBundle and certManagerCertificate" }}
  {{- end }}
{{- end }}
{{- if and $v.controller.routing.haproxyBackends (not $v.controller.routing.haproxy) }}
  {{- fail "controller.routing.haproxyBackends needs controller.routing.haproxy" }}
{{- end }}

{{- if and (include "sunward.answersKueue" .) $v.controller.dryRun }}
  {{- fail "Kueue would wait for answers that a dry run never gives: disable controller.kueue and controller.multiKueue, or controller.dryRun" }}
{{- end }}
{{- /* A queue whose check is gone admits nothing. */}}
{{- if and (not (include "sunward.answersKueue" .)) (.Capabilities.APIVersions.Has "kueue.x-k8s.io/v1beta2") }}
  {{- if lookup "kueue.x-k8s.io/v1beta2" "AdmissionCheck" "" "sunward" }}
    {{- range $queue := (lookup "kueue.x-k8s.io/v1beta2" "ClusterQueue" "" "").items }}
      {{- range dig "spec" "admissionChecksStrategy" "admissionChecks" list $queue }}
        {{- if eq .name "sunward" }}
          {{- fail (printf "ClusterQueue %s names the check sunward, which nothing would answer: enable controller.kueue, or run sunward-controller resume --leave-kueue first" $queue.metadata.name) }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $flags := list }}
{{- range lookup "apps/v1" "Deployment" .Release.Namespace "sunward-controller" | dig "spec" "template" "spec" "containers" list }}
  {{- $flags = concat $flags .command }}
{{- end }}
{{- /* Without its dispatcher, MultiKueue sends no job anywhere. */}}
{{- if and (has "--multikueue" $flags) (not (include "sunward.dispatches" .)) }}
  {{- /* Any tenant can make a ConfigMap of this name, so only the one beside Kueue's webhooks counts. */}}
  {{- with lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "kueue-validating-webhook-configuration" | dig "webhooks" list }}
    {{- with $namespace := first . | dig "clientConfig" "service" "namespace" "" }}
      {{- $config := lookup "v1" "ConfigMap" $namespace "kueue-manager-config" | dig "data" "controller_manager_config.yaml" "" | fromYaml }}
      {{- if eq (dig "dispatcherName" "" ($config.multiKueue | default dict)) "sunward.dev/dispatcher" }}
        {{- fail (printf "MultiKueue would have no dispatcher: take multiKueue.dispatcherName out of the ConfigMap %s/kueue-manager-config, and restart Kueue first" $namespace) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- /* An upgrade that ends sleep would leave sleeping nodes with nothing to wake them. */}}
{{- $slept := and (has "--power-config=/etc/sunward/power/power.yaml" $flags) (not (has "--dry-run" $flags)) }}
{{- if and $slept (or (not $v.controller.sleep.enabled) $v.controller.dryRun) }}
  {{- range (lookup "v1" "Node" "" "").items }}
    {{- $marks := dig "metadata" "annotations" dict . }}
    {{- $optsIn := eq (dig "metadata" "labels" "sunward.dev/sleep" "" .) "true" }}
    {{- $until := dig "sunward.dev/awake-until" "" $marks | toDate "2006-01-02T15:04:05Z07:00" }}
    {{- $kept := $until.After (now | dateModify "10m") }}
    {{- if or (hasKey $marks "sunward.dev/power-state") (and $optsIn (not $kept)) }}
      {{- fail (printf "node %s sleeps or may go to sleep, and after this upgrade nothing would wake it: run sunward-controller wake first" .metadata.name) }}
    {{- end }}
  {{- end }}
{{- end }}
