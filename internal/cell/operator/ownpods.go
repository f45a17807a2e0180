package operator

import (
	"slices"
	"strings"
)

// Runs reports whether a pod, which may have gone, is one of an operator's Deployments.
func (r *Roster) Runs(namespace, pod string) bool {
	return slices.ContainsFunc(r.jobs(), func(j *job) bool {
		return slices.ContainsFunc(j.workloads(), func(w *workload) bool { return w.namespace == namespace && strings.HasPrefix(pod, w.deployment+"-") })
	})
}
