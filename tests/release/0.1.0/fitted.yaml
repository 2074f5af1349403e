# Node types, by sunward fit.
version: 1
nodeTypes:
  "fitted": # A spline through 60 samples, with a held-out RMS error of 0.29 W.
    cpu: 8
    memory: 32Gi
    watts: [29.94, 38.71, 47.39, 55.87, 64.01, 71.76, 79.08, 85.92, 92.27, 98.12, 103.53, 108.51, 113.1, 117.35, 121.37, 125.3]
    components:
      memoryWPerGiB: 0.302053
