package operator

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
)

func TestAProcessGetsItsContainersVariablesOrIsToldWhyNot(t *testing.T) {
	for _, test := range []struct{ name, container, want, standIns, failure string }{
		{
			name:      "envFrom, with a prefix",
			container: "envFrom: [{configMapRef: {name: settings}}, {prefix: DB_, secretRef: {name: login}}]",
			want:      "DB_USER=admin LEVEL=debug ZONE=a",
		},
		{
			name:      "env over envFrom",
			container: "{envFrom: [{configMapRef: {name: settings}}], env: [{name: ZONE, value: $(ZONE)-$(LEVEL)}]}",
			want:      "LEVEL=debug ZONE=a-debug",
		},
		{
			name:      "only earlier variables are put in",
			container: "env: [{name: A, value: $(B)}, {name: B, value: b}, {name: C, value: $(B)/$$(B)/$B/$(B}]",
			want:      "A=$(B) B=b C=b/$(B)/$B/$(B",
		},
		{
			name:      "keys",
			container: "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: ZONE}}}, {name: B, valueFrom: {secretKeyRef: {name: login, key: USER}}}]",
			want:      "A=a B=admin",
		},
		{
			name:      "fields",
			container: "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, {name: B, valueFrom: {fieldRef: {fieldPath: spec.serviceAccountName}}}]",
			want:      "A=shops B=default",
		},
		{
			name:      "optional and missing",
			container: "{envFrom: [{secretRef: {name: other, optional: true}}], env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: other, optional: true}}}]}",
		},
		{
			name:      "a field that only a pod has",
			container: "env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]",
			want:      "IP=", standIns: "shop without a value for its variable IP",
		},
		{
			name:      "a resource limit",
			container: "env: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]",
			standIns:  "shop without a value for its variable GOMEMLIMIT",
		},
		{name: "a missing source", container: "envFrom: [{configMapRef: {name: other}}]", failure: "envFrom: "},
		{name: "a missing Secret", container: "env: [{name: A, valueFrom: {secretKeyRef: {name: other, key: USER}}}]", failure: "variable A: "},
		{
			name:      "a missing key of a Secret",
			container: "env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: other}}}]",
			failure:   "variable A: couldn't find key other in Secret",
		},
		{
			name:      "a missing key of a ConfigMap",
			container: "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: other}}}]",
			failure:   "variable A: couldn't find key other in ConfigMap",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			var container corev1.Container
			if err := yaml.UnmarshalStrict([]byte(test.container), &container); err != nil {
				t.Fatal(err)
			}
			o, standIns := shop(t)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shops"}, Spec: corev1.PodSpec{ServiceAccountName: "default"}}
			all := kubelet.Variables{}
			err := kubelet.Resolver{Client: o.Client.Typed, Pod: pod, StandIn: o.Differs}.Add(t.Context(), all, container)
			if (err != nil) != (test.failure != "") || err != nil && !strings.HasPrefix(err.Error(), test.failure) {
				t.Errorf("got the error %v; want %q", err, test.failure)
			}
			if got := strings.Join(all.List(), " "); got != test.want {
				t.Errorf("got %q; want %q", got, test.want)
			}
			if got := strings.Join(*standIns, "; "); got != test.standIns {
				t.Errorf("the stand-ins are %q; want %q", got, test.standIns)
			}
		})
	}
}
