package kind

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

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
	if _, err := process.Output(context.Background(), dir, env, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", "standin", "main.go", "relay.go"); err != nil {
		return nil, fmt.Errorf("the stand-in container is compiled with Go: %w", err)
	}
	return os.ReadFile(filepath.Join(dir, "standin"))
}

func (c *cluster) LoadProgram(_ context.Context, image, executable string) error {
	content, err := os.ReadFile(executable)
	if err != nil {
		return err
	}
	return c.load(programImage{content, []string{"/" + filepath.Base(executable)}, nonRoot, c.engine.arch}.named, image)
}

func (c *cluster) LoadStandIns(_ context.Context, images ...string) error {
	if len(images) == 0 {
		return nil
	}
	return c.load(c.registry.standIn.named, images...)
}

func (c *cluster) LoadImage(_ context.Context, image, archive string) error {
	return c.load(func(string) (v1.Image, error) { return tarball.ImageFromPath(archive, nil) }, image)
}

// load puts an image on each node under each of the names, and lets the registry serve it too.
func (c *cluster) load(imageFor func(name string) (v1.Image, error), names ...string) error {
	archive, images, err := archiveOf(imageFor, names...)
	if err != nil {
		return err
	}
	c.registry.mu.Lock()
	for tag, image := range images {
		c.registry.loaded[tag.Name()] = image
	}
	c.registry.mu.Unlock()
	for _, node := range c.nodes {
		err = errors.Join(err, withOutput(nodeutils.LoadImageArchive(node, bytes.NewReader(archive))))
	}
	return err
}

// archiveOf makes an archive as `docker save` does.
func archiveOf(imageFor func(name string) (v1.Image, error), names ...string) ([]byte, map[name.Tag]v1.Image, error) {
	images := map[name.Tag]v1.Image{}
	for _, text := range names {
		tag, err := name.NewTag(text)
		if err == nil {
			images[tag], err = imageFor(text)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the image %s: %w", text, err)
		}
	}
	var archive bytes.Buffer
	err := tarball.MultiWrite(images, &archive)
	return archive.Bytes(), images, err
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
