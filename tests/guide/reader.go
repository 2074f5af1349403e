package guide

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// patience is how long a reader looks again for what a page promises.
const patience = time.Minute

// looks finds the commands that change nothing, and whose answer depends on how soon they are typed.
var looks = regexp.MustCompile(`^kubectl (-n \S+ )?(get|events|logs|wait) |sunward (status|holds) `)

// Reader types commands in a folder that looks like a checkout, with the built programs on its path.
type Reader struct {
	Env []string
	// Meanwhile brings about what the pages' comments of that name say.
	Meanwhile map[string]func() error
	// Type may change a command before it is run, or answer in its place.
	Type func(command string, run func(string) (string, error)) (string, error)
	// InCluster runs the commands of the blocks that need a cluster, in place of the others.
	InCluster bool
	// Feeds stands in for the hosted services.
	Feeds *httptest.Server

	ctx        context.Context
	root, dir  string
	background []*exec.Cmd
}

// NewReader takes the checkout, an empty folder to work in, and the folders of the programs.
func NewReader(ctx context.Context, root, dir string, programs ...string) (_ *Reader, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	r := &Reader{dir: dir, ctx: ctx, root: root, Feeds: startFeeds()}
	// No kubeconfig of the user's may lead a command elsewhere, and the proxy keeps a feed from its real service.
	r.Env = []string{"HOME=" + dir, "https_proxy=" + r.Feeds.URL, "PATH=" + strings.Join(append(programs, os.Getenv("PATH")), ":")}
	r.Type = func(command string, run func(string) (string, error)) (string, error) { return run(command) }
	return r, errors.Join(os.Mkdir(filepath.Join(dir, "build"), 0o700),
		os.Symlink(programs[0], filepath.Join(dir, "build", "bin")),
		os.Symlink(filepath.Join(root, "examples"), filepath.Join(dir, "examples")),
		os.Symlink(filepath.Join(root, "manifests"), filepath.Join(dir, "manifests")))
}

// Close ends the commands that run in the background, and the feeds.
func (r *Reader) Close() {
	for _, process := range r.background {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	r.Feeds.Close()
}

// Run gives all that a command prints.
func (r *Reader) Run(command string) (string, error) { return r.Type(command, r.run) }

func (r *Reader) run(command string) (string, error) {
	command, inBackground := strings.CutSuffix(command, " &")
	if inBackground {
		command = "exec " + command
	}
	shell := exec.CommandContext(r.ctx, "bash", "-euo", "pipefail", "-c", command)
	shell.Dir, shell.Env = r.dir, r.Env
	shell.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if !inBackground {
		output, err := shell.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return string(output), nil
	}
	err := shell.Start()
	if err == nil {
		r.background = append(r.background, shell)
	}
	return "", err
}

// Follow takes a page by its path in the checkout. It goes on after a wrong output, so that one run shows them all.
func (r *Reader) Follow(page string) error {
	text, err := os.ReadFile(filepath.Join(r.root, page))
	if err != nil {
		return err
	}
	blocks, err := parse(string(text))
	if err != nil {
		return fmt.Errorf("%s:%w", page, err)
	}
	var wrong error
	for _, b := range blocks {
		if b.file == "" && b.needsCluster() != r.InCluster {
			continue
		}
		if err := r.prepare(b); err != nil {
			return errors.Join(wrong, fmt.Errorf("%s:%d: %w", page, b.line, err))
		}
		for _, c := range b.commands {
			wait := patience
			if wrong != nil {
				wait /= 4 // The page has failed already.
			}
			if err := r.check(c, wait); err != nil {
				wrong = errors.Join(wrong, fmt.Errorf("%s:%d: %s: %w", page, c.line, c.text, err))
			}
		}
	}
	return wrong
}

func (r *Reader) prepare(b block) error {
	for _, what := range b.meanwhile {
		happen := r.Meanwhile[what]
		if happen == nil {
			return fmt.Errorf("this test cannot bring about %q", what)
		}
		if err := happen(); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
	if b.file == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(r.dir, b.file), []byte(b.content), 0o600)
}

// progress is printed by any phase of a run that is slow, as all may be on a busy machine.
var progress = regexp.MustCompile(`(?m)^[A-Z][a-z ]+: \d+%(, about .* left)?\n`)

func (r *Reader) check(c command, wait time.Duration) error {
	for deadline := time.Now().Add(wait); ; time.Sleep(500 * time.Millisecond) {
		output, err := r.Run(c.text)
		if err == nil && c.shown != nil {
			if err = compare(c.shown, progress.ReplaceAllString(output, "")); err != nil {
				err = fmt.Errorf("%w:\n%s", err, output)
			}
		}
		if err == nil || !looks.MatchString(c.text) || time.Now().After(deadline) {
			return err
		}
	}
}
