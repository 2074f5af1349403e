# docs/reference/install.md describes these. In a European or British cloud region, only the image is needed.

# Without a scenario the whole cluster is one site, in this grid zone: DE, GB, CAISO_NORTH, ...
# If empty, that of the nodes' cloud region.
zone: ""
# Its power usage effectiveness. If null, the cloud provider's mean, or 1 outside a cloud.
pue: null
# Where its carbon intensity comes from: electricitymaps, watttime, energy-charts or
# uk-carbon-intensity. If empty, one that needs no key, where the zone has one.
feed: ""
# WattTime's user name.
feedUser: ""
# More keys of that feed, as {url: https://mirror.example} or {apiVersion: 4}. See docs/reference/feeds.md.
feedOptions: {}
# The feed's key or password. It becomes the entry FEED_KEY of a Secret.
feedKey: ""
# Or a Secret of your own. Each entry is an environment variable, and a file in /etc/sunward/feeds.
feedSecret: ""

# A live scenario, as a map or as text: --set-file scenario=examples/hybrid.yaml
scenario: null
# Text files that it names, by file name. A ConfigMap holds 1 MiB in all.
scenarioFiles: {}
# The site of nodes without the label sunward.dev/site. If empty, their topology labels decide.
defaultSite: ""

# Who places pods: sunward, or cluster for the cluster's own scheduler. Then Sunward only decides
# when jobs run, and keeps the books.
placement: sunward
# Only watch the cluster, with read-only rights, and keep the books.
shadow: false
# Let every held pod go, and hold no more.
releaseAll: false
# Give Sunward the new pods of namespaces with the label sunward.dev/enabled=true.
namespaceOptIn: true

policy: marginal
# Parameters by policy, as in {marginal: {objective: money}}.
policies: {}
# Keep a service's replicas apart, and let a pod's own spreading outrank carbon.
spread: true

image:
  repository: sunward
  # If empty, the tag that `make image KUBE=...` gives for this cluster's minor version.
  tag: ""
  digest: ""
  # What it was built for, or `any`. If empty, that of the nodes where they have only one, and else amd64.
  architecture: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

scheduler:
  replicas: 2
  # Against 1 to 3 for each stock plugin.
  weight: 10
  # A pod of a higher priority is held only if it has an annotation of its own.
  maxHeldPriority: 1000
  # More kinds of owner whose annotations it may read, as in [pytorchjobs.kubeflow.org].
  readOwners: []
  # More of the plugin's arguments, as in {staleAfter: 2m}.
  pluginArgs: {}
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

serve:
  # How long the ledger keeps detail. Totals stay.
  retain: 400d
  ledger:
    # A ledger belongs to one list of sites. Name a new file when that list changes.
    file: ledger.db
    size: 5Gi
    storageClass: ""
    existingClaim: ""
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

report:
  # Up to 8 labels of pods or their namespaces that reports may group by, as in [team].
  labels: []
  # Gives metrics of energy and carbon by each of these: namespace, or one of the labels.
  metricsBy: []
  # So many values of each get metrics of their own, and the rest are summed.
  metricsLimit: 100

redis:
  # Your own Redis, as HOST:PORT, or its sentinels with commas between. If empty, the chart runs one.
  address: ""
  sentinelMaster: ""
  username: ""
  # If it has no name, the bundled Redis gets a random password, and your own gets none.
  passwordSecret: {name: "", key: password}
  sentinelPasswordSecret: {name: "", key: password}
  tls:
    enabled: false
    # If it has no name, the usual public authorities are trusted.
    caSecret: {name: "", key: ca.crt}
    # A Secret with tls.crt and tls.key, for a Redis that asks for a client certificate.
    clientSecret: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# sunward-controller runs if any of sleep, migration, routing and jobs is enabled.
controller:
  replicas: 2
  # Log what it would do, with no right to do it.
  dryRun: false
  sleep:
    enabled: false
    # A Secret with power.yaml, and the files that it names.
    powerSecret: ""
    minAwake: 2
  migration:
    enabled: false
    movesPerHour: 60
  routing:
    # Weight the backends of Gateway API HTTPRoutes.
    gateway: false
    # The runtime API of each HAProxy process, as HOST:PORT.
    haproxy: []
    # Whose a backend is, unless its name says so: {BACKEND: NAMESPACE/SERVICE}.
    haproxyBackends: {}
  jobs:
    # Start, pause and scale the Jobs and JobSets that opt in.
    enabled: false
    # A Secret with the webhook's tls.crt and tls.key. Without one the controller makes its own,
    # and so gets the right to change the webhook's configuration.
    certificateSecret: ""
    # With it, either its authority as PEM, or the name of cert-manager's Certificate.
    caBundle: ""
    certManagerCertificate: ""
  kueue:
    # Be Kueue's AdmissionCheck `sunward`. This turns jobs on too.
    enabled: false
    # Kueue puts a waiting job aside for so long at a time. An early release waits as long.
    step: 1m
  multiKueue:
    # On a MultiKueue manager, be the dispatcher `sunward.dev/dispatcher`. This turns kueue on too.
    enabled: false
    # If no cluster has admitted a job for so long, it is offered to the next best too.
    patience: 1m
  extraArgs: []
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

networkPolicy:
  enabled: true
  # Who may read the metrics, as the `from` of an ingress rule.
  metricsFrom:
    - namespaceSelector: {}

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For all three, as your Prometheus selects them: {release: kube-prometheus-stack}.
  labels: {}

# For each of Sunward's own pods.
pods:
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # Laid over the restricted security context.
  securityContext: {}

# OpenShift chooses the group that owns the ledger's volume. Elsewhere the chart does.
openshift: auto
