# One cluster at two sites: an office with rooftop solar, a battery and a building's load, and a
# cloud region whose nodes an autoscaler adds and removes. docs/reference/install.md installs it.
# The sizes, curves and prices are made up. Change them, and the queries, to suit your own.
name: hybrid
series:
  # Each site gets its own zone's intensity.
  carbon: {feed: electricitymaps, keyFile: /etc/sunward/feeds/ELECTRICITY_MAPS_KEY}
  contract:
    tariff:
      timeZone: Europe/Amsterdam
      default: 210
      windows:
        - {days: mon-fri, from: "07:00", to: "23:00", rate: 270}
  weather: {feed: open-meteo, tilt: 30} # Without a key, for non-commercial use only.
  # The inverter gives the present, and the weather the hours to come.
  inverter:
    feed: prometheus
    url: &prometheus http://prometheus.monitoring:9090
    query: sum(inverter_ac_power_watts)
    fallback: weather
  # Without the nodes, which Sunward adds.
  building: {feed: prometheus, url: *prometheus, query: "avg_over_time(building_power_watts[5m])", fallback: 2500}
  charge: {feed: prometheus, url: *prometheus, query: battery_charge_percent, scale: 0.01}
nodeTypes:
  # Named by the label sunward.dev/node-type.
  r660: {cpu: 32, memory: 256Gi, watts: [120, 260, 364]}
  # Named by the instance type: a share of its host's draw. Other types get an estimate.
  m6i.2xlarge: {cpu: 8, memory: 32Gi, watts: [18, 38, 52]}
sites:
  - name: office
    zone: NL
    latitude: 52.09
    longitude: 5.12
    pue: 1.3
    solar: {peakW: 12000, series: inverter}
    battery: {capacityWh: 20000, minSoc: 0.1, efficiency: 0.95, maxChargeW: 5000, maxDischargeW: 5000}
    otherLoadW: building
    meters: {batterySoc: charge}
    grid: {carbon: carbon, price: contract, exportPrice: 70}
  - name: cloud
    zone: IE
    pue: 1.15
    # An empty node can be removed, so its idle power counts as a cost, and pods pack.
    autoscaled: true
    grid: {carbon: carbon}
