package pod_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/pod"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

// A cluster runs each Job as a real pod.Server in this process, on fake containers.
type cluster struct {
	t       *testing.T
	runtime *containertest.Runtime

	mu      sync.Mutex
	version string
	created []kube.Job
	pods    map[string]*fakePod
	// waitingFor keeps every pod from being scheduled, and isCut makes the cluster unreachable.
	waitingFor string
	isCut      bool
	// refusal, if it is set, is the error of every look.
	refusal error
	// serve stands in for the pod's Laneward, if it is set.
	serve func(ctx context.Context, listener net.Listener, honest func(net.Listener))
}

type fakePod struct {
	address   string
	terminate func()
	exited    chan struct{}
	conns     []net.Conn
	isDeleted bool
	// state, if it is set, is what the cluster says of a pod that has vanished.
	state *kube.State
}

// A fixture is a runner with a cluster. Its methods that take no id are for the lane "fix".
type fixture struct {
	*runnertest.Fixture
	t       *testing.T
	cluster *cluster
}

const clusterSettings = `"kubernetes": {"context": "team", "namespace": "lanes", "registry": "registry.example.test/team", "max_active": 2}`

func newFixture(t *testing.T, files gittest.Files) *fixture {
	t.Helper()
	t.Parallel()
	files["src/a.txt"] = "old\n"
	c := &cluster{t: t, runtime: containertest.New(t), version: "test", pods: map[string]*fakePod{}}
	f := &fixture{Fixture: runnertest.New(t, files), t: t, cluster: c}
	f.Runner.Remote.Cluster = func(context, namespace string) remote.Cluster {
		if context != "team" || namespace != "lanes" {
			t.Errorf("reached for %s of %s", namespace, context)
		}
		return c
	}
	f.configure(clusterSettings)
	return f
}

func (f *fixture) configure(keys string) {
	f.t.Helper()
	writeFile(f.t, f.Runner.Dirs.ConfigFile(), "{"+keys+"}")
}

func (f *fixture) remote(id string, script ...string) runner.Request {
	req := f.Request(id, script...)
	req.Spec.Remote = new(true)
	return req
}

// gate adds a program that waits until open is called. reached gets a value whenever it starts.
func (f *fixture) gate() (reached <-chan struct{}, open func()) {
	starts, opened := make(chan struct{}, 100), make(chan struct{})
	f.cluster.runtime.Programs["gate"] = func(call *containertest.Call, _ []string) int {
		starts <- struct{}{}
		select {
		case <-opened:
			return 0
		case <-call.Context.Done():
			return 137
		}
	}
	return starts, sync.OnceFunc(func() { close(opened) })
}

// agent adds the program "agent", here and on the cluster. It takes one of runs each time, and then repeats the last.
func (f *fixture) agent(runs ...func(*containertest.Call) int) {
	var started atomic.Int32
	program := func(call *containertest.Call, _ []string) int {
		return runs[min(int(started.Add(1)), len(runs))-1](call)
	}
	f.Runtime.Programs["agent"], f.cluster.runtime.Programs["agent"] = program, program
}

// does returns a run for agent.
func does(script ...string) func(*containertest.Call) int {
	return func(call *containertest.Call) int { return call.Run(append([]string{"do"}, script...)...) }
}

// worktree returns the path of the worktree at home.
func (f *fixture) worktree() string { return filepath.Join(f.Lane("fix").Dir, "work") }

// fileA returns what src/a.txt holds there.
func (f *fixture) fileA() string {
	text, _ := os.ReadFile(filepath.Join(f.worktree(), "src/a.txt"))
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func (c *cluster) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
}

func (c *cluster) jobs() (created []kube.Job, left int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pods {
		if !p.isDeleted {
			left++
		}
	}
	return slices.Clone(c.created), left
}

func (c *cluster) latest() *fakePod {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pods[c.created[len(c.created)-1].Name]
}

func (c *cluster) cut(isCut bool) {
	c.change(func() {
		c.isCut = isCut
		for _, p := range c.pods {
			p.hangUp()
		}
	})
}

// vanish ends the latest pod with no chance to hand anything over.
func (c *cluster) vanish(state kube.State) {
	p := c.latest()
	c.change(func() {
		p.state = &state
		p.hangUp()
	})
	p.terminate()
}

// hasVerdict asks the latest pod itself.
func (c *cluster) hasVerdict(t *testing.T) bool {
	conn, err := net.Dial("tcp", c.latest().address)
	if err != nil {
		t.Fatal(err)
	}
	client, err := wire.NewClient(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	news, err := client.News(t.Context(), wire.Seen{})
	return err == nil && news.End != nil
}

func (p *fakePod) hangUp() {
	for _, conn := range p.conns {
		conn.Close()
	}
}

func (c *cluster) Create(_ context.Context, job kube.Job) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCut {
		return kube.ErrUnreachable
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	p := &fakePod{address: listener.Addr().String(), exited: make(chan struct{})}
	p.terminate = func() { cancel(sandbox.Interrupt{Signal: syscall.SIGTERM}) }
	server := &pod.Server{Dir: gittest.TempDir(c.t), Version: c.version, Runtime: func(*image.Pushed) container.Runtime { return c.runtime }}
	honest := func(listener net.Listener) { _ = server.Serve(ctx, listener) }
	serve := c.serve
	go func() {
		defer close(p.exited)
		if serve != nil {
			serve(ctx, listener, honest)
		} else {
			honest(listener)
		}
	}()
	c.t.Cleanup(func() {
		p.terminate()
		listener.Close()
		<-p.exited
	})
	c.created, c.pods[job.Name] = append(c.created, job), p
	return nil
}

func (c *cluster) Look(_ context.Context, job string) (kube.State, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pods[job]
	switch {
	case c.isCut:
		return kube.State{}, kube.ErrUnreachable
	case c.refusal != nil:
		return kube.State{}, c.refusal
	case p == nil:
		return kube.State{Phase: kube.Absent}, nil
	case p.state != nil:
		return *p.state, nil
	case c.waitingFor != "":
		return kube.State{Phase: kube.Waiting, Pod: job, Why: c.waitingFor}, nil
	}
	select {
	case <-p.exited:
		return kube.State{Phase: kube.Ended, Pod: job}, nil
	default:
		return kube.State{Phase: kube.Running, Pod: job}, nil
	}
}

func (c *cluster) Connect(_ context.Context, name string) (net.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pods[name]
	if c.isCut || p.state != nil {
		return nil, kube.ErrUnreachable
	}
	conn, err := net.Dial("tcp", p.address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", kube.ErrUnreachable, err)
	}
	p.conns = append(p.conns, conn)
	return conn, nil
}

func (c *cluster) Delete(_ context.Context, job string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCut {
		return kube.ErrUnreachable
	}
	if p := c.pods[job]; p != nil {
		p.isDeleted = true
		p.terminate()
	}
	return nil
}
