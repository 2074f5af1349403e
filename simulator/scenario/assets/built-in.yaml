# The scenario that runs when none is named. Its weather, grids and workload are all generated:
# the places are real, and the levels are round figures of the right size for them.
version: 1
name: built-in
synthetic: true
start: 2024-05-06T00:00:00Z
duration: 2d
step: 10m
seed: 1
series:
  sun:
    generate: solar
    level: {seville: 0.85, munich: 0.6, aarhus: 0.55, warsaw: 0.6, phoenix: 0.9, adelaide: 0.7}
  wind: {generate: wind}
  carbon:
    generate: carbon
    level: {seville: 150, munich: 360, aarhus: 160, warsaw: 650, phoenix: 380, adelaide: 240, dublin: 300}
  price:
    generate: price
    level: {seville: 60, munich: 80, aarhus: 70, warsaw: 95, phoenix: 45, adelaide: 75, dublin: 105}
    knownAhead: 12h
nodeTypes:
  server: {cpu: 16, memory: 64Gi, watts: [90, 185, 240, 290, 340]}
siteDefaults:
  nodes: {server: 6}
  solar: {peakW: 4000, series: sun}
  battery: {capacityWh: 6000, efficiency: 0.95, minSoc: 0.1, maxChargeW: 3000, maxDischargeW: 3000}
  grid: {carbon: carbon, price: price}
workload:
  generate: {podsPerDay: 500}
sites:
  - {name: seville, latitude: 37.4, longitude: -6.0}
  - {name: munich, latitude: 48.1, longitude: 11.6}
  - {name: aarhus, latitude: 56.2, longitude: 10.2, wind: {peakW: 1500, series: wind}}
  - {name: warsaw, latitude: 52.2, longitude: 21.0}
  - {name: phoenix, latitude: 33.4, longitude: -112.1}
  - {name: adelaide, latitude: -34.9, longitude: 138.6}
  - {name: dublin, latitude: 53.3, longitude: -6.3, solar: null, battery: null}
