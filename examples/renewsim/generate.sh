#!/bin/sh
# Writes sun.csv and vms.csv into the given directory, or beside this script.
set -eu
cd "${1:-$(dirname "$0")}"

# Two clear days: half a sine wave around noon, 15.7 hours wide, so that a day gives ten hours of
# the peak. Each row is the mean over its ten minutes.
awk 'function energy(hour) {
    phase = (hour - 12) / 5
    return 5 * (phase < -pi / 2 ? -1 : phase > pi / 2 ? 1 : sin(phase))
}
BEGIN {
    pi = atan2(0, -1)
    print "time,sun"
    for (row = 0; row < 288; row++) {
        hour = row % 144 / 6
        printf "2024-06-%02dT%02d:%02d:00Z,%.4f\n", 20 + int(row / 144), hour, row % 6 * 10,
            6 * (energy(hour + 1 / 6) - energy(hour))
    }
}' > sun.csv

# The paper gives no shares of sizes. These are 8:4:2:1, which fills three servers and part of a
# fourth, as its ff2 does. The run times add up to about its 950 hours.
# 600 short, 200 medium and 200 long VMs in random order, all there from the start. The generator
# is Park and Miller's, which gives the same numbers in every awk.
awk 'function below(limit) {
    seed = seed * 16807 % 2147483647
    return int(seed / 2147483647 * limit)
}
BEGIN {
    seed = 2019
    short = 600; medium = 200
    print "name,arrival_s,duration_s,estimate_s,cpu,memory_gib,utilization"
    for (left = 1000; left > 0; left--) {
        draw = below(left)
        if (draw < short) { short--; minutes = 3 }
        else if (draw < short + medium) { medium--; minutes = 45 + below(76) }
        else minutes = 121 + below(145)
        draw = below(15)
        printf "vm%d,0,%d,%d,%d,1,1\n", 1001 - left, 60 * minutes, 60 * minutes,
            draw < 8 ? 1 : draw < 12 ? 2 : draw < 14 ? 3 : 4
    }
}' > vms.csv
