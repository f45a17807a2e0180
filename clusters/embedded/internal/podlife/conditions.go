package podlife

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (l *Life) setConditions() {
	var incomplete, unready []string
	for _, c := range l.pod.Spec.InitContainers {
		if !l.statusOf(c).Ready && !l.initialized() {
			incomplete = append(incomplete, c.Name)
		}
	}
	sidecars := slices.DeleteFunc(slices.Clone(l.pod.Spec.InitContainers), func(c corev1.Container) bool { return !isSidecar(c) })
	for _, c := range slices.Concat(sidecars, l.pod.Spec.Containers) {
		if !l.statusOf(c).Ready {
			unready = append(unready, c.Name)
		}
	}

	initialized := corev1.PodCondition{Status: corev1.ConditionTrue}
	sandbox, containers, ready := initialized, initialized, initialized
	if len(incomplete) > 0 {
		initialized = unmet("ContainersNotInitialized", fmt.Sprint("containers with incomplete status: ", incomplete))
	}
	if l.Status.PodIP == "" || l.ended() {
		sandbox = unmet("", "")
	}
	switch closed := l.closedGates(); {
	case l.Status.Phase == corev1.PodSucceeded:
		containers = unmet("PodCompleted", "")
		initialized.Reason = containers.Reason
	case l.Status.Phase == corev1.PodFailed:
		containers = unmet("PodFailed", "")
	case len(unready) > 0:
		containers = unmet("ContainersNotReady", fmt.Sprint("containers with unready status: ", unready))
	case len(closed) > 0:
		ready = unmet("ReadinessGatesNotReady", strings.Join(closed, ", "))
	}
	if containers.Status != corev1.ConditionTrue {
		ready = containers
	}

	if l.node.ReportsSandbox && !l.adopted {
		l.setCondition(corev1.PodReadyToStartContainers, sandbox)
	}
	l.setCondition(corev1.PodInitialized, initialized)
	l.setCondition(corev1.PodReady, ready)
	l.setCondition(corev1.ContainersReady, containers)
	l.setCondition(corev1.PodScheduled, corev1.PodCondition{Status: corev1.ConditionTrue})
}

func unmet(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

func indexOf(conditions []corev1.PodCondition, kind corev1.PodConditionType) int {
	return slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

func (l *Life) setCondition(kind corev1.PodConditionType, condition corev1.PodCondition) {
	condition.Type, condition.LastTransitionTime, condition.ObservedGeneration = kind, metav1.NewTime(l.now), l.pod.Generation
	at := indexOf(l.Status.Conditions, kind)
	if at < 0 {
		l.Status.Conditions = append(l.Status.Conditions, condition)
		return
	}
	if was := l.Status.Conditions[at]; was.Status == condition.Status {
		condition.LastTransitionTime = was.LastTransitionTime
	}
	l.Status.Conditions[at] = condition
}

// closedGates has a sentence for each readiness gate whose condition is not true.
func (l *Life) closedGates() (closed []string) {
	for _, gate := range l.pod.Spec.ReadinessGates {
		if at := indexOf(l.pod.Status.Conditions, gate.ConditionType); at < 0 {
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		} else if status := l.pod.Status.Conditions[at].Status; status != corev1.ConditionTrue {
			closed = append(closed, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, gate.ConditionType, status))
		}
	}
	return closed
}
