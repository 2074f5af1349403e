package libscore

/*
#include <sunward/store.h>

static sw_store_options options_init(void) { return (sw_store_options)SW_STORE_OPTIONS_INIT; }
static sw_redis_options redis_init(void) { return (sw_redis_options)SW_REDIS_OPTIONS_INIT; }
static sw_published_move published_move_init(void) { return (sw_published_move)SW_PUBLISHED_MOVE_INIT; }
static sw_stay stay_init(void) { return (sw_stay)SW_STAY_INIT; }
*/
import "C"

import (
	"errors"
	"flag"
	"os"
	"time"
)

// StoreRole is sw_store_role.
type StoreRole int

// The roles. Each publishes only its own keys.
const (
	RoleScheduler  StoreRole = C.SW_STORE_SCHEDULER
	RoleShadow     StoreRole = C.SW_STORE_SHADOW
	RoleController StoreRole = C.SW_STORE_CONTROLLER
)

// StoreOptions is sw_store_options with its sw_redis_options.
type StoreOptions struct {
	// HOST:PORT. With SentinelMaster, those of the sentinels, joined by commas.
	Address, SentinelMaster string
	Username, Password      string
	// Files are read again for each connection.
	PasswordFile, SentinelPasswordFile string
	TLS                                bool
	CAFile, CertFile, KeyFile          string

	Role                  StoreRole
	RefreshS, StaleAfterS float64
}

// DefaultStoreOptions lacks only an address.
func DefaultStoreOptions() StoreOptions {
	c := C.options_init()
	return StoreOptions{RefreshS: float64(c.refresh_s), StaleAfterS: float64(c.stale_after_s)}
}

// AddFlags adds the flags that `sunward` has for Redis, and takes $SUNWARD_REDIS_PASSWORD.
func (o *StoreOptions) AddFlags(flags *flag.FlagSet) {
	o.Password = os.Getenv("SUNWARD_REDIS_PASSWORD")
	flags.StringVar(&o.Address, "redis", "", "Where Redis listens, as `HOST:PORT`, or its sentinels, joined by commas")
	flags.StringVar(&o.SentinelMaster, "redis-sentinel-master", "", "Ask the sentinels for the master of this `NAME`")
	flags.StringVar(&o.Username, "redis-username", "", "Log in as the ACL user of this `NAME`")
	flags.StringVar(&o.PasswordFile, "redis-password-file", "", "`FILE` that holds the password (default: $SUNWARD_REDIS_PASSWORD)")
	flags.StringVar(&o.SentinelPasswordFile, "redis-sentinel-password-file", "", "`FILE` that holds the sentinels' password")
	flags.BoolVar(&o.TLS, "redis-tls", false, "Use TLS, and check the certificate and host name")
	flags.StringVar(&o.CAFile, "redis-ca-file", "", "Trust the authorities in this `FILE`, not the system's")
	flags.StringVar(&o.CertFile, "redis-cert-file", "", "`FILE` that holds a client certificate")
	flags.StringVar(&o.KeyFile, "redis-key-file", "", "`FILE` that holds its key")
}

func (l *loan) redisOptions(o StoreOptions) *C.sw_redis_options {
	c := C.redis_init()
	c.address, c.sentinel_master = l.text(o.Address), l.text(o.SentinelMaster)
	c.username, c.password = l.text(o.Username), l.text(o.Password)
	c.password_file, c.sentinel_password_file = l.text(o.PasswordFile), l.text(o.SentinelPasswordFile)
	c.tls, c.ca_file = C.bool(o.TLS), l.text(o.CAFile)
	c.cert_file, c.key_file = l.text(o.CertFile), l.text(o.KeyFile)
	l.Pin(&c)
	return &c
}

// CheckRedis names what is wrong with the address, a file or their combination. It reaches no server.
func (o StoreOptions) CheckRedis() error {
	var l loan
	defer l.Unpin()
	var problem [C.SW_PROBLEM_SIZE]C.char
	if C.sw_redis_options_check(l.redisOptions(o), &problem[0]) != C.SW_OK {
		return errors.New(C.GoString(&problem[0]))
	}
	return nil
}

// Stay is a bound pod. Decision is nil if another scheduler placed it, or if it was put before.
type Stay struct {
	Pod                   Pod
	Namespace, Name, Node string
	Start                 time.Time
	Decision              *Decision
	// No scheduler could have chosen another node.
	Pinned bool
	// KEY=VALUE, joined by commas.
	Labels string
	Work   Work
}

// Work is what a delay on its namespace would do to a pod.
type Work int

// As in sw_work.
const (
	WorkLasting   Work = C.SW_WORK_LASTING
	WorkPrompt    Work = C.SW_WORK_PROMPT
	WorkDelayable Work = C.SW_WORK_DELAYABLE
)

