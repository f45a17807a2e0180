package probe

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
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
	// panicPattern matches a panic that ends a Go program, and one that controller-runtime or net/http has caught.
	panicPattern = `panic: |Observed a panic|panic serving|^fatal error: `
	// podStartDelay is the shortest with which loops run as they do on real nodes.
	podStartDelay = time.Second
	pollInterval  = 250 * time.Millisecond
)

var (
	panicLine = regexp.MustCompile("(?m)" + panicPattern)
	// An operator that cannot decode one object sees none of that kind, in any trial.
	decodeError   = regexp.MustCompile(`(?i)(failed to (list|watch)|unable to decode an event).*(unmarshal|invalid duration|quantities must|parsing time|illegal base64)`)
	namespaceName = regexp.MustCompile(`probe-\d{5}`)
)

// breakdown is trouble that spoils every trial that is running.
type breakdown struct {
	line     string
	panicked bool
}

func (b breakdown) Error() string { return b.line }

// cluster is shared by the trials, which run side by side in namespaces of their own.
type cluster struct {
	*stack.Stack
	*observe.Recorder
	handle   *cell.Cluster
	operator string
	// ctx ends with a breakdown.
	ctx       context.Context
	breakDown context.CancelCauseFunc
	reading   sync.WaitGroup

	// panics maps a namespace to the first panic that names it.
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
	script.Install = map[string]scenario.Install{operator: {MayCrashWith: panicLine}}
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

// follow watches the operator's log for panics. One that names no trial's namespace is a breakdown.
func (c *cluster) follow(file string) {
	log, err := os.Open(file)
	if err != nil {
		c.breakDown(err)
		return
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(0, io.SeekEnd) // At worst it reads the start too.
	var unplaced string
	for unread := []byte{}; c.ctx.Err() == nil; time.Sleep(pollInterval) {
		more, _ := io.ReadAll(log) // The next read tries again.
		unread = append(unread, more...)
		whole := bytes.LastIndexByte(unread, '\n') + 1
		first, placed := c.read(string(unread[:whole]))
		unread = unread[whole:]
		switch {
		case c.HasCrashed(c.operator), unplaced != "" && !placed:
			c.breakDown(breakdown{strings.TrimSpace(unplaced + first), true})
		case placed:
			unplaced = ""
		default:
			unplaced = first // The line that names its namespace may follow.
		}
	}
}

// read returns the first line about a panic, and whether any of them named its trial.
func (c *cluster) read(text string) (first string, placed bool) {
	for line := range strings.Lines(text) {
		if decodeError.MatchString(line) {
			c.breakDown(breakdown{line: "the operator cannot read the resource: " + shorten(decodeError.FindString(line))})
		}
		at := panicLine.FindStringIndex(line)
		if at == nil {
			continue
		}
		if first == "" {
			first = panicMessage(line[at[0]:])
		}
		if namespace := namespaceName.FindString(line); namespace != "" {
			c.panics.LoadOrStore(namespace, first)
			placed = true
		}
	}
	return first, placed
}

var statedPanic = regexp.MustCompile(`panic"?(?:=|: ?)"?([^"\\\n]+)`)

// panicMessage leaves out the other fields of a structured line.
func panicMessage(line string) string {
	if match := statedPanic.FindStringSubmatch(line); match != nil {
		line = match[1]
	}
	return shorten(strings.TrimSpace(line))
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
