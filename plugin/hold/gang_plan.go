package hold

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
)

const replicatedJobLabel = "jobset.sigs.k8s.io/replicatedjob-name"

// podSize is the same for the pods of one set.
type podSize struct{ gpu, cpu, memoryGiB float64 }

func sizeOf(pod libscore.Pod) podSize { return podSize{pod.GPU, pod.CPU, pod.MemoryGiB} }

// tally gathers what a gang's pods need, those that exist and those that are to come.
type tally struct {
	sets  map[podSize]libscore.PodSet
	rules map[string]*v1.Pod // One pod for each way of choosing nodes.
}

func (t tally) add(pod libscore.Pod, count int) {
	set, found := t.sets[sizeOf(pod)]
	if !found {
		set.Pod = pod
	}
	set.Count += count
	t.sets[sizeOf(pod)] = set
}

// planOfAll has the tightest of the members' terms, and the longest of their run times.
func (p *planner) planOfAll(g *gang, members []*waiter) (all plan, sets []libscore.PodSet) {
	t := tally{map[podSize]libscore.PodSet{}, map[string]*v1.Pod{}}
	all = members[0].planned
	terms, stated := all.terms, members[0].known
	// A pod that is made anew gets no new delay.
	terms.Since = owners.Earlier(terms.Since, g.planned.terms.Since)
	for _, w := range members {
		if w.planned.pod.DurationS > all.pod.DurationS {
			all = w.planned
		}
		if w.known.Job.GangPods > stated.Job.GangPods {
			stated = w.known
		}
		terms = tightest(terms, w.planned.terms)
		t.add(w.planned.pod, 1)
		t.rules[w.rules] = w.pod
	}
	p.addMissing(t, stated, members)
	all.pod.UID, all.pod.Job, all.terms = g.uid, g.uid, terms

	var reaches []account.Reach
	for _, pod := range t.rules {
		reaches = append(reaches, p.account.Nodes().Reach(pod))
	}
	all.reach = p.account.Nodes().ReachOfAll(reaches)
	return all, t.fewSets(stated.Job.GangPods)
}

// addMissing goes by the gang's object, since a JobSet may make some pods only once others run.
func (p *planner) addMissing(t tally, stated *owners.Answer, members []*waiter) {
	present, like := map[string]int{}, map[string]libscore.Pod{}
	for _, w := range slices.Backward(members) {
		name := w.pod.Labels[replicatedJobLabel]
		present[name], like[name] = present[name]+1, w.planned.pod
	}
	for _, set := range stated.Sets {
		missing := min(set.Count-present[set.Name], stated.Job.GangPods-podsIn(slices.Collect(maps.Values(t.sets))))
		if missing <= 0 {
			continue
		}
		if present[set.Name] == 0 {
			pod := owners.StandIn(stated.Nearest.GroupVersionKind, members[0].pod, set.Template)
			like[set.Name], t.rules[describe.NodeRulesKey(pod)] = p.account.Wishes(pod).Pod, pod
		}
		t.add(like[set.Name], missing)
	}
}

// fewSets gives the largest pods first. Any that are unknown, or of a size too many, count as the last of those.
func (t tally) fewSets(atLeast int) []libscore.PodSet {
	sets := slices.SortedFunc(maps.Values(t.sets), func(a, b libscore.PodSet) int {
		return cmp.Or(cmp.Compare(b.Pod.GPU, a.Pod.GPU), cmp.Compare(b.Pod.CPU, a.Pod.CPU), cmp.Compare(b.Pod.MemoryGiB, a.Pod.MemoryGiB))
	})
	pods := max(podsIn(sets), atLeast)
	sets = sets[:min(len(sets), libscore.PodSetsMax)]
	sets[len(sets)-1].Count += pods - podsIn(sets)
	for i := range sets {
		sets[i].Pod.UID = "set" // So that one pod in the place of another is no news.
	}
	return sets
}

func podsIn(sets []libscore.PodSet) (count int) {
	for _, set := range sets {
		count += set.Count
	}
	return count
}

func tightest(a, b libscore.Terms) libscore.Terms {
	return libscore.Terms{
		Since:          owners.Earlier(a.Since, b.Since),
		MaxDelayS:      owners.Shorter(a.MaxDelayS, b.MaxDelayS),
		Deadline:       owners.Earlier(a.Deadline, b.Deadline),
		FinishBy:       owners.Earlier(a.FinishBy, b.FinishBy),
		WorkflowSince:  owners.Earlier(a.WorkflowSince, b.WorkflowSince),
		AwaitDataUntil: owners.Earlier(a.AwaitDataUntil, b.AwaitDataUntil),
	}
}
