package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sunward.dev/sunward/tests/live/rig"
)

var (
	stock      = variant{name: "stock"}
	sunward    = variant{name: "sunward", withPlugin: true}
	stockAll   = variant{name: "stock, all nodes", allNodes: true}
	sunwardAll = variant{name: "sunward, all nodes", withPlugin: true, allNodes: true}
)

func compare(ctx context.Context, r *rig.Rig, sites []rig.Site, w workload, libscoreMs float64) error {
	pods, err := w.prepare(ctx, r, *podCount)
	if err != nil {
		return err
	}
	var order []variant
	for i := range *rounds {
		// Each goes first in turn, so that neither gains from a drift.
		pair := []variant{stock, sunward}
		order = append(order, pair[i%2], pair[1-i%2])
	}
	if *allNodes {
		order = append(order, sunwardAll, stockAll)
	}

	fmt.Printf("%d nodes at %d sites, %d pods a round: %s\n", *nodeCount, len(sites), *podCount, w.title)
	fmt.Printf("%-20s %10s %14s %10s %14s\n", "", "binds/s", "algorithm ms", "CPU ms", "added g CO2/h")
	results := map[variant][]round{}
	for _, v := range order {
		result, err := runRound(ctx, r, sites, v, pods)
		if err != nil {
			return err
		}
		results[v] = append(results[v], result)
		fmt.Printf("%-20s %10.1f %14.3f %10.3f %14.1f\n", v.name, result.bindsPerS, result.algorithmMs, result.cpuMs, result.carbonGPerH)
	}

	fmt.Println("\nRatios of the medians")
	printRatios(results, sunward, stock)
	if *allNodes {
		printRatios(results, sunward, sunwardAll)
		printRatios(results, sunwardAll, stockAll)
	}
	fmt.Printf("\nlibscore alone plans and scores 5000 nodes in %.1f us, %.2f%% of the stock algorithm's time here\n\n",
		1000*libscoreMs, 100*libscoreMs/medians(results[stock]).algorithmMs)
	return nil
}

func printRatios(results map[variant][]round, over, under variant) {
	a, b := medians(results[over]), medians(results[under])
	fmt.Printf("%-40s binds/s %.3f   algorithm %.3f   CPU %.3f   carbon %.4f\n", over.name+" / "+under.name,
		a.bindsPerS/b.bindsPerS, a.algorithmMs/b.algorithmMs, a.cpuMs/b.cpuMs, a.carbonGPerH/b.carbonGPerH)
}

func medians(rounds []round) round {
	median := func(figure func(round) float64) float64 {
		var values []float64
		for _, result := range rounds {
			values = append(values, figure(result))
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return round{
		bindsPerS:   median(func(r round) float64 { return r.bindsPerS }),
		algorithmMs: median(func(r round) float64 { return r.algorithmMs }),
		cpuMs:       median(func(r round) float64 { return r.cpuMs }),
		carbonGPerH: median(func(r round) float64 { return r.carbonGPerH }),
	}
}

func planAndScoreMs(ctx context.Context, r *rig.Rig) (float64, error) {
	output, err := r.Microbenchmarks(ctx)
	if err != nil {
		return 0, err
	}
	var figures struct {
		PlanAndScoreNs float64 `json:"plan_and_score_ns"`
	}
	if err := json.Unmarshal(output, &figures); err != nil || figures.PlanAndScoreNs <= 0 {
		return 0, errors.Join(errors.New("sunward-bench --json gave no plan_and_score_ns"), err)
	}
	return figures.PlanAndScoreNs / 1e6, nil
}
