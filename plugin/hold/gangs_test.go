package hold

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/testbed"
)

// serve takes the rest of the object's metadata, and its spec, as YAML.
func (f *fixture) serve(name, metadata, spec string) {
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {uid: %s, %s}, spec: {%s}}", name, metadata, spec))
	f.must(err)
	f.apiMutex.Lock()
	defer f.apiMutex.Unlock()
	f.objects[name] = string(body)
}

func (f *fixture) serveGang(name string, size int) {
	f.serve(name, "", fmt.Sprintf("completions: %d, parallelism: %[1]d", size))
}

// ranks take half a node of pool a each.
func ranks(job string, numbers ...int) (pods []*v1.Pod) {
	for _, number := range numbers {
		pod := waitingPod(fmt.Sprint(job, "-", number), "24h", "a", job)
		pod.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("8")
		pods = append(pods, pod)
	}
	return pods
}

func (f *fixture) awaitHeld(count int) {
	f.t.Helper()
	f.turnUntil(fmt.Sprint(count, " held pods"), func() bool { return f.heldCount() == count })
}

func (f *fixture) awaitReleased(count int) {
	f.t.Helper()
	f.turnUntil(fmt.Sprint(count, " releases"), func() bool { return len(f.released) == count })
}

func (f *fixture) bind(pod *v1.Pod, node string) {
	pod = pod.DeepCopy()
	pod.Spec.NodeName = node
	f.informers.Pods.Modify(pod)
	f.turnUntil("the bind", func() bool { return f.waiters[pod.UID] == nil })
}

type option struct {
	Node, Site string
	AddedW     float64 `json:"added_w"`
	CarbonG    float64 `json:"carbon_g"`
}

type publishedHold struct {
	StartS  float64 `json:"start_s"`
	Planned option
	AtOnce  option `json:"at_once"`
}

// published waits until Redis has so many holds.
func (f *fixture) published(count int) (holds []publishedHold) {
	f.t.Helper()
	testbed.Await(f.t, "the holds in Redis", func() bool { return f.redis.Do("HLEN", "sunward:v1:holds") == fmt.Sprint(count) })
	for line := range strings.Lines(f.redis.Do("HVALS", "sunward:v1:holds")) {
		holds = append(holds, publishedHold{})
		f.must(json.Unmarshal([]byte(line), &holds[len(holds)-1]))
	}
	return holds
}

func (f *fixture) expectEvent(part string) {
	f.t.Helper()
	for len(f.events) > 0 {
		if strings.Contains(<-f.events, part) {
			return
		}
	}
	f.t.Errorf("no event says %q", part)
}

func TestAGangHasOneStartAndEachPodItsShare(t *testing.T) {
	f := newFixture(t)
	f.join("a-2", "a")
	f.serveGang("train", 4)
	f.holdAll(ranks("train", 0, 1, 2, 3)...)

	holds, onNode := f.published(4), map[string]int{}
	for _, hold := range holds {
		onNode[hold.Planned.Node]++
		// Eight cores of 10 W for ten minutes, at 500 g/kWh now and 10 later.
		if hold.StartS != holds[0].StartS || hold.Planned.AddedW != 80 ||
			math.Abs(hold.AtOnce.CarbonG-80*0.5/6) > 0.01 || math.Abs(hold.Planned.CarbonG-80*0.01/6) > 0.01 {
			t.Errorf("a rank is held as %+v", hold)
		}
	}
	if !maps.Equal(onNode, map[string]int{"a-1": 2, "a-2": 2}) {
		t.Error("the ranks' room is on", onNode)
	}
	f.expectEvent("its gang of 4 pods")

	f.time.SetTime(time.Unix(int64(holds[0].StartS), 0))
	if f.turn(t.Context()); len(f.released) != 4 {
		t.Error("the turn at its start released", f.released)
	}
}

func TestAGangIsPlannedWholeFromItsFirstPod(t *testing.T) {
	f := newFixture(t)
	f.Lead()
	f.serveGang("large", 3) // The pool has room for two.
	f.add(ranks("large", 0)...)
	f.awaitReleased(1)
	f.expectEvent("so it queues at once")
	f.add(ranks("large", 1, 2)...)
	f.awaitReleased(3)
}

