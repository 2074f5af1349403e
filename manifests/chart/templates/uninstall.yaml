{{- /*
A pod cannot change its scheduler, so these hooks run before Sunward stops scheduling: on an
uninstall, and on an upgrade to shadow mode or to the cluster's placement. If one fails, Helm stops
and Sunward runs on.
*/}}
{{- $hook := "pre-delete" }}
{{- if .Values.shadow }}
  {{- $acts := lookup "v1" "ConfigMap" .Release.Namespace "sunward-switch" }}
  {{- $hook = ternary "" "pre-upgrade" (empty $acts) }}
{{- end }}
{{- $uninstall := print "uninstall, --namespace=" .Release.Namespace }}
{{- $jobs := list (list "uninstall" $hook $uninstall) }}
{{- /* Only a scheduler that schedules has a Role. */}}
{{- if and (include "sunward.leavesPlacement" .) (lookup "rbac.authorization.k8s.io/v1" "Role" .Release.Namespace "sunward-scheduler") }}
  {{- $jobs = append $jobs (list "end-placement" "pre-upgrade" (print $uninstall ", --scheduler-only")) }}
  {{- $hook = "pre-delete,pre-upgrade" }}
{{- end }}
{{- /* After an upgrade that ends the planning of jobs, since by then nothing can suspend another. */}}
{{- if and (not .Values.shadow) (not (include "sunward.changesJobs" .)) (lookup "v1" "Service" .Release.Namespace "sunward-job-webhook") }}
  {{- $jobs = append $jobs (list "resume" "post-upgrade" "resume") }}
  {{- $hook = print $hook ",post-upgrade" }}
{{- end }}

{{- /* Takes (list $ COMPONENT HOOK WEIGHT). */}}
{{- define "sunward.hook" -}}
annotations:
  helm.sh/hook: {{ index . 2 }}
  helm.sh/hook-weight: {{ index . 3 | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  helm.sh/hook-output-log-policy: hook-failed
{{- end }}

{{- if $hook }}
{{- $self := list $ "uninstall" }}
{{- $rights := include "sunward.hook" (concat $self (list $hook 0)) }}
{{- $c := .Values.controller }}
{{- if and $c.sleep.enabled (not $c.dryRun) }}
{{- $wake := list $ "wake" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "sunward.metadata" $wake | nindent 2 }}
  {{- include "sunward.hook" (concat $wake (list (index $jobs 0 1) -1)) | nindent 2 }}
spec:
  backoffLimit: 0
  template:
    metadata: {{- include "sunward.podMetadata" $wake | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: sunward-controller
      {{- include "sunward.podSpec" $wake | nindent 6 }}
      containers:
        - {{ include "sunward.container" (list $ "controller") | indent 10 | trim }}
          command: [sunward-controller, wake, --power-config=/etc/sunward/power/power.yaml]
          volumeMounts:
            - {name: power, mountPath: /etc/sunward/power, readOnly: true}
      volumes:
        - name: power
          secret: {secretName: {{ quote $c.sleep.powerSecret }}}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sunward.metadata" $self | nindent 2 }}
  {{- $rights | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "sunward.clusterMetadata" $self | nindent 2 }}
  {{- $rights | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods, replicationcontrollers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
  - apiGroups: [batch, jobset.x-k8s.io]
    resources: [jobs, jobsets]
    verbs: [get, list, patch]
  {{- include "sunward.workloadRules" . | nindent 2 }}
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues]
    verbs: [get, list, patch]
  # Where Kueue runs, and whether Sunward is its dispatcher.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [kueue-validating-webhook-configuration]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kueue-manager-config]
    verbs: [get]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [list]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicybindings]
    resourceNames: [sunward-opt-in]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "sunward.clusterMetadata" $self | nindent 2 }}
  {{- $rights | nindent 2 }}
{{ include "sunward.binding" (append $self "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "sunward.metadata" $self | nindent 2 }}
  {{- $rights | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [sunward-switch]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [sunward-routes]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments/scale]
    resourceNames: [sunward-controller]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "sunward.metadata" $self | nindent 2 }}
  {{- $rights | nindent 2 }}
{{ include "sunward.binding" (append $self "Role") }}
{{- range $jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "sunward.metadata" (list $ (first .)) | nindent 2 }}
  {{- include "sunward.hook" (concat $self (list (index . 1) 1)) | nindent 2 }}
spec:
  backoffLimit: 0
  template:
    metadata: {{- include "sunward.podMetadata" $self | nindent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: sunward-uninstall
      {{- include "sunward.podSpec" $self | nindent 6 }}
      containers:
        - {{ include "sunward.container" (list $ "controller") | indent 10 | trim }}
          command: [sunward-controller, {{ last . }}]
{{- end }}
{{- end }}
