package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// CRDCache saves each cell from parsing and validating megabytes of CRDs again.
type CRDCache struct {
	cache *memo.Cache
	// parsing and accepting are held during work whose result other cells will want too.
	parsing, accepting sync.Mutex
}

// NewCRDCache keeps its results in a cache.
func NewCRDCache(cache *memo.Cache) *CRDCache { return &CRDCache{cache: cache} }

// Cache returns the cache behind it, or nil for a nil CRDCache.
func (c *CRDCache) Cache() *memo.Cache {
	if c == nil {
		return nil
	}
	return c.cache
}

// CRDRestorer is a cluster that can take a CRD without validating it again.
type CRDRestorer interface {
	RestoreCRD(ctx context.Context, name string, stored []byte) error
	// AwaitControllers waits for the controller manager. A garbage collector that starts after the CRDs are
	// there has the API server prepare every kind, used or not.
	AwaitControllers(ctx context.Context) error
}

// load returns the objects in a folder. It decodes them anew for each caller, so that nothing passes from one cell to another.
func (c *CRDCache) load(dir string) ([]*unstructured.Unstructured, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, file := range files {
		var list unstructured.UnstructuredList
		encoded, err := c.asJSON(filepath.Join(dir, file.Name()))
		if err == nil {
			err = list.UnmarshalJSON(encoded)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return objects, nil
}

// asJSON returns the objects of a YAML file as a List, without their descriptions.
func (c *CRDCache) asJSON(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key := memo.KeyOf("CRDs as JSON", content)
	c.parsing.Lock()
	defer c.parsing.Unlock()
	if encoded, found := c.cache.Get(key); found {
		return encoded, nil
	}
	objects, err := decodeObjects(content)
	if err != nil {
		return nil, err
	}
	list := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, object := range objects {
		dropDescriptions(object)
		list.Items = append(list.Items, *object)
	}
	encoded, err := list.MarshalJSON()
	if err == nil {
		c.cache.Put(key, encoded)
	}
	return encoded, err
}

// restoreCRDs copies CRDs into etcd. Each goes through the API once for each build and configuration of Kubernetes.
func (t *Target) restoreCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	t.StandIn("CRDs that are validated once, and then copied into each etcd")
	if err := t.Restorer.AwaitControllers(ctx); err != nil {
		return err
	}
	keys := map[*unstructured.Unstructured]memo.Key{}
	for _, crd := range crds {
		encoded, _ := crd.MarshalJSON() // It was decoded from JSON.
		keys[crd] = memo.KeyOf("a CRD as stored, without its identity", encoded, []byte(t.APIServer))
	}
	isCached := func(crd *unstructured.Unstructured) bool {
		_, found := t.CRDs.cache.Get(keys[crd])
		return found
	}
	cached, fresh := split(crds, isCached)
	if len(fresh) > 0 {
		t.CRDs.accepting.Lock()
		cached, fresh = split(crds, isCached)
		err := t.putCRDs(ctx, fresh)
		for _, crd := range fresh {
			if err == nil {
				err = t.rememberCRD(ctx, crd.GetName(), keys[crd])
			}
		}
		t.CRDs.accepting.Unlock()
		if err != nil {
			return err
		}
	}
	for _, crd := range cached {
		stored, _ := t.CRDs.cache.Get(keys[crd])
		if err := t.Restorer.RestoreCRD(ctx, crd.GetName(), withIdentity(stored)); err != nil {
			return fmt.Errorf("restoring the CRD %s: %w", crd.GetName(), err)
		}
	}
	return t.awaitServed(ctx, crds)
}

func (t *Target) rememberCRD(ctx context.Context, name string, key memo.Key) error {
	live, err := t.Client.Dynamic.Resource(kube.CRDs).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	live.SetResourceVersion("")
	live.SetUID("")
	live.SetCreationTimestamp(metav1.Time{})
	stored, err := live.MarshalJSON()
	if err == nil {
		t.CRDs.cache.Put(key, stored)
	}
	return err
}

// withIdentity makes a stored CRD this cluster's own, without decoding it. Its keys are sorted, so the first metadata is the CRD's.
func withIdentity(stored []byte) []byte {
	const opening = `"metadata":{`
	identity := fmt.Appendf(nil, `%s"uid":%q,"creationTimestamp":%q,`, opening, uuid.NewUUID(), time.Now().UTC().Format(time.RFC3339))
	return bytes.Replace(stored, []byte(opening), identity, 1)
}