func TestPodsComeAndGoWhileAGangWaits(t *testing.T) {
	f := newFixture(t)
	f.serveGang("train", 2)
	f.holdAll(ranks("train", 0)...)
	first := f.waiters["train-0"].hold

	f.pass(time.Minute)
	f.add(ranks("train", 1)...)
	f.awaitHeld(2)
	f.informers.Pods.Delete(ranks("train", 0)[0])
	f.add(ranks("train", 2)...)
	f.turnUntil("the replacement", func() bool { return f.waiters["train-0"] == nil && f.waiters["train-2"].hold != nil })
	if last := f.waiters["train-2"].hold; last.StartS() != first.StartS() || last.LatestStartS() != first.LatestStartS() {
		t.Errorf("the first pod was %q, and its replacement is %q", first, last)
	}

	for _, pod := range ranks("train", 1, 2) {
		f.informers.Pods.Delete(pod)
	}
	f.awaitHeld(0)
	f.published(0)
	if _, err := f.account.Cluster().FindJob("train"); !errors.Is(err, libscore.ErrNotFound) || len(f.gangs) > 0 {
		t.Errorf("a gang with no pods keeps its room: %v", err)
	}
}

func TestAGangFollowsItsJobsSize(t *testing.T) {
	f := newFixture(t)
	f.serveGang("train", 2)
	f.holdAll(ranks("train", 0, 1)...)

	// It is a queue of work now, and each pod is planned by itself.
	f.serve("train", "", "completions: 9, parallelism: 2")
	f.pass(askAgainAfterMax)
	f.sweepOnce()
	f.turnUntil("lone holds", func() bool { return len(f.gangs) == 0 && f.unplanned.isEmpty() })
	if f.heldCount() != 2 || len(f.released) > 0 || f.waiters["train-0"].hold == nil {
		t.Fatalf("%d pods are held, and %v released", f.heldCount(), f.released)
	}

	// And now a gang that is too large for the pool.
	f.serveGang("train", 3)
	f.pass(askAgainAfterMax)
	f.add(ranks("train", 2)...)
	f.sweepOnce()
	f.awaitReleased(3)
}

func TestWhateverLetsOnePodGoLetsItsGangGo(t *testing.T) {
	for name, cause := range map[string]func(*fixture, *v1.Pod){
		"the switch": func(f *fixture, _ *v1.Pod) { f.setReleaseAll(true) },
		"an annotation": func(f *fixture, pod *v1.Pod) {
			pod.Annotations["sunward.dev/max-delay"] = "0"
			f.informers.Pods.Modify(pod)
		},
		"a malformed one": func(f *fixture, pod *v1.Pod) {
			pod.Annotations["sunward.dev/max-scale"] = "many"
			f.informers.Pods.Modify(pod)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.serveGang("train", 2)
			f.holdAll(ranks("train", 0, 1)...)
			cause(f, ranks("train", 0)[0])
			if f.turnUntil("a release", func() bool { return len(f.released) > 0 }); len(f.released) != 2 {
				t.Error("one turn released", f.released)
			}
		})
	}
}

// As after a failover between two binds.
func TestARankWithADelayOfItsOwnJoinsThoseThatRun(t *testing.T) {
	f := newFixture(t)
	f.serveGang("train", 2)
	pods := ranks("train", 0, 1)
	f.add(pods...)
	f.bind(pods[0], "a-1")
	f.Lead()
	f.awaitReleased(1)
	f.expectEvent("other pods of its workload are running")
}

func TestAJobSetIsPlannedWithThePodsThatItWillMake(t *testing.T) {
	f := newFixture(t)
	f.serve("set", "", `replicatedJobs: [{name: prepare, template: {spec: {}}}, {name: work, replicas: 2, template: {spec: {parallelism: 3,
 completions: 1, template: {spec: {nodeSelector: {pool: b}, containers: [{resources: {limits: {cpu: 7}}}]}}}}}]`)
	f.serve("prepare", "ownerReferences: [{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, name: set, uid: set, controller: true}]", "")
	pod := waitingPod("prepare-0", "24h", "a", "prepare")
	pod.Labels = map[string]string{describe.JobSetNameLabel: "set", describe.JobSetUIDLabel: "set", replicatedJobLabel: "prepare"}
	f.holdAll(pod)

	uid := describe.JobSetID(pod.Namespace, "set")
	g := f.gangs[uid]
	if len(g.sets) != 2 || g.sets[0].Pod.CPU != 7 || g.sets[0].Count != 2 || g.sets[1].Count != 1 || len(g.planned.reach.Candidates) != 2 {
		t.Errorf("it is planned as %+v on %v", g.sets, g.planned.reach)
	}
	if got := f.account.Wishes(pod); got.Job != uid || got.GangPods != 3 {
		t.Errorf("its pod is scored as %+v", got.Pod)
	}
}

