package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Patience is how long anything may take. It is long because test machines are busy.
const Patience = 2 * time.Minute

// Await polls until check gives nil, and otherwise gives its last error.
func Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	// Most waits are short, and the long ones must not keep the machine busy.
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(pause):
		}
	}
}

var givenPorts sync.Map

// FreeAddress gives a loopback HOST:PORT that nothing listens on, and never the same one twice. It is
// below the ports of outgoing connections, which could take it while its server is down.
func FreeAddress() (string, error) {
	for range 1000 {
		port := 10000 + rand.IntN(22000)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", errors.New("found no free port on loopback")
}

// output runs a command to its end. An error holds what it wrote to standard error.
func output(command *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return stdout, fmt.Errorf("%s: %w: %s", strings.Join(command.Args, " "), err, stderr.Bytes())
	}
	return stdout, nil
}

// Process is a server that the rig started.
type Process struct {
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

// start logs to a new file in the rig's directory.
func (r *Rig) start(name string, command *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(r.Dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Dir, command.Stdout, command.Stderr = r.Dir, log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // Even if a test panics.
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // ExitCode tells.
		close(p.exited)
	}()
	return p, nil
}

func (r *Rig) startUntil(ctx context.Context, name string, command *exec.Cmd, ready func() error) (*Process, error) {
	p, err := r.start(name, command)
	if err != nil {
		return nil, err
	}
	if err := p.Await(ctx, ready); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Kill gives the process no chance to tidy up. It may have exited already.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	<-p.exited
}

// Stop asks the process to exit, and gives its exit status.
func (p *Process) Stop() int {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	return p.ExitCode()
}

// Paused keeps the process stopped while a function runs.
func (p *Process) Paused(meanwhile func() error) error {
	if err := p.command.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	return errors.Join(meanwhile(), p.command.Process.Signal(syscall.SIGCONT))
}

// ExitCode waits for the process to exit. It is -1 if the process had to be killed.
func (p *Process) ExitCode() int {
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.Kill()
	}
	return p.command.ProcessState.ExitCode()
}

// CPUTime is what the running process has used so far, in all its threads.
func (p *Process) CPUTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	// After the name come eleven other fields, and then user and system time in hundredths of a second.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(fields[11:], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}

// Log is all that the process has written.
func (p *Process) Log() string {
	content, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// Await is like the function of that name, but gives up as soon as the process exits.
func (p *Process) Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := Await(ctx, func() error {
		select {
		case <-p.exited:
			cancel()
		default:
		}
		return check()
	})
	if err != nil {
		return fmt.Errorf("%w\n%s:\n%s", err, p.logFile, p.Log())
	}
	return nil
}

// AwaitLog waits until the process has written the text.
func (p *Process) AwaitLog(ctx context.Context, text string) error {
	return p.Await(ctx, func() error {
		if !strings.Contains(p.Log(), text) {
			return fmt.Errorf("no %q in the log", text)
		}
		return nil
	})
}
