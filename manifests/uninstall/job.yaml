# Generated from manifests/chart by `make manifests`. docs/reference/install.md says how to use it.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "sunward"
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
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
  # Kueue's jobs.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list, watch, patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status]
    verbs: [patch]
  # The clusters that MultiKueue may send them to.
  - apiGroups: [kueue.x-k8s.io]
    resources: [admissionchecks, multikueueclusters, multikueueconfigs]
    verbs: [list, watch]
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
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sunward-uninstall}
subjects:
  - {kind: ServiceAccount, name: sunward-uninstall, namespace: "sunward"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "sunward"
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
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
  namespace: "sunward"
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sunward-uninstall}
subjects:
  - {kind: ServiceAccount, name: sunward-uninstall, namespace: "sunward"}
---
apiVersion: batch/v1
kind: Job
metadata:
  namespace: "sunward"
  name: sunward-uninstall
  labels:
    app.kubernetes.io/name: sunward-uninstall
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sunward-uninstall
        app.kubernetes.io/part-of: sunward
        app.kubernetes.io/version: 0.2.0
    spec:
      restartPolicy: Never
      serviceAccountName: sunward-uninstall
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/arch: amd64
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: sunward.dev/sleep
                operator: NotIn
                values:
                - "true"
            weight: 100
      containers:
        - name: controller
          image: "sunward:0.2.0-kube1.37"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [sunward-controller, uninstall, --namespace=sunward]
