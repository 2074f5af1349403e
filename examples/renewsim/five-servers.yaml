# The experiment of de Courchelle et al., "Green energy efficient scheduling management": 1,000 VMs
# on five servers for two days. docs/reference/papers.md has the results, and says what had to be assumed.
#
#   sunward simulate examples/renewsim/five-servers.yaml --policy rr,ff,rr-classes,rr-lpt,ff-lpt,ff2
version: 1
name: five-servers
synthetic: true
start: 2024-06-20T00:00:00Z
duration: 48h
step: 10m
series:
  sun: {file: sun.csv, column: sun}
nodeTypes:
  # The paper's servers run from 80 to 169 W, but it counts the 80 W only as one is switched on.
  small: {cpu: 8, memory: 64Gi, watts: [0, 89]}
  medium: {cpu: 16, memory: 64Gi, watts: [0, 89]}
  large: {cpu: 20, memory: 64Gi, watts: [0, 89]}
siteDefaults:
  solar: {peakW: 700, series: sun} # 14 kWh over the two days.
  battery: {capacityWh: 2.8, initialSoc: 0} # 10,000 J.
  grid: {carbon: 50} # The paper counts no carbon. This is a round figure for France.
  dispatch: # The paper's table 2, which is also the default.
    source: [solar]
    backup: [battery, grid]
    overflow: [battery, grid]
sites:
  - {name: toulouse, nodes: {small: 2, medium: 2, large: 1}}
workload: {file: vms.csv}
