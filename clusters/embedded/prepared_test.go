package embedded

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

func startFrom(t *testing.T, cache string) *cluster {
	t.Helper()
	return startRelease(t, cache, "1.32.3")
}

func startRelease(t *testing.T, cache, kubernetes string) *cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	spec := clusters.Spec{
		Dir: t.TempDir(), LogDir: t.TempDir(), Binaries: map[string]string{}, OnFailure: func(err error) { t.Error(err) },
		Versions: map[string]string{"kubernetes": kubernetes, "etcd": New().Info().Programs["etcd"][0]},
	}
	for program, release := range spec.Versions {
		entry, err := store.Get(t.Context(), artifacts.Request{Program: program, Version: version.MustParse(release), Report: func(string) {}})
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(spec.Binaries, entry.Binaries())
	}
	started, err := backend{}.Preparing(memo.Open(cache), "a digest").Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := started.Stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return started.(*cluster)
}

// objectsOf lists every object, with what is a cluster's own taken out: times, ids, addresses and its authorities.
func objectsOf(t *testing.T, c *cluster) map[string]any {
	t.Helper()
	config, err := c.restConfig(administrator)
	if err != nil {
		t.Fatal(err)
	}
	served, err := c.admin.Discovery().ServerPreferredResources()
	if err != nil {
		t.Fatal(err)
	}
	resources, _ := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, served))
	objects := map[string]any{}
	for resource := range resources {
		if resource.Resource == "events" {
			continue // They are named after their time.
		}
		list, err := dynamic.NewForConfigOrDie(config).Resource(resource).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range list.Items {
			if object.GetName() == "kubernetes" {
				unstructured.RemoveNestedField(object.Object, "spec", "ports")
			}
			objects[resource.Resource+"/"+object.GetNamespace()+"/"+object.GetName()] = withoutOwn(object.Object)
		}
	}
	return objects
}

func withoutOwn(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(key string, _ any) bool {
			return slices.Contains([]string{"uid", "resourceVersion", "managedFields", "holderIdentity"}, key)
		})
		for key, inner := range value {
			value[key] = withoutOwn(inner)
		}
	case []any:
		for i, inner := range value {
			value[i] = withoutOwn(inner)
		}
	case string:
		if _, err := time.Parse(time.RFC3339, value); err == nil || strings.HasPrefix(value, "-----BEGIN CERTIFICATE") {
			return "its own"
		}
	}
	return value
}

func TestAPreparedClusterHoldsWhatOneFromNothingDoes(t *testing.T) {
	cache := t.TempDir()
	fresh := startFrom(t, cache)
	prepared := startFrom(t, cache)
	if fresh.prepared || !prepared.prepared {
		t.Fatalf("the first was prepared: %v; the second: %v", fresh.prepared, prepared.prepared)
	}
	if err := prepared.AwaitControllers(t.Context()); err != nil {
		t.Fatal(err)
	}
	// The controllers of either may still be starting.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Second) {
		wanted := objectsOf(t, fresh)
		difference := cmp.Diff(wanted, objectsOf(t, prepared))
		if difference == "" && wanted["clusterroles//admin"] != nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("-from nothing +prepared:\n%s", difference)
		}
	}
}

func TestADamagedCopyIsMadeAgain(t *testing.T) {
	cache := t.TempDir()
	key, _ := startFrom(t, cache).preparedKey()
	files, _ := filepath.Glob(cache + "/*/*")
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	if err := os.Truncate(files[0], 5000); err != nil {
		t.Fatal(err)
	}
	if startFrom(t, cache).prepared {
		t.Error("the damaged copy was used")
	}
	var records []record
	stored, _ := memo.Open(cache).Get(key)
	if err := json.Unmarshal(stored, &records); err != nil || len(records) == 0 {
		t.Fatalf("no new copy: %v", err)
	}
	for _, one := range records {
		if strings.Contains(string(one.Value), "-----BEGIN") {
			t.Errorf("%s holds a key or a certificate", one.Key)
		}
	}
}

func TestACopyServesOnlyItsOwnBuildAndGates(t *testing.T) {
	keyOf := func(digest, release string, gates map[string]bool) (memo.Key, bool) {
		spec := clusters.Spec{Versions: map[string]string{"kubernetes": release}, FeatureGates: gates}
		return (&cluster{backend: backend{memo.Open(t.TempDir()), digest}, spec: spec}).preparedKey()
	}
	first, _ := keyOf("a", "1.32.3", nil)
	again, _ := keyOf("a", "1.32.3", nil)
	rebuilt, _ := keyOf("b", "1.32.3", nil)
	gated, _ := keyOf("a", "1.32.3", map[string]bool{"MultiCIDRServiceAllocator": true})
	if first != again || first == rebuilt || first == gated {
		t.Errorf("keys: first %x, again %x, rebuilt %x, gated %x", first, again, rebuilt, gated)
	}
	if _, wanted := keyOf("a", "1.23.6", nil); wanted {
		t.Error("the accounts of 1.23 name their tokens, and must not be copied")
	}
}
