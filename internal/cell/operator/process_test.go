package operator

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
)

// shop is an operator that runs as a process, on a server with a few objects. It collects its stand-ins.
func shop(t *testing.T) (o *operator, standIns *[]string) {
	t.Helper()
	client, err := kube.Connect(loopbackapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer, known := map[string]string{
			"/api/v1/namespaces/shops/configmaps/settings":     `{"apiVersion":"v1","kind":"ConfigMap","data":{"LEVEL":"debug","ZONE":"a"}}`,
			"/api/v1/namespaces/shops/secrets/login":           `{"apiVersion":"v1","kind":"Secret","data":{"USER":"YWRtaW4="}}`,
			"/api/v1/namespaces/shops/serviceaccounts/a/token": `{"status":{"token":"sample"}}`,
		}[r.URL.Path]
		if !known {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, answer)
	}), "default")
	if err != nil {
		t.Fatal(err)
	}
	definition := &program.Definition{Name: "shop", Role: program.Operator}
	definition.Installation = program.Installation{Release: "shop", Namespace: "shops", Deployment: "shop", Process: &program.Process{}}
	standIns = &[]string{}
	in := &Installation{
		Target:    install.Target{Client: client, Dir: t.TempDir(), StandIn: func(name string) { *standIns = append(*standIns, name) }},
		Script:    &scenario.Script{Programs: program.Catalog{"shop": definition}},
		operators: map[string]*operator{}, StartLimit: time.Minute,
	}
	return in.newOperator("shop"), standIns
}

func objectsOf(t *testing.T, manifest string) []*unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		t.Fatal(err)
	}
	return []*unstructured.Unstructured{object}
}

func TestAProcessIsStartedWithItsArgumentsExpanded(t *testing.T) {
	objects := objectsOf(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      serviceAccountName: a
      containers:
      - command: [/manager, --level=$(LEVEL)]
        args: [--literal=$$(LEVEL)]
        envFrom: [{configMapRef: {name: settings}}]
`)
	release := artifacts.Entry{Dir: t.TempDir()}
	binary := filepath.Join(release.Dir, "bin", "operator")
	if err := errors.Join(os.Mkdir(filepath.Dir(binary), 0o700), os.WriteFile(binary, []byte("#!/bin/sh\necho \"got $* in $ZONE\"\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	// The script ends at once, and that ends the wait for it.
	ctx, ended := context.WithCancelCause(t.Context())
	defer ended(nil)
	o, _ := shop(t)
	o.in.Servers = process.NewGroup(t.TempDir(), ended)
	o.Entry = release
	o.Definition.Process.Args = []string{"--host={host}"}
	err := o.startProcess(ctx, objects, strings.NewReplacer("{host}", "here", "{health}", ""))
	if err == nil {
		err = o.awaitReady(ctx)
	}
	if want := "got --level=debug --literal=$(LEVEL) --host=here in a"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want a log with %q", err, want)
	}
}

func TestWhatNeedsAPodIsRefusedOrNamed(t *testing.T) {
	for _, test := range []struct {
		object, standIns string
		refused          bool
	}{
		{object: "{kind: Deployment, metadata: {name: shop}}"},
		{object: "{kind: DaemonSet, metadata: {name: agent}}", standIns: "shop without its DaemonSet agent"},
		{object: "{kind: APIService, spec: {service: {name: a}}}", refused: true},
		{object: "{kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {service: {name: a}}}]}", refused: true},
		{object: "{kind: CustomResourceDefinition, spec: {conversion: {webhook: {clientConfig: {service: {name: a}}}}}}", refused: true},
	} {
		objects := objectsOf(t, test.object)
		o, standIns := shop(t)
		o.WithoutWorkloads(install.Part{Objects: objects}, false)
		err := o.checkReachable(objects)
		if (err != nil) != test.refused || strings.Join(*standIns, "; ") != test.standIns {
			t.Errorf("%s: got %v, and the stand-ins %q", test.object, err, *standIns)
		}
	}
}
