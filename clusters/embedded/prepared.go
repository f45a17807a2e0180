package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// This file keeps the objects with which a control plane fills an empty etcd, and gives later clusters a copy.

// preparedKinds hold no key, certificate, token or address. Every cluster makes the other kinds for itself.
var preparedKinds = []string{
	"apiregistration.k8s.io", "clusterrolebindings", "clusterroles", "flowschemas", "namespaces", "priorityclasses",
	"prioritylevelconfigurations", "rolebindings", "roles", "serviceaccounts",
}

// Preparing returns a backend that keeps those objects in a cache. kubernetes is the digest of the servers' executables.
func (backend) Preparing(cache *memo.Cache, kubernetes string) clusters.Backend {
	return backend{cache: cache, kubernetes: kubernetes}
}

// preparedKey returns the cache key of a new cluster's objects. It is false where they are not cached:
// before 1.24, each service account names a Secret with its token.
func (c *cluster) preparedKey() (memo.Key, bool) {
	if c.cache == nil || c.kubernetes == "" || !isAtLeast(c.spec.Versions["kubernetes"], "1.24") {
		return memo.Key{}, false
	}
	// With no folder and no addresses, the flags are those of every such cluster.
	anywhere := &cluster{spec: clusters.Spec{Versions: c.spec.Versions, FeatureGates: c.spec.FeatureGates}}
	settings := fmt.Sprint(preparedKinds, anywhere.apiServerFlags(), anywhere.controllerManagerFlags())
	return memo.KeyOf("the objects of a new cluster", []byte(c.kubernetes), []byte(settings)), true
}

// restorePrepared copies the cached objects into etcd. It leaves etcd empty if there is no valid copy.
func (c *cluster) restorePrepared(ctx context.Context) error {
	key, wanted := c.preparedKey()
	if !wanted {
		return nil
	}
	var records []record
	stored, _ := c.cache.Get(key)
	c.prepared = json.Unmarshal(stored, &records) == nil && len(records) > 0
	if !c.prepared {
		return nil
	}
	// etcd listens a moment before it has elected itself.
	return await.Success(ctx, await.StartLimit, "etcd to take the prepared objects", func(ctx context.Context) error { return c.putRecords(ctx, records) })
}

// keepPrepared caches the objects of a new cluster. It must run before anything but the control plane has written those kinds.
func (c *cluster) keepPrepared(ctx context.Context) error {
	key, wanted := c.preparedKey()
	if !wanted || c.prepared {
		return nil
	}
	records, err := c.records(ctx)
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(one record) bool {
		kind, _, _ := strings.Cut(strings.TrimPrefix(string(one.Key), "/registry/"), "/")
		return !slices.Contains(preparedKinds, kind)
	})
	encoded, _ := json.Marshal(records) // They hold only bytes.
	c.cache.Put(key, encoded)
	return nil
}
