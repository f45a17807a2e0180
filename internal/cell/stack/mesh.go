package stack

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/mesh"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const (
	meshFile = "mesh.yaml"
	// existingMeshLimit outlasts two calls to a webhook that time out.
	existingMeshLimit = 30 * time.Second
	meshReadLimit     = 15 * time.Second
)

// awaitMesh waits until the API server gets an answer from a mesh's control plane, which may be later than it is ready.
func (s *Stack) awaitMesh(ctx context.Context, axis string) (err error) {
	definition := s.Script.Programs[axis]
	if !definition.Mesh {
		return nil
	}
	s.mesh, err = mesh.Connect(s.Client.Config)
	if err != nil {
		return err
	}
	s.Report("waiting for " + definition.Release + " to serve")
	switch {
	case s.Existing:
		s.meshProof, err = s.mesh.AwaitExisting(ctx, s.Client.Namespace, existingMeshLimit)
	case !s.HasCrashed(axis):
		s.meshProof, err = s.mesh.AwaitInstalled(ctx, await.StartLimit)
	}
	return err
}

// SaveMesh writes the mesh's configuration into a folder. It fails only on the disk: what the cluster withholds is noted in the file.
func (s *Stack) SaveMesh(ctx context.Context, dir string) error {
	if s.mesh == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, meshReadLimit)
	defer cancel()
	var config mesh.Config
	if s.Existing {
		config = s.mesh.ReadAround(ctx, s.Client.Namespace)
	} else {
		config = s.mesh.ReadAll(ctx)
	}
	if s.meshProof != "" {
		config.Notes = slices.Insert(config.Notes, 0, s.meshProof)
	}
	return os.WriteFile(filepath.Join(dir, meshFile), config.YAML(), 0o644)
}
