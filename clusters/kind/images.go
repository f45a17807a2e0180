package kind

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

//go:embed internal/standin/*.go
var standInSource embed.FS

// nonRoot satisfies charts that ask for runAsNonRoot.
const nonRoot = "65532"

// programImage describes images that hold one static executable.
type programImage struct {
	executable []byte
	// paths are where the executable is found. The first is the entry point.
	paths      []string
	user, arch string
}

func standInImage(executable []byte, arch string) programImage {
	return programImage{executable, []string{"/standin", "/bin/true"}, nonRoot, arch}
}

func compileStandIn(arch string) ([]byte, error) {
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Remove() }()
	dir := filepath.Join(folder.Path, "internal", "standin")
	if err := os.CopyFS(folder.Path, standInSource); err != nil {
		return nil, err
	}
	env := []string{"GOOS=linux", "GOARCH=" + arch, "CGO_ENABLED=0", "GOWORK=off"}
	if _, err := process.Output(context.Background(), dir, env, "go", "build", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", "-o", "standin", "main.go", "relay.go"); err != nil {
		return nil, fmt.Errorf("the stand-in container is compiled with Go: %w", err)
	}
	return os.ReadFile(filepath.Join(dir, "standin"))
}

// load is an image that the harness puts on the nodes. With neither file it is a stand-in.
type load struct{ Name, Executable, Archive string }

func (c *cluster) LoadProgram(_ context.Context, image, executable string) error {
	return c.load(load{Name: image, Executable: executable})
}

func (c *cluster) LoadImage(_ context.Context, image, archive string) error {
	return c.load(load{Name: image, Archive: archive})
}

func (c *cluster) LoadStandIns(_ context.Context, images ...string) error {
	var loads []load
	for _, image := range images {
		if !c.registry.offers(load{Name: image}) {
			loads = append(loads, load{Name: image})
		}
	}
	return c.load(loads...)
}

// load puts images on each node, and lets the registry serve them too.
func (c *cluster) load(loads ...load) error {
	if len(loads) == 0 {
		return nil
	}
	var names []string
	for _, one := range loads {
		names = append(names, one.Name)
	}
	if err := c.registry.offer(loads); err != nil {
		return err
	}
	archive, err := archiveOf(c.registry.loadedImage, names...)
	if err != nil {
		return err
	}
	for _, node := range c.nodes {
		err = errors.Join(err, withOutput(nodeutils.LoadImageArchive(node, bytes.NewReader(archive))))
	}
	return err
}

// offer makes images available to pulls.
func (r *registry) offer(loads []load) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, one := range loads {
		tag, err := name.NewTag(one.Name)
		if err != nil {
			return fmt.Errorf("the image %s: %w", one.Name, err)
		}
		r.loaded[tag.Name()] = one
	}
	return nil
}

func (r *registry) offers(wanted load) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(r.loaded)), wanted)
}

// loadedImage returns nil for an image that has not been offered.
func (r *registry) loadedImage(image string) (v1.Image, error) {
	reference, err := name.ParseReference(image)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	found, offered := r.loaded[reference.Name()]
	r.mu.Unlock()
	switch {
	case !offered:
		return nil, nil //nolint:nilnil // The caller looks elsewhere.
	case found.Archive != "":
		return tarball.ImageFromPath(found.Archive, nil)
	case found.Executable == "":
		return r.standIn.named(found.Name)
	}
	content, err := os.ReadFile(found.Executable)
	if err != nil {
		return nil, err
	}
	return programImage{content, []string{"/" + filepath.Base(found.Executable)}, nonRoot, r.standIn.arch}.named(found.Name)
}

// archiveOf makes an archive as `docker save` does.
func archiveOf(imageFor func(name string) (v1.Image, error), names ...string) ([]byte, error) {
	images := map[name.Tag]v1.Image{}
	for _, text := range names {
		tag, err := name.NewTag(text)
		if err == nil {
			images[tag], err = imageFor(text)
		}
		if err != nil {
			return nil, fmt.Errorf("the image %s: %w", text, err)
		}
	}
	var archive bytes.Buffer
	err := tarball.MultiWrite(images, &archive)
	return archive.Bytes(), err
}

// named makes the image for one name. Its layer is not compressed, since it is unpacked at once.
func (p programImage) named(name string) (v1.Image, error) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err := files.WriteHeader(&tar.Header{Name: p.paths[0][1:], Mode: 0o755, Size: int64(len(p.executable))})
	_, writeErr := files.Write(p.executable)
	for _, path := range p.paths[1:] {
		err = errors.Join(err, files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: path[1:], Linkname: p.paths[0], Mode: 0o777}))
	}
	// The variable also gives each name a digest of its own. For an image with several names the
	// kubelet reports any one, and an operator that compares it with the spec waits for ever.
	config := v1.Config{Entrypoint: p.paths[:1], User: p.user, Env: []string{"PATH=/usr/local/bin:/bin", "STANDIN_IMAGE=" + name}}
	image, configErr := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err := errors.Join(err, writeErr, files.Close(), configErr); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
}
