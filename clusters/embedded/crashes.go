package embedded

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const (
	apiServer = "kube-apiserver"
	// maxRestarts is how often an API server that has crashed is started again.
	maxRestarts = 3
)

var (
	// crashLine is what Go writes for a panic or a fatal error, and klog for a fatal message.
	crashLine = regexp.MustCompile(`(?m)^(panic: |fatal error: |F\d{4} )`)
	// machineFault is a fatal error that says nothing about the program.
	machineFault = regexp.MustCompile(`(?m)^(fatal error: .*(out of memory|cannot allocate|newosproc)|runtime: failed to create new OS thread)`)
)

// crashes tracks the crashes of the control plane that a scenario expects.
type crashes struct {
	mu       sync.Mutex
	expected []string
	counts   map[string]int

	// restarting is held while the API server is started again, and guards stopped.
	restarting sync.Mutex
	stopped    bool
}

// ExpectCrashes lets the cluster go on when one of these parts crashes.
func (c *cluster) ExpectCrashes(parts []string) {
	c.crashes.mu.Lock()
	defer c.crashes.mu.Unlock()
	c.crashes.expected = parts
}

// HasCrashed reports whether a part has crashed as expected.
func (c *cluster) HasCrashed(part string) bool {
	c.crashes.mu.Lock()
	defer c.crashes.mu.Unlock()
	return c.crashes.counts[part] > 0
}

// Recover returns once an API server that has crashed answers again.
func (c *cluster) Recover(ctx context.Context) error {
	if !c.HasCrashed(apiServer) {
		return nil
	}
	return await.Success(ctx, await.StartLimit, "the API server to come back from its crash", c.apiServerReady)
}

// allowCrash reports whether the scenario expects this crash.
// It then restarts the API server, as a kubelet would, since nothing can be observed without it. Other parts stay down.
func (c *cluster) allowCrash(part string, log []byte) bool {
	c.crashes.mu.Lock()
	defer c.crashes.mu.Unlock()
	if !slices.Contains(c.crashes.expected, part) || !crashLine.Match(log) || machineFault.Match(log) || c.crashes.counts[part] == maxRestarts {
		return false
	}
	if c.crashes.counts == nil {
		c.crashes.counts = map[string]int{}
	}
	c.crashes.counts[part]++
	if part == apiServer {
		go c.restartAPIServer()
	}
	return true
}

func (c *cluster) restartAPIServer() {
	c.crashes.restarting.Lock()
	defer c.crashes.restarting.Unlock()
	if c.crashes.stopped {
		return
	}
	resume, err := c.servers.Suspend(apiServer)
	if resume != nil {
		err = errors.Join(err, resume())
	}
	if err != nil {
		c.spec.OnFailure(fmt.Errorf("starting the API server after its crash: %w", err))
	}
}

func (c *crashes) stop() {
	c.restarting.Lock()
	defer c.restarting.Unlock()
	c.stopped = true
}
