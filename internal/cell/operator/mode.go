package operator

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// ErrNeedsPods marks an operator that cannot run as a process, on a machine that cannot run it as a pod.
var ErrNeedsPods = errors.New("this machine forbids the user namespaces in which it would run as a pod")

// NeedsPods says what in a definition rules out a plain process, or returns "".
func NeedsPods(definition *program.Definition) string {
	switch {
	case definition.Process == nil:
		return "its definition has no process"
	case definition.Deployments != nil:
		return "it has several Deployments"
	}
	return ""
}

// CannotRunPods returns nil if the embedded backend can run pods here. Its error goes on from why one is needed.
func CannotRunPods(why string) error {
	if sandbox.Forbidden() == nil {
		return nil
	}
	return fmt.Errorf("%s, and %w; %s, or use --backend kind", why, ErrNeedsPods, sandbox.Remedy())
}

// startBeside takes a process wherever the definition and the input allow one, so that a definition behaves alike on every machine.
func (j *job) startBeside(ctx context.Context) error {
	why := NeedsPods(j.definition)
	if why == "" && j.Simulated.Confined() {
		why = outside.ErrNoConsent.Error() + " to run as a process"
	}
	if why == "" {
		err := j.startProcess(ctx)
		unreachable, is := errors.AsType[unreachableError](err)
		if !is {
			return err
		}
		why = unreachable.Error()
	}
	if err := CannotRunPods(why); err != nil {
		return err
	}
	return j.startInSandboxes(ctx)
}

// unreachableError names an object with which the API server would call a process that it cannot reach.
type unreachableError struct{ kind, name string }

func (u unreachableError) Error() string {
	return fmt.Sprintf("the API server calls it through a Service, for %s %s", u.kind, u.name)
}

func (j *job) checkReachable(objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if len(kube.Calls(object)) > 0 && (object.GetKind() == "APIService" || !j.definition.Process.MovesWebhooks()) {
			return unreachableError{object.GetKind(), object.GetName()}
		}
	}
	return nil
}
