# What the pinned ledger and Redis dump were served from. programs/publish.c plays its cluster.
version: 1
name: pinned
start: 2025-06-02T00:00:00Z
duration: 1d
step: 30m
series:
  sun: {generate: solar}
  carbon: {generate: carbon, level: {barn: 380, mill: 150, cloud: 500}}
  contract:
    tariff:
      timeZone: UTC
      default: 90
      windows: [{from: "07:00", to: "21:00", rate: 240}]
nodeTypes:
  small: {cpu: 8, memory: 32Gi, watts: [35, 110, 160], sleep: {watts: 4}}
  trainer:
    cpu: 16
    memory: 64Gi
    gpu: 2
    watts: [90, 260]
    components: {memoryWPerGiB: 0.3, diskJPerMB: 0.05, gpuIdleW: 20, gpuFullW: 200}
siteDefaults: {latitude: 52.1, longitude: 5.1}
sites:
  - name: barn
    nodes: {small: 2}
    solar: {peakW: 400, series: sun}
    battery: {capacityWh: 600, efficiency: 0.95}
    otherLoadW: 40
    grid: {carbon: carbon, price: contract, exportPrice: 30}
  - name: mill
    nodes: {small: 1, trainer: 1}
    pue: 1.2
    generators:
      weir: {kind: other, peakW: 80, series: 1}
    stores:
      ups: {capacityWh: 300, maxChargeW: 100}
    dispatch:
      - {when: {priceBelow: 100}, destination: [ups], backup: [grid]}
    grid: {carbon: carbon, price: contract}
  - name: cloud
    autoscaled: true
    grid: {carbon: carbon, price: 120}
dataSets:
  - {name: orders, site: barn, size: 20G, movable: true}
