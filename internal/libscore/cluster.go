package libscore

/*
#include <sunward/cluster.h>

static sw_node node_init(void) { return (sw_node)SW_NODE_INIT; }
static sw_pod pod_init(void) { return (sw_pod)SW_POD_INIT; }
static sw_request request_init(void) { return (sw_request)SW_REQUEST_INIT; }
*/
import "C"

import (
	"time"
	"unsafe"
)

// NodeID stands for a node until that node is set again or removed.
type NodeID uint32

// NoNode stands for a node that the cluster has not been told of.
const NoNode NodeID = C.SW_NO_NODE

// NodeState is sw_node_state.
type NodeState int

// The zero value is Awake.
const (
	Awake  NodeState = C.SW_AWAKE
	Waking NodeState = C.SW_WAKING
	Asleep NodeState = C.SW_ASLEEP
)

func (s NodeState) String() string { return C.GoString(C.sw_node_state_name(C.sw_node_state(s))) }

// Node is sw_node. Texts are empty if unknown, and times are zero.
type Node struct {
	Name, Site, Type, Zone       string
	Region, GPUModel             string
	CPU, MemoryGiB, GPU          float64
	MaySleep, Autoscaled, Closed bool
	State                        NodeState
	StateSince, Settled          time.Time
}

// Pod is sw_pod. Group, Owner, DurationS and InputBytes are zero if unknown.
type Pod struct {
	UID, Group, Owner         string
	Tenant                    string // Its namespace.
	Service                   string // What it is a replica of, if anything.
	TalksTo                   string // From ScopeLinks.
	CPU, MemoryGiB, GPU       float64
	Utilization               float64
	DiskMBPerS, NetworkMBPerS float64
	Measured                  bool
	MeasuredCPU               float64
	DurationS                 float64
	InputBytes                float64
	StartupWh                 float64
	Daemon                    bool
	Job, JobSite              string // Its job's UID, and where another process has planned that.
	GangPods                  int
	Interruptible             bool
}

// Request is one pod to be placed or held now. Score, Explain and Spread need candidates; elsewhere
// none mean every node.
type Request struct {
	Policy     *Policy
	Pod        Pod
	Now        time.Time
	Candidates []NodeID
}

func (l *loan) node(node Node) *C.sw_node {
	c := C.node_init()
	c.name, c.site, c._type = l.text(node.Name), l.text(node.Site), l.text(node.Type)
	c.cpu, c.memory_gib, c.gpu = C.double(node.CPU), C.double(node.MemoryGiB), C.double(node.GPU)
	c.may_sleep, c.autoscaled, c.closed = C.bool(node.MaySleep), C.bool(node.Autoscaled), C.bool(node.Closed)
	c.zone, c.region, c.gpu_model = l.text(node.Zone), l.text(node.Region), l.text(node.GPUModel)
	c.state = C.sw_node_state(node.State)
	setWallS(&c.state_since_wall_s, node.StateSince)
	setWallS(&c.settled_wall_s, node.Settled)
	return &c
}

func (l *loan) pod(pod Pod) *C.sw_pod {
	c := C.pod_init()
	c.uid, c.owner, c.daemon = l.text(pod.UID), l.text(pod.Owner), C.bool(pod.Daemon)
	c.tenant, c.service = l.text(pod.Tenant), l.text(pod.Service)
	c.cpu, c.memory_gib, c.gpu = C.double(pod.CPU), C.double(pod.MemoryGiB), C.double(pod.GPU)
	c.disk_mb_per_s, c.network_mb_per_s = C.double(pod.DiskMBPerS), C.double(pod.NetworkMBPerS)
	if pod.TalksTo != "" {
		c.talks_to = l.text(pod.TalksTo)
	}
	if pod.Job != "" {
		c.job, c.gang_pods, c.interruptible = l.text(pod.Job), C.int(pod.GangPods), C.bool(pod.Interruptible)
	}
	if pod.JobSite != "" {
		c.job_site = l.text(pod.JobSite)
	}
	c.measured, c.measured_cpu = C.bool(pod.Measured), C.double(pod.MeasuredCPU)
	c.utilization, c.duration_s = C.double(pod.Utilization), C.double(pod.DurationS)
	c.group, c.input_bytes, c.startup_wh = l.text(pod.Group), C.double(pod.InputBytes), C.double(pod.StartupWh)
	l.Pin(&c)
	return &c
}

func (l *loan) request(request Request) *C.sw_request {
	c := C.request_init()
	c.policy, c.pod, c.wall_s = request.Policy.c, l.pod(request.Pod), wallS(request.Now)
	c.candidates, c.candidate_count = l.candidates(request.Candidates)
	return &c
}

