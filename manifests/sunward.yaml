# Generated from manifests/chart by `make manifests`. docs/reference/install.md says how to use it.
apiVersion: v1
kind: Namespace
metadata:
  name: sunward
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  namespace: "sunward"
  name: sunward-metrics
  labels:
    app.kubernetes.io/name: sunward-metrics
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [sunward-scheduler, sunward-serve, sunward-controller]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {}
      ports: [{port: http}, {port: https}]
---
# Whoever can write to Redis can steer pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  namespace: "sunward"
  name: sunward-redis
  labels:
    app.kubernetes.io/name: sunward-redis
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: sunward-redis}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: sunward}
      ports: [{port: redis}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: sunward-scheduler}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "sunward"
  name: sunward-scenario
  labels:
    app.kubernetes.io/name: sunward-scenario
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
data:
  scenario.yaml: |-
    name: cluster
    series:
      carbon:
        feed: electricitymaps
        keyFile: /etc/sunward/feeds/FEED_KEY
    sites:
    - grid:
        carbon: carbon
      name: cluster
      region: auto
      zone: DE
    version: 1
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    enableProfiling: false
    leaderElection:
      leaderElect: true
      resourceNamespace: "sunward"
      resourceName: sunward-scheduler
    clientConnection:
      qps: 2000 # The default of 50 allows only 50 binds a second.
      burst: 4000
    profiles:
      - schedulerName: sunward
        percentageOfNodesToScore: 100 # A sample might miss the cleanest site.
        plugins:
          multiPoint:
            enabled:
              - {name: Sunward, weight: 10}
        pluginConfig:
          - name: Sunward
            args:
              defaultSite: cluster
              maxHeldPriority: 1000
              policy: marginal
              redis:
                address: sunward-redis.sunward.svc:6379
                passwordFile: /etc/sunward/redis/password
              releaseSwitch:
                name: sunward-switch
                namespace: sunward
---
# releaseAll: "true" in its data lets every held pod go. The key is absent otherwise, so that an
# upgrade does not undo a switch that was thrown by hand.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: "sunward"
  name: sunward-switch
  labels:
    app.kubernetes.io/name: sunward-switch
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  namespace: "sunward"
  name: sunward-ledger
  labels:
    app.kubernetes.io/name: sunward-ledger
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
  annotations:
    helm.sh/resource-policy: keep # The books outlast an uninstall.
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
rules:
  # The account of pods, which is all that it keeps if it schedules nothing.
  - apiGroups: [""]
    resources: [namespaces, nodes, pods]
    verbs: [get, list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  # The GPUs that DRA offers, and that pods claim.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [list, watch]
  # What else placement depends on, at the default feature gates.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes, replicationcontrollers, services]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceslices]
    verbs: [get, list, watch]
  # Gang scheduling, where the cluster has it.
  - apiGroups: [scheduling.k8s.io]
    resources: [podgroups, workloads]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [podgroups/status]
    verbs: [patch, update]
  # Whether a pod's owners let it wait, and how long.
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get]
  - apiGroups: [argoproj.io]
    resources: [cronworkflows, workflows]
    verbs: [get]
  - apiGroups: [tekton.dev]
    resources: [pipelineruns, taskruns]
    verbs: [get]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [get]
  # Binding, and saying how it went.
  - apiGroups: [""]
    resources: [pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Preemption.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # Volumes and devices that are chosen with the node.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [patch, update]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [create, delete, patch, update]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding, resourceclaims/status]
    verbs: [patch, update]
  - apiGroups: [""]
    resources: [pods/finalizers]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sunward-scheduler}
subjects:
  - {kind: ServiceAccount, name: sunward-scheduler, namespace: "sunward"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create] # RBAC cannot limit this verb by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sunward-scheduler]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events] # Who became the leader.
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [sunward-switch]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sunward-scheduler}
subjects:
  - {kind: ServiceAccount, name: sunward-scheduler, namespace: "sunward"}
---
apiVersion: v1
kind: Service
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  clusterIP: None
  publishNotReadyAddresses: true # The metrics of an unready pod say what is wrong.
  selector: {app.kubernetes.io/name: sunward-scheduler}
  ports:
    - {name: https, port: 10259, targetPort: https}
