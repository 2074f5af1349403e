# What the pinned feed cache was fetched for, from a stand-in on loopback. The address is part of
# the cache's name. Tests read this file, and never serve it.
series:
  meter: {feed: prometheus, url: "http://127.0.0.1:11873", query: grid_carbon, basis: average-direct}
sites:
  - {name: office, grid: {carbon: meter}}
