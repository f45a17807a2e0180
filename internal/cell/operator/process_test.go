package operator

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

func TestAProcessIsStartedWithItsArgumentsExpanded(t *testing.T) {
	objects, err := decodeObjects([]byte(`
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
`))
	if err != nil {
		t.Fatal(err)
	}
	release := artifacts.Entry{Dir: t.TempDir()}
	binary := filepath.Join(release.Dir, "bin", "operator")
	if err := errors.Join(os.Mkdir(filepath.Dir(binary), 0o700), os.WriteFile(binary, []byte("#!/bin/sh\necho \"got $* in $ZONE\"\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	// The script ends at once, and that ends the wait for it.
	ctx, ended := context.WithCancelCause(t.Context())
	defer ended(nil)
	in, _ := shop(t, nil)
	in.Dir = t.TempDir()
	in.StartLimit = time.Minute
	in.Servers = process.NewGroup(t.TempDir(), ended)
	in.Programs = map[string]artifacts.Entry{"shop": release}
	in.Script.Programs["shop"].Process = &program.Process{Args: []string{"--host={host}"}}
	err = in.newJob("shop").startServer(ctx, objects, strings.NewReplacer("{host}", "here", "{health}", ""))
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
		objects, err := decodeObjects([]byte(test.object))
		if err != nil {
			t.Fatal(err)
		}
		in, standIns := shop(t, nil)
		in.Script.Programs["shop"].Process = &program.Process{}
		j := in.newJob("shop")
		j.withoutIdle(objects, false)
		err = j.checkReachable(objects)
		if (err != nil) != test.refused || strings.Join(*standIns, "; ") != test.standIns {
			t.Errorf("%s: got %v, and the stand-ins %q", test.object, err, *standIns)
		}
	}
}