---
apiVersion: v1
kind: Service
metadata:
  namespace: "sunward"
  name: sunward-serve
  labels:
    app.kubernetes.io/name: sunward-serve
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  clusterIP: None
  publishNotReadyAddresses: true # The metrics of an unready pod say what is wrong.
  selector: {app.kubernetes.io/name: sunward-serve}
  ports:
    - {name: http, port: 9464, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  namespace: "sunward"
  name: sunward-redis
  labels:
    app.kubernetes.io/name: sunward-redis
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  selector: {app.kubernetes.io/name: sunward-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
# Redis keeps nothing that its writers cannot write again, so it has no disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "sunward"
  name: sunward-redis
  labels:
    app.kubernetes.io/name: sunward-redis
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 1
  strategy: {type: Recreate} # Two behind one Service would each get half of the writers.
  selector:
    matchLabels: {app.kubernetes.io/name: sunward-redis}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sunward-redis
        app.kubernetes.io/part-of: sunward
        app.kubernetes.io/version: 0.2.0
    spec:
      automountServiceAccountToken: false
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
        - name: redis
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
          # The image has no shell. Redis overwrites its arguments as it starts, so ps shows no password.
          command: [redis-server, --port, "6379", --save, "", --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: "sunward-redis", key: "password"}
          ports:
            - {name: redis, containerPort: 6379}
          # A restart empties it, so a slow start or a busy node must not cause one.
          startupProbe: {tcpSocket: {port: redis}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150}
          livenessProbe: {tcpSocket: {port: redis}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {tcpSocket: {port: redis}, timeoutSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "sunward"
  name: sunward-scheduler
  labels:
    app.kubernetes.io/name: sunward-scheduler
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2 # One leads, and the rest stand by.
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector:
    matchLabels: {app.kubernetes.io/name: sunward-scheduler}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sunward-scheduler
        app.kubernetes.io/part-of: sunward
        app.kubernetes.io/version: 0.2.0
      annotations:
        sunward.dev/configuration-hash: 1032d48181483d77d82d228139d004ec2351fb8c076029412ba693f36b67ed62
    spec:
      serviceAccountName: sunward-scheduler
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
      topologySpreadConstraints:
        - maxSkew: 2 # At 1, it would weigh as much as keeping off the nodes that may sleep.
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: sunward-scheduler}
      containers:
        - name: scheduler
          image: "sunward:0.2.0-kube1.37"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 256Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command:
            - sunward-scheduler
            - --config=/etc/sunward/scheduler/config.yaml
            - --secure-port=10259
            # It has no right to check tokens, so these paths are open and all others are closed.
            - --authentication-skip-lookup
            - --authorization-always-allow-paths=/healthz,/livez,/readyz,/metrics
          ports:
            - {name: https, containerPort: 10259}
          startupProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/sunward/scheduler, readOnly: true}
            - {name: redis, mountPath: /etc/sunward/redis, readOnly: true}
      volumes:
        - name: config
          configMap: {name: sunward-scheduler}
        - name: redis
          projected:
            sources:
              - secret: {name: "sunward-redis", items: [{key: "password", path: password}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "sunward"
  name: sunward-serve
  labels:
    app.kubernetes.io/name: sunward-serve
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 1
  strategy: {type: Recreate} # The ledger has one writer.
  selector:
    matchLabels: {app.kubernetes.io/name: sunward-serve}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sunward-serve
        app.kubernetes.io/part-of: sunward
        app.kubernetes.io/version: 0.2.0
      annotations:
        sunward.dev/configuration-hash: ec140e54a8703e0e78a61a23be642a571217e6817c94cffafbf2258d1fc60492
    spec:
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 65532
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
        - name: serve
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
          command:
            - sunward
            - serve
            - /etc/sunward/scenario/scenario.yaml
            - --ledger=/var/lib/sunward/ledger.db
            - --retain=400d
            - --volume-size=5Gi
            - --listen=:9464
            - --redis=sunward-redis.sunward.svc:6379
            - --redis-password-file=/etc/sunward/redis/password
          env:
            - {name: SQLITE_TMPDIR, value: /var/tmp/sunward}
            # For `kubectl exec` of status and explain.
            - name: SUNWARD_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: "sunward-redis", key: "password"}
          envFrom:
            - secretRef: {name: "sunward-feeds"}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTP}
            timeoutSeconds: 5
          volumeMounts:
            - {name: scenario, mountPath: /etc/sunward/scenario, readOnly: true}
            - {name: ledger, mountPath: /var/lib/sunward}
            - {name: sorting, mountPath: /var/tmp/sunward}
            - {name: redis, mountPath: /etc/sunward/redis, readOnly: true}
            - {name: feeds, mountPath: /etc/sunward/feeds, readOnly: true}
      volumes:
        - name: scenario
          configMap: {name: sunward-scenario}
        - name: ledger
          persistentVolumeClaim: {claimName: "sunward-ledger"}
        - name: sorting # Large reports and listings sort there, and not on the ledger's volume.
          emptyDir: {}
        - name: redis
          projected:
            sources:
              - secret: {name: "sunward-redis", items: [{key: "password", path: password}]}
        - name: feeds
          secret: {secretName: "sunward-feeds"}
---
# It changes pods and not their templates, so new pods return to the default scheduler once the
# label or this policy is gone, and whenever no scheduler of Sunward's is ready.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sunward-opt-in
  labels:
    app.kubernetes.io/name: sunward-opt-in
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  # The API server always follows pods. Of a kind such as Lease or Deployment it would keep a stale
  # copy after an uninstall.
  paramKind: {apiVersion: v1, kind: Pod}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchLabels: {sunward.dev/enabled: "true"}
      matchExpressions:
        # Sunward's own pods, and the cluster's, must start without Sunward.
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "sunward"]}
    objectSelector:
      matchExpressions:
        - {key: sunward.dev/enabled, operator: NotIn, values: ["false"]}
  matchConditions:
    - name: a-scheduler-is-ready
      expression: >-
        !has(params.metadata.deletionTimestamp) &&
        params.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    - name: names-no-other-scheduler
      expression: object.spec.?schedulerName.orValue('default-scheduler') == 'default-scheduler'
    - name: has-a-choice-of-nodes
      expression: >-
        object.spec.?nodeName.orValue('') == '' &&
        !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')
    - name: is-in-no-pod-group
      expression: "!has(dyn(object.spec).schedulingGroup) && !has(dyn(object.spec).workloadRef)"
    - name: is-not-critical
      expression: "!object.spec.?priorityClassName.orValue('').startsWith('system-')"
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "add", path: "/spec/schedulerName", value: "sunward"}]'
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sunward-opt-in
  labels:
    app.kubernetes.io/name: sunward-opt-in
    app.kubernetes.io/part-of: sunward
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: sunward-opt-in
  paramRef:
    namespace: "sunward"
    selector:
      matchLabels: {app.kubernetes.io/name: sunward-scheduler}
    parameterNotFoundAction: Allow