// Health is sw_store_health.
type Health struct {
	Connected, TookOver       bool
	FreshSites, RefusedValues uint64
	Problem                   string
}

// Store links a cluster to Redis. No call waits for Redis, and all but Close is safe for
// concurrent use.
type Store struct{ c *C.sw_store }

// OpenStore succeeds whether or not Redis is up. The cluster must outlive the store.
func OpenStore(options StoreOptions, cluster *Cluster) (*Store, error) {
	if err := options.CheckRedis(); err != nil {
		return nil, err
	}
	var l loan
	defer l.Unpin()
	in := C.options_init()
	in.redis, in.role = l.redisOptions(options), C.sw_store_role(options.Role)
	in.refresh_s, in.stale_after_s = C.double(options.RefreshS), C.double(options.StaleAfterS)
	var c *C.sw_store
	if err := check(C.sw_store_open(&in, cluster.c, &c)); err != nil {
		return nil, err
	}
	return &Store{c}, nil
}

// Close stops the store's thread and frees it.
func (s *Store) Close() {
	C.sw_store_close(s.c)
	s.c = nil
}

// Lead starts the writing. Stays in Redis that have not been put by now are closed.
func (s *Store) Lead() { C.sw_store_lead(s.c) }

// PutNode publishes a node.
func (s *Store) PutNode(node Node) error {
	var l loan
	defer l.Unpin()
	return check(C.sw_store_put_node(s.c, l.node(node)))
}

// RemoveNode withdraws a node.
func (s *Store) RemoveNode(name string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_store_remove_node(s.c, l.text(name)))
}

// PutStay publishes a bound pod. Putting it again updates its requests, labels and work.
func (s *Store) PutStay(stay Stay) error {
	var l loan
	defer l.Unpin()
	c := C.stay_init()
	c.pod, c.start_wall_s = l.pod(stay.Pod), wallS(stay.Start)
	c.namespace_name, c.name, c.node = l.text(stay.Namespace), l.text(stay.Name), l.text(stay.Node)
	c.pinned, c.work = C.bool(stay.Pinned), C.sw_work(stay.Work)
	if stay.Labels != "" {
		c.labels = l.text(stay.Labels)
	}
	if stay.Decision != nil {
		c.decision = &stay.Decision.c
		l.Pin(c.decision)
	}
	return check(C.sw_store_put_stay(s.c, &c))
}

// EndStay publishes a pod's end.
func (s *Store) EndStay(uid string, end time.Time) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_store_end_stay(s.c, l.text(uid), wallS(end)))
}

// Stall is why a bound pod uses nothing.
type Stall int

// As in sw_stall_reason.
const (
	NotStalled    Stall = C.SW_NOT_STALLED
	StallWaiting  Stall = C.SW_STALL_WAITING
	StallNodeLost Stall = C.SW_STALL_NODE_LOST
)

// NoteStall publishes since when a pod uses nothing, or runs again.
func (s *Store) NoteStall(uid string, stall Stall, since time.Time) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_store_note_stall(s.c, l.text(uid), C.sw_stall_reason(stall), wallS(since)))
}

// NoteSuccess lets a pod's group learn from it. It may come before or shortly after EndStay.
func (s *Store) NoteSuccess(uid string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_store_note_success(s.c, l.text(uid)))
}

// MoveState is sw_move_state.
type MoveState int

// A pod may be evicted only while its move is acknowledged.
const (
	MoveAbsent       MoveState = C.SW_MOVE_ABSENT
	MovePending      MoveState = C.SW_MOVE_PENDING
	MoveAcknowledged MoveState = C.SW_MOVE_ACKNOWLEDGED
)

// PutMove asks the scheduler to keep room on the target for the next pod of this pod's owner.
func (s *Store) PutMove(pod Pod, target string, expires time.Time) error {
	var l loan
	defer l.Unpin()
	c := C.published_move_init()
	c.pod, c.target, c.expires_wall_s = l.pod(pod), l.text(target), wallS(expires)
	return check(C.sw_store_put_move(s.c, &c))
}

// RemoveMove withdraws a move that is done or given up.
func (s *Store) RemoveMove(uid string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_store_remove_move(s.c, l.text(uid)))
}

// MoveState may go back to MovePending, so ask right before each try at the eviction.
func (s *Store) MoveState(uid string) MoveState {
	var l loan
	defer l.Unpin()
	return MoveState(C.sw_store_move_state(s.c, l.text(uid)))
}

// Health tells how the link to Redis is doing.
func (s *Store) Health() Health {
	c := C.sw_store_check(s.c)
	return Health{
		Connected:     bool(c.connected),
		TookOver:      bool(c.took_over),
		FreshSites:    uint64(c.fresh_sites),
		RefusedValues: uint64(c.refused_values),
		Problem:       C.GoString(&c.problem[0]),
	}
}
