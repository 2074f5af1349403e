# A live site with rooftop solar, a battery and a building's load. Change the queries to suit your
# exporters; docs/reference/feeds.md describes each key.
name: rooftop
series:
  carbon: {feed: electricitymaps, keyEnv: ELECTRICITY_MAPS_KEY}
  renewables: {feed: entsoe, keyEnv: ENTSOE_TOKEN}
  contract:
    tariff:
      timeZone: Europe/Amsterdam
      default: 210
      windows:
        - {days: mon-fri, from: "07:00", to: "23:00", rate: 270}
  weather: {feed: open-meteo, tilt: 30, azimuth: -15} # Without a key, for non-commercial use only.
  # The inverter gives the present, and the weather the hours to come.
  inverter:
    feed: prometheus
    url: &prometheus http://prometheus.monitoring:9090
    query: sum(inverter_ac_power_watts)
    fallback: weather
  # Without the nodes, which Sunward adds.
  building:
    feed: prometheus
    url: *prometheus
    query: avg_over_time(building_power_watts[5m])
    fallback: 2500
  charge: {feed: prometheus, url: *prometheus, query: battery_charge_percent, scale: 0.01}
nodeTypes:
  r660: {cpu: 32, memory: 256Gi, watts: [120, 260, 364]}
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
    grid: {carbon: carbon, renewableShare: renewables, price: contract, exportPrice: 70}
