package kubelet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// A kubelet waits 10 s before a restart, and at most 5 min. Tests have less patience.
const (
	firstBackOff   = 250 * time.Millisecond
	longestBackOff = 10 * time.Second
	retryTime      = 100 * time.Millisecond
)

// pod is a pod that this kubelet runs, on one goroutine.
type pod struct {
	kubelet *Kubelet
	program Program
	address netip.Addr
	dir     string
	// cancel begins the pod's termination.
	cancel context.CancelFunc
	// exists ends with errRemoved when the pod's object goes, and otherwise when the kubelet stops.
	exists context.Context
	forget context.CancelCauseFunc

	object atomic.Pointer[corev1.Pod]
	// container is nil while nothing runs.
	container atomic.Pointer[sandbox.Sandbox]
	ready     atomic.Bool

	status corev1.ContainerStatus
}

// Runs reports whether two containers run the same program.
func Runs(own, other corev1.Container) bool {
	program := func(c corev1.Container) []string { return c.Command[:min(1, len(c.Command))] }
	return own.Image == other.Image && slices.Equal(program(own), program(other))
}

// run returns when the pod has been deleted, or the kubelet stops.
func (p *pod) run(ctx context.Context) {
	spec := p.object.Load().Spec
	at := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == p.program.Container.Name })
	if at < 0 || !Runs(p.program.Container, spec.Containers[at]) {
		p.retry(ctx, "ErrImageNeverPull", func() error { return errors.New("only the image and the command that were installed can run") })
		return
	}
	own := spec.Containers[at]
	volumes := Volumes{Client: p.kubelet.client, Dir: filepath.Join(p.dir, "volumes"), Pod: p.current, StandIn: p.standIn}
	defer volumes.Follow(ctx)()
	p.retry(ctx, "ContainerCreating", func() error { return volumes.Write(ctx) })
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		isInit := container.RestartPolicy == nil && slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.Name == container.Name })
		if isInit && Runs(own, container) {
			p.keepRunning(ctx, container, &volumes, true)
		} else if container.Name != own.Name {
			p.standIn("without its container " + container.Name)
		}
	}
	p.keepRunning(ctx, own, &volumes, false)
}

func (p *pod) standIn(what string) { p.program.StandIn(p.program.Name + " " + what) }

// current returns a copy of the pod with its addresses filled in.
func (p *pod) current() *corev1.Pod {
	object := p.object.Load().DeepCopy()
	object.Status.PodIP = p.address.String()
	object.Status.HostIP = p.program.APIServer.Addr().String()
	return object
}

// retry tries until it works, and meanwhile shows the failure in the pod's status.
func (p *pod) retry(ctx context.Context, reason string, try func() error) {
	for ctx.Err() == nil {
		err := try()
		if err == nil {
			return
		}
		if waiting := p.status.State.Waiting; waiting == nil || waiting.Message != err.Error() {
			p.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: err.Error()}}
			p.updateStatus(ctx)
		}
		sleep(ctx, retryTime)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

// keepRunning starts a container again whenever it ends, or an init container until it succeeds.
func (p *pod) keepRunning(ctx context.Context, container corev1.Container, volumes *Volumes, isInit bool) {
	for backOff := firstBackOff; ctx.Err() == nil; backOff = min(2*backOff, longestBackOff) {
		var running *sandbox.Sandbox
		p.retry(ctx, "CreateContainerError", func() (err error) {
			running, err = p.start(ctx, container, volumes)
			return err
		})
		if running == nil {
			return
		}
		failed := p.monitor(ctx, container, running, isInit)
		done := ctx.Err() != nil || isInit && running.ExitCode == 0
		if !done {
			p.reportEnd(running, failed)
		}
		p.stop(container, running, failed)
		end := &corev1.ContainerStateTerminated{ExitCode: int32(running.ExitCode), Reason: "Error", FinishedAt: metav1.Now()}
		if end.ExitCode == 0 {
			end.Reason = "Completed"
		}
		if ctx.Err() != nil {
			p.status.State = corev1.ContainerState{Terminated: end}
		}
		if done {
			return
		}
		p.status.RestartCount++
		p.status.LastTerminationState.Terminated = end
		p.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		p.updateStatus(ctx)
		p.releaseLeases(ctx)
		sleep(ctx, backOff)
	}
}

// reportEnd tells the program's owner why a container ended.
// It does not wait for one that failed a probe, since a cell could end within its grace period.
func (p *pod) reportEnd(running *sandbox.Sandbox, failed *probe) {
	starts, _ := process.ReadLog(p.program.Log) // A log that cannot be read is empty.
	output := starts[len(starts)-1]
	if failed != nil {
		p.program.Ended(End{Reason: fmt.Sprintf("its %s probe failed: %v", failed.name, failed.failure), Killed: true, Output: output})
		return
	}
	p.program.Ended(End{Reason: fmt.Sprint("exit status ", running.ExitCode), Killed: running.ExitCode > 128, Output: output})
}

func (p *pod) network(running *sandbox.Sandbox) network {
	return network{spec: p.object.Load().Spec, address: p.address, dial: running.Dial, standIn: p.standIn}
}

// monitor probes a running container and keeps its readiness current. It returns when the container or ctx ends, or with a probe that has failed.
func (p *pod) monitor(ctx context.Context, container corev1.Container, running *sandbox.Sandbox, isInit bool) (failed *probe) {
	defer func() {
		p.ready.Store(false)
		p.container.Store(nil)
	}()
	p.container.Store(running)
	if hooks := container.Lifecycle; hooks != nil && hooks.PostStart != nil {
		p.standIn("without its postStart hook")
	}
	if !isInit {
		p.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
		p.updateStatus(ctx)
	}
	probes := newProbes(container, p.network(running))
	for {
		ready, failed := probes.runDue(ctx)
		if failed != nil {
			return failed
		}
		if !isInit && p.ready.Swap(ready) != ready {
			p.updateStatus(ctx)
		}
		select {
		case <-running.Done:
			return nil
		case <-ctx.Done():
			return nil
		case <-time.After(retryTime):
		}
	}
}
