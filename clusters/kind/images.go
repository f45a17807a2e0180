package kind

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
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

// programImage is an image that holds one static executable.
type programImage struct {
	names      []string
	executable []byte
	// paths are where the executable is found. The first is the entry point.
	paths      []string
	user, arch string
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
	if _, err := process.Output(context.Background(), dir, env, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", "standin", "main.go", "registry.go"); err != nil {
		return nil, fmt.Errorf("the stand-in container is compiled with Go: %w", err)
	}
	return os.ReadFile(filepath.Join(dir, "standin"))
}

func (c *cluster) LoadProgram(_ context.Context, image, executable string) error {
	content, err := os.ReadFile(executable)
	if err != nil {
		return err
	}
	return c.load(programImage{[]string{image}, content, []string{"/" + filepath.Base(executable)}, nonRoot, c.engine.arch}.write)
}

func (c *cluster) LoadStandIns(_ context.Context, images ...string) error {
	if len(images) == 0 {
		return nil
	}
	executable, err := c.standIn()
	if err != nil {
		return err
	}
	return c.load(programImage{images, executable, []string{"/standin", "/bin/true"}, nonRoot, c.engine.arch}.write)
}

func (c *cluster) LoadImage(_ context.Context, image, archive string) error {
	tag, err := name.NewTag(image)
	if err != nil {
		return err
	}
	whole, err := tarball.ImageFromPath(archive, nil)
	if err != nil {
		return err
	}
	return c.load(func(to io.Writer) error { return tarball.Write(tag, whole, to) })
}

func (c *cluster) load(write func(io.Writer) error) error {
	var archive bytes.Buffer
	if err := write(&archive); err != nil {
		return err
	}
	for _, node := range c.nodes {
		if err := nodeutils.LoadImageArchive(node, bytes.NewReader(archive.Bytes())); err != nil {
			return withOutput(err)
		}
	}
	return nil
}

// write makes an archive for ctr. It is not compressed, since it is unpacked at once.
func (p programImage) write(to io.Writer) error {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err := files.WriteHeader(&tar.Header{Name: p.paths[0][1:], Mode: 0o755, Size: int64(len(p.executable))})
	_, writeErr := files.Write(p.executable)
	for _, path := range p.paths[1:] {
		err = errors.Join(err, files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: path[1:], Linkname: p.paths[0], Mode: 0o777}))
	}
	if err := errors.Join(err, writeErr, files.Close()); err != nil {
		return err
	}
	content := static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer)
	tagged := map[name.Tag]v1.Image{}
	for _, text := range p.names {
		tag, err := name.NewTag(text)
		if err != nil {
			return fmt.Errorf("the image %s: %w", text, err)
		}
		// The variable also makes each name an image of its own. For an image with several names the
		// kubelet reports any one, and an operator that compares it with the spec waits for ever.
		config := v1.Config{Entrypoint: p.paths[:1], User: p.user, Env: []string{"PATH=/usr/local/bin:/bin", "STANDIN_IMAGE=" + text}}
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"}, Config: config})
		if err != nil {
			return err
		}
		tagged[tag], err = mutate.AppendLayers(image, content)
		if err != nil {
			return err
		}
	}
	return tarball.MultiWrite(tagged, to)
}