func TestAPodOfAnotherNamespaceIsNoPartOfAJobSet(t *testing.T) {
	f := newFixture(t)
	f.serve("set", "", "replicatedJobs: [{name: work, replicas: 2, template: {spec: {}}}]")
	f.serve("work", "ownerReferences: [{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, name: set, uid: set, controller: true}]", "")
	f.serveGang("own", 2)
	f.informers.Namespaces.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	rank, stranger := waitingPod("work-0", "24h", "a", "work"), waitingPod("stranger", "2m", "a", "own")
	rank.Labels = map[string]string{describe.JobSetNameLabel: "set", describe.JobSetUIDLabel: "set", replicatedJobLabel: "work"}
	stranger.Namespace, stranger.Labels = "other", rank.Labels
	f.holdAll(rank)

	f.add(stranger)
	f.turnUntil("the stranger's gang", func() bool {
		w := f.waiters[stranger.UID]
		return w != nil && w.gang != nil && w.released
	})
	if g := f.waiters[rank.UID].gang; len(g.members) != 1 || g.released || len(f.released) != 1 {
		t.Errorf("the gang has %d members, and %v were released", len(g.members), f.released)
	}
}

func TestTooManySizesOfPodAreStillOneGang(t *testing.T) {
	all := tally{sets: map[podSize]libscore.PodSet{}}
	for cpu := range 10 {
		all.add(libscore.Pod{CPU: float64(cpu)}, 1)
	}
	sets := all.fewSets(12)
	if last := sets[len(sets)-1]; len(sets) != libscore.PodSetsMax || sets[0].Pod.CPU != 9 || last.Pod.CPU != 2 || last.Count != 5 {
		t.Errorf("got %+v", sets)
	}
}

const managed = `annotations: {sunward.dev/job-state: '{"site": "home"}', sunward.dev/pausable: "true"}`

func TestAPodThatHasHadItsWaitIsNotHeldAgain(t *testing.T) {
	f := newFixture(t)
	f.Lead()
	f.serve("resumed", managed, "completions: 2, parallelism: 2")
	resumed, admitted := ranks("resumed", 0)[0], ranks("admitted", 0)[0]
	resumed.Annotations["sunward.dev/max-delay"] = "9s" // Due before a slow answer could come.
	admitted.Annotations[describe.AdmittedKey] = "home"
	f.add(resumed, admitted)
	f.awaitReleased(2)
	if got := f.account.Wishes(resumed); got.JobSite != "home" || got.GangPods != 2 || !got.Interruptible {
		t.Errorf("the resumed pod is scored as %+v", got.Pod)
	}
	if got := f.account.Wishes(admitted); got.JobSite != "home" || len(f.events) > 0 {
		t.Errorf("after %d events, the admitted pod is scored as %+v", len(f.events), got.Pod)
	}
}

func TestTheJobsOfRunningPodsAreRead(t *testing.T) {
	f := newFixture(t)
	f.serve("managed", managed, "")
	f.serve("unmanaged", "", "")
	pods := slices.Concat(ranks("managed", 0), ranks("unmanaged", 0))
	pods[1].Annotations["sunward.dev/pausable"] = "true" // But nothing will pause it.
	for _, pod := range pods {
		pod.Spec.NodeName = "a-1"
		f.informers.Pods.Add(pod)
	}
	f.turnUntil("both notes", func() bool {
		first, _ := f.account.Counted(pods[0].UID)
		second, counted := f.account.Counted(pods[1].UID)
		return first.Interruptible && first.Job == "managed" && counted && !second.Interruptible
	})

	f.informers.Pods.Delete(pods[0])
	f.turnUntil("the note to go", func() bool { return f.account.Wishes(pods[0]).JobSite == "" })
}

func TestAHoldOutlivesItsPoolsLastNode(t *testing.T) {
	f := newFixture(t)
	node := poolNode("gpu-1", "gpu")
	node.Labels["karpenter.sh/nodepool"] = "gpu"
	f.informers.Nodes.Add(node)
	testbed.Await(t, "the node", func() bool { return f.account.Nodes().Len() == 3 })
	f.serveGang("train", 2)
	pods := append(ranks("train", 0, 1), waitingPod("lone", "24h", "", ""))
	for _, pod := range pods {
		pod.Spec.NodeSelector = map[string]string{"karpenter.sh/nodepool": "gpu"}
	}
	f.holdAll(pods...)

	f.informers.Nodes.Delete(node)
	testbed.Await(t, "the node to go", func() bool { return f.account.Nodes().Len() == 2 })
	f.sweepOnce()
	testbed.Await(t, "plans with only a site", func() bool {
		return !slices.ContainsFunc(f.published(3), func(hold publishedHold) bool {
			return hold.Planned != option{"", "home", hold.Planned.AddedW, hold.Planned.CarbonG}
		})
	})
	if f.heldCount() != 3 {
		t.Fatal("with no node, these were released:", f.released)
	}

	// A pod that no pool is for has nothing to wait for.
	f.add(waitingPod("stray", "24h", "none", ""))
	f.awaitReleased(1)
	f.time.SetTime(time.Unix(int64(f.waiters["lone"].hold.LatestStartS())+1, 0))
	f.awaitReleased(4)
}
