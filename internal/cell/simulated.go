package cell

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/kuberepro/kuberepro/clusters"
)

// nodeRequests matches the API server's counters of the requests that it passes on to a kubelet or a container.
var nodeRequests = regexp.MustCompile(`(?m)^apiserver_request_total\{.*\bresource="(pods|services|nodes)",.*\bsubresource="(log|exec|attach|portforward|proxy)"`)

// metSimulatedNode returns a line that says how a guest's requests met the simulated node, or "" if they did not.
// It only explains a failure, so what cannot be read is left out.
func (r *run) metSimulatedNode(ctx context.Context) string {
	if _, podsRun := r.cluster.(clusters.ContainerCluster); podsRun {
		return ""
	}
	var met []string
	if asked := r.askedOfNode(ctx); len(asked) > 0 {
		met = append(met, "it asked for "+english.WordSeries(asked, "and")+", which only a real node serves")
	}
	if pods := r.simulatedPods(ctx); len(pods) > 0 {
		met = append(met, fmt.Sprintf("%s ran no container (%s)", english.Plural(len(pods), "pod", ""), strings.Join(pods[:min(len(pods), 3)], ", ")))
	}
	if met == nil {
		return ""
	}
	return "\nThe command met the simulated node: " + strings.Join(met, ", and ") + ". If the failure rests on that, run it with --backend kind."
}

// askedOfNode lists the requests that only a real node serves. It reads the API server's metrics, since the audit log holds no reads.
func (r *run) askedOfNode(ctx context.Context) (asked []string) {
	metrics, _ := r.client.Typed.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	for _, match := range nodeRequests.FindAllSubmatch(metrics, -1) {
		asked = append(asked, fmt.Sprintf("%s/%s", match[1], match[2]))
	}
	return slices.Compact(slices.Sorted(slices.Values(asked)))
}

// simulatedPods names the pods of the steps.
func (r *run) simulatedPods(ctx context.Context) (names []string) {
	_ = r.observer.CatchUp()
	pods, _ := r.podsOfSteps(ctx)
	for _, pod := range pods {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