func (l *loan) candidates(ids []NodeID) (*C.sw_node_id, C.size_t) {
	if len(ids) == 0 {
		return nil, 0
	}
	l.Pin(&ids[0])
	return (*C.sw_node_id)(unsafe.Pointer(&ids[0])), C.size_t(len(ids))
}

// Cluster is libscore's view of sites, nodes and pods. All but Close is safe for concurrent use.
type Cluster struct{ c *C.sw_cluster }

// NewCluster makes an empty cluster.
func NewCluster() (*Cluster, error) {
	var c *C.sw_cluster
	// The seed serves only sw_cluster_place; here the scheduler breaks ties.
	if err := check(C.sw_cluster_new(0, &c)); err != nil {
		return nil, err
	}
	return &Cluster{c}, nil
}

// Close frees the cluster. Close its store first.
func (c *Cluster) Close() {
	C.sw_cluster_free(c.c)
	c.c = nil
}

// SetNode adds a node, or replaces the one of the same name.
func (c *Cluster) SetNode(node Node) (NodeID, error) {
	var l loan
	defer l.Unpin()
	id := C.sw_node_id(NoNode)
	err := check(C.sw_cluster_set_node(c.c, l.node(node), &id))
	return NodeID(id), err
}

// RemoveNode keeps the node's pods, which count again if it returns.
func (c *Cluster) RemoveNode(name string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_cluster_remove_node(c.c, l.text(name)))
}

// SetPod counts a pod on a node. Setting it again keeps its first start.
func (c *Cluster) SetPod(pod Pod, node string, start time.Time) error {
	var l loan
	defer l.Unpin()
	return check(C.sw_cluster_set_pod(c.c, l.pod(pod), l.text(node), wallS(start)))
}

// EndPod stops counting a pod that ran, and learns its run time.
func (c *Cluster) EndPod(uid string, end time.Time) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_cluster_end_pod(c.c, l.text(uid), wallS(end)))
}

// ForgetPod stops counting a pod that never ran.
func (c *Cluster) ForgetPod(uid string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_cluster_forget_pod(c.c, l.text(uid)))
}

// SimulatedS reads the cluster's clock.
func (c *Cluster) SimulatedS(now time.Time) float64 {
	clock := C.sw_cluster_clock(c.c)
	return float64(C.sw_clock_simulated_s(&clock, wallS(now)))
}

// SiteLoadW is a site's other load plus its nodes' draw.
func (c *Cluster) SiteLoadW(site string) (float64, error) {
	var l loan
	defer l.Unpin()
	var loadW C.double
	err := check(C.sw_cluster_site_load(c.c, l.text(site), &loadW))
	return float64(loadW), err
}

// Score rates each candidate from 0 to 100 in one call. ErrStale and ErrNoOpinion mean that the
// stock scores should decide.
func (c *Cluster) Score(request Request) ([]uint8, error) {
	if len(request.Candidates) == 0 {
		return nil, ErrInvalid
	}
	var l loan
	defer l.Unpin()
	scores := make([]uint8, len(request.Candidates))
	if err := check(C.sw_cluster_score(c.c, l.request(request), (*C.uint8_t)(&scores[0]))); err != nil {
		return nil, err
	}
	return scores, nil
}

// Explain compares the chosen node with the runners-up. Call it before the pod is counted.
func (c *Cluster) Explain(request Request, chosen NodeID) (*Decision, error) {
	if len(request.Candidates) == 0 {
		return nil, ErrInvalid
	}
	var l loan
	defer l.Unpin()
	decision := new(Decision)
	if err := check(C.sw_cluster_explain(c.c, l.request(request), C.sw_node_id(chosen), &decision.c)); err != nil {
		return nil, err
	}
	return decision, nil
}

// Decision says why a pod went where it did.
type Decision struct{ c C.sw_decision }

// MarkUnscored records that the stock scores decided alone.
func (d *Decision) MarkUnscored() { d.c.scored = false }

// SetScores records the scores that the scheduler was given, where it was given one.
func (d *Decision) SetScores(scoreOf func(node string) (uint8, bool)) {
	for i := range d.c.option_count {
		option := &d.c.options[i]
		if score, scored := scoreOf(C.GoString(&option.node[0])); scored {
			option.score = C.int(score)
		}
	}
}

// String is one short paragraph for people.
func (d *Decision) String() string {
	var text [C.SW_DECISION_TEXT_SIZE]C.char
	C.sw_decision_text(&d.c, &text[0], C.size_t(len(text)))
	return C.GoString(&text[0])
}
