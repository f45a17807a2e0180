package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const shopChart = "{apiVersion: v2, name: shop, version: 1.0.0}"

func firstName(t *testing.T, r *Release) string {
	t.Helper()
	objects, err := r.objects(r.parts(map[string]any{})[0])
	if err != nil {
		t.Fatal(err)
	}
	return objects[0].GetName()
}

func TestAChartCanLookUpObjectsAtItsFirstInstall(t *testing.T) {
	r, _ := shop(t, map[string]string{
		"Chart.yaml":       shopChart,
		"templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ (lookup "v1" "ConfigMap" "shops" "settings").data.LEVEL }}"}}`,
	})
	if name := firstName(t, r); name != "debug" {
		t.Errorf("got %q", name)
	}
}

func TestImportedManifestsWinOverTheDefinitionsFiles(t *testing.T) {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}"
	r, _ := shop(t, map[string]string{"a.yaml": fmt.Sprintf(object, "own")})
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "manifests.yaml"), fmt.Appendf(nil, object, "entry"), 0o644); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{artifacts.Imported: "entry", "gomod": "own"} {
		r.Entry = artifacts.Entry{Source: source, Dir: dir}
		if name := firstName(t, r); name != want {
			t.Errorf("from %s it is %q", source, name)
		}
	}
}

func TestOnlyTheHooksThatWouldStayAreCreated(t *testing.T) {
	hook := func(kind, name, annotations string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {helm.sh/hook: %s}}}\n---\n", kind, name, annotations)
	}
	r, standIns := shop(t, map[string]string{
		"Chart.yaml": shopChart,
		"templates/a.yaml": hook("Secret", "last", "post-install") + hook("Secret", "first", "pre-install") + hook("Job", "job", "pre-install") +
			hook("Secret", "brief", "pre-install, helm.sh/hook-delete-policy: hook-succeeded") + "{apiVersion: v1, kind: Service, metadata: {name: plain}}",
	})
	objects, err := r.objects(r.parts(map[string]any{})[0])
	var names []string
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	if fmt.Sprint(names) != "[first plain last]" || len(*standIns) == 0 {
		t.Errorf("got %v and the stand-ins %q: %v", names, *standIns, err)
	}
}

func TestAContainerIsNotGuessed(t *testing.T) {
	for names, want := range map[string]string{"only": "only", "agent manager helper": "manager", "agent shop": "shop", "agent helper": ""} {
		var containers []corev1.Container
		for name := range strings.FieldsSeq(names) {
			containers = append(containers, corev1.Container{Name: name})
		}
		if got, err := chooseContainer(containers, "shop"); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", names, got, err)
		}
	}
}

func TestAContainerGetsWhatItsImageWouldGiveIt(t *testing.T) {
	for container, want := range map[string]string{
		"{name: a}":                "[--first --usual] A=image",
		"{name: a, args: [--own]}": "[--first --own] A=image",
		"{command: [/m], env: [{name: A, value: own}]}": "[] A=own",
	} {
		objects, _ := decodeObjects([]byte("{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {containers: [" + container + "]}}}}"))
		r, _ := shop(t, nil)
		r.Definition.Dockerfile = program.Dockerfile{Entrypoint: []string{"/m", "--first"}, Cmd: []string{"--usual"}, Env: []string{"A=image"}}
		err := r.patch(objects)
		_, own, _ := r.Main().FindPod(objects)
		if got := fmt.Sprintf("%v A=%s", own.Args, own.Env[0].Value); err != nil || got != want {
			t.Errorf("%s: got %s, %v", container, got, err)
		}
	}
}

func TestAnAddOnThatTheReleaseLacksIsNamedWithTheWayToSupplyIt(t *testing.T) {
	addOns := artifacts.Entry{Name: "shop-addons", Version: "1.0.0", Dir: t.TempDir()}
	if err := os.MkdirAll(addOns.Chart("cart"), 0o700); err != nil {
		t.Fatal(err)
	}
	r, _ := shop(t, nil)
	r.Settings.AddOns = []string{"cart"}
	if err := r.CheckAddOns(addOns); err != nil {
		t.Error(err)
	}
	r.Settings.AddOns = []string{"cart", "warehouse"}
	if err := fmt.Sprint(r.CheckAddOns(addOns)); !strings.Contains(err, `"warehouse"`) || !strings.Contains(err, "artifacts import shop-addons=1.0.0") {
		t.Errorf("got %s", err)
	}
}
