package probe

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const (
	// podStartDelay is the shortest with which loops run as they do on real nodes.
	podStartDelay = time.Second
	pollInterval  = 250 * time.Millisecond
)

// cluster is shared by the trials, which run side by side in namespaces of their own.
type cluster struct {
	*stack.Stack
	*observe.Recorder
	handle   *cell.Cluster
	operator string
	// ctx ends with a breakdown: trouble that spoils every trial that is running.
	ctx       context.Context
	breakDown context.CancelCauseFunc
	reading   sync.WaitGroup

	// panics maps a namespace to the first crash.Crash that names it.
	panics sync.Map
	// disturbances counts those that are going on, and calmSince is when the last one ended.
	disturbances atomic.Int32
	calmSince    atomic.Int64
	restarting   sync.Mutex
}

func openCluster(ctx context.Context, spec cell.Spec, operator string) (*cluster, error) {
	script := *spec.Script
	script.Proxied = true
	script.Simulation.PodStartDelay = podStartDelay
	script.Install = map[string]scenario.Install{operator: {MayCrashWith: regexp.MustCompile("(?m)" + panicPattern)}}
	spec.Script = &script
	spec.Report = func(string) {}
	opened, err := cell.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	c := &cluster{Stack: opened.Stack(), Recorder: opened.Recorder(), handle: opened, operator: operator}
	c.ctx, c.breakDown = context.WithCancelCause(opened.Context())
	for _, file := range c.LogFiles(operator) {
		c.reading.Go(func() { c.follow(file) })
	}
	return c, nil
}

func (c *cluster) close() error {
	c.breakDown(nil)
	c.reading.Wait()
	return c.handle.Close()
}

// until returns a context that ends with the cluster's, or with another.
func (c *cluster) until(other context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(c.ctx)
	detach := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}

// disturb marks a time, until end is called, in which the operator's silence does not mean that a sequence has settled.
func (c *cluster) disturb() (end func()) {
	c.disturbances.Add(1)
	return func() {
		c.calmSince.Store(time.Now().UnixNano())
		c.disturbances.Add(-1)
	}
}

func (c *cluster) lastDisturbed() time.Time {
	if c.disturbances.Load() > 0 {
		return time.Now()
	}
	return time.Unix(0, c.calmSince.Load())
}

func (c *cluster) restartOperator() error {
	c.restarting.Lock()
	defer c.restarting.Unlock()
	err := c.Restart(c.ctx, c.operator)
	if err != nil {
		c.breakDown(fmt.Errorf("restarting the operator: %w", err))
	}
	return err
}

// byOperator reports whether the operator made a write. The service accounts of Kubernetes' own controllers are in kube-system.
func byOperator(event *timeline.Event) bool {
	return strings.HasPrefix(event.Actor, "system:serviceaccount:") && !strings.HasPrefix(event.Actor, "system:serviceaccount:kube-system:")
}
