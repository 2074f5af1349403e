package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// SentinelMaster is the name under which the rig's sentinel knows its master.
const SentinelMaster = "sunward"

// Failover is a sentinel that watches the rig's Redis and a replica.
type Failover struct {
	Address  string // The sentinel's.
	sentinel *Process
	servers  map[string]*Process // By port.
}

func redisAt(ctx context.Context, address, password string, words ...string) (string, error) {
	command := exec.CommandContext(ctx, "redis-cli", append([]string{"-e", "-u", "redis://" + address}, words...)...)
	if password != "" {
		command.Env = append(os.Environ(), "REDISCLI_AUTH="+password)
	}
	reply, err := output(command)
	return string(reply), err
}

// startRedisWith returns once the server's INFO holds the text.
func (r *Rig) startRedisWith(ctx context.Context, address, password, config, ready string, flags ...string) (*Process, error) {
	host, port, _ := net.SplitHostPort(address)
	file, err := r.WriteFile("redis-*.conf", fmt.Appendf(nil, "bind %s\nport %s\nrequirepass %q\n%s", host, port, password, config))
	if err != nil {
		return nil, err
	}
	return r.startUntil(ctx, "redis", exec.Command("redis-server", append([]string{file}, flags...)...), func() error {
		info, err := redisAt(ctx, address, password, "INFO")
		if err == nil && !strings.Contains(info, ready) {
			err = fmt.Errorf("no %s in the INFO of %s", ready, address)
		}
		return err
	})
}

// StartFailover takes the place of StartRedis. Kill it even if this fails.
func (r *Rig) StartFailover(ctx context.Context) (f *Failover, err error) {
	f = &Failover{servers: map[string]*Process{}}
	// The copy is never written to disk, where a later test's Redis would find it.
	config := fmt.Sprintf("save \"\"\nmasterauth %q\nrepl-diskless-sync-delay 0\nrepl-diskless-load swapdb\n", redisPassword)
	host, port, _ := net.SplitHostPort(r.redisAddress)
	if f.servers[port], err = r.startRedisWith(ctx, r.redisAddress, redisPassword, config, "role:master"); err != nil {
		return f, err
	}
	replica, err := FreeAddress()
	if err != nil {
		return f, err
	}
	_, replicaPort, _ := net.SplitHostPort(replica)
	config += fmt.Sprintf("replicaof %s %s\n", host, port)
	if f.servers[replicaPort], err = r.startRedisWith(ctx, replica, redisPassword, config, "master_link_status:up"); err != nil {
		return f, err
	}
	if f.Address, err = FreeAddress(); err != nil {
		return f, err
	}
	config = fmt.Sprintf("sentinel monitor %[1]s %[2]s %[3]s 1\nsentinel auth-pass %[1]s %[4]q\n"+
		"sentinel down-after-milliseconds %[1]s 2000\nsentinel failover-timeout %[1]s 10000\n", SentinelMaster, host, port, redisPassword)
	f.sentinel, err = r.startRedisWith(ctx, f.Address, "", config, "slaves=1", "--sentinel")
	return f, err
}

// KillMaster leaves the rest to the sentinel.
func (f *Failover) KillMaster(ctx context.Context) error {
	reply, err := redisAt(ctx, f.Address, "", "SENTINEL", "get-master-addr-by-name", SentinelMaster)
	words := strings.Fields(reply)
	if err != nil || len(words) != 2 {
		return errors.Join(err, fmt.Errorf("the sentinel names %q", reply))
	}
	f.servers[words[1]].Kill()
	return nil
}

// Kill stops them all.
func (f *Failover) Kill() {
	if f.sentinel != nil {
		f.sentinel.Kill()
	}
	for _, server := range f.servers {
		if server != nil {
			server.Kill()
		}
	}
}

// StartServeUnder asks the sentinel for Redis, and returns at once.
func (r *Rig) StartServeUnder(ctx context.Context, f *Failover, scenario Scenario) (*Process, error) {
	return r.start("serve", r.sunward(ctx, "serve", scenario.File, "--ledger", scenario.ledgerFile(),
		"--speed", strconv.Itoa(scenario.Speed), "--redis", f.Address, "--redis-sentinel-master", SentinelMaster))
}

// RestartAPIServer kills it, and returns once a new one is ready.
func (r *Rig) RestartAPIServer() error {
	_, err := output(r.clusterScript("restart-api"))
	return err
}

// Running is false once the process has exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// WriteFallingCarbon describes sites whose grid gets cleaner for eight hours at a time, so that most
// pods wait as long as they may.
func (r *Rig) WriteFallingCarbon(sites []Site, speed int) (Scenario, error) {
	const days = 60
	var rows strings.Builder
	rows.WriteString("time,carbon\n")
	for half := range (days + 3) * 48 {
		at := ScenarioStart.Add(time.Duration(half) * 30 * time.Minute)
		fmt.Fprintf(&rows, "%s,%d\n", at.Format(time.RFC3339), 850-50*(half%16))
	}
	file, err := r.WriteFile("carbon-*.csv", []byte(rows.String()))
	if err != nil {
		return Scenario{}, err
	}
	scenario, err := r.describeSites(sites)
	if err != nil {
		return Scenario{}, err
	}
	scenario["step"], scenario["duration"] = "15m", fmt.Sprintf("%dd", days)
	scenario["series"].(Object)["falling"] = Object{"file": file, "column": "carbon", "knownAhead": "48h"}
	for _, site := range scenario["sites"].([]Object) {
		site["grid"] = Object{"carbon": "falling"}
	}
	return r.writeScenario(scenario, speed)
}

// BookedPod is a row of `sunward ledger --by pod`. EndS is 0 while the pod runs.
type BookedPod struct {
	Name     string
	StartS   float64 `json:"start_s"`
	EndS     float64 `json:"end_s"`
	EnergyWh float64 `json:"energy_wh"`
}

// PodLedger is the ledger, pod by pod.
type PodLedger struct {
	BookedUntilS float64 `json:"booked_until_s"`
	Pods         []BookedPod
	Gaps         []struct {
		FromS  float64 `json:"from_s"`
		ToS    float64 `json:"to_s"`
		Reason string
	}
}

// PodLedger reads what serve has booked.
func (r *Rig) PodLedger(ctx context.Context, scenario Scenario) (ledger PodLedger, err error) {
	err = r.ask(ctx, &ledger, "ledger", "--ledger", scenario.ledgerFile(), "--by", "pod")
	return ledger, err
}

// Release is how a hold ended.
type Release struct {
	StartS       float64 `json:"start_s"`
	LatestStartS float64 `json:"latest_start_s"`
}

// Release asks the ledger about NAMESPACE/NAME. It is nil if the pod was never held.
func (r *Rig) Release(ctx context.Context, scenario Scenario, pod string) (*Release, error) {
	var answer struct{ Hold *Release }
	err := r.ask(ctx, &answer, "explain", pod, "--ledger", scenario.ledgerFile())
	return answer.Hold, err
}
