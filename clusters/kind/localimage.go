package kind

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// recipe is part of the images' tags. Raise it whenever the way in which they are made changes.
const recipe = "1"

// CoreDNS is the release of it that a node image made here holds, where that can be had.
const CoreDNS = "1.8.4"

//go:embed node
var nodeFiles embed.FS

// Of the binaries, these run on the node, and these in the control plane's pods.
var (
	nodeBinaries = []string{"kubelet", "kubeadm", "kubectl", "kube-proxy", "coredns"}
	podBinaries  = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"}
)

// localImage makes a node image from Debian's packages and the artifact store, unless the engine holds it already.
func (b *backend) localImage(ctx context.Context, engine engine, request clusters.ImageRequest) (string, error) {
	if runtime.GOOS != "linux" || engine.arch != runtime.GOARCH {
		return "", errors.New("that needs Linux on the engine's architecture")
	}
	binaries := map[string]string{}
	// etcd 3.4 never passes kubeadm's readiness probe. conda-forge has only the first CoreDNS, and not every Go proxy has that.
	for _, program := range [][]string{
		{"kubernetes", request.Kubernetes}, {"kubernetes-node", request.Kubernetes}, {"kubectl", request.Kubernetes}, {"etcd", "3.6.17"}, {"coredns", CoreDNS, "1.14.7"},
	} {
		obtained, err := request.Obtain(program[0], program[1:]...)
		if err != nil {
			return "", err
		}
		maps.Copy(binaries, obtained)
	}
	fingerprint := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(binaries)) {
		sum, err := files.CachedSHA256(binaries[name])
		if err != nil {
			return "", err
		}
		fingerprint.Write([]byte(sum))
	}
	image := fmt.Sprintf("localhost/kuberepro/node:v%s-%s-%.6x", request.Kubernetes, recipe, fingerprint.Sum(nil))
	if _, err := engine.imageID(ctx, image); err == nil {
		return image, nil
	}
	folder, err := scratch.New()
	if err != nil {
		return "", err
	}
	defer func() { _ = folder.Remove() }()
	base, err := baseImage(ctx, engine, folder.Path, request.Report)
	if err != nil {
		return "", err
	}
	request.Report("making the node image")
	build := filepath.Join(folder.Path, "build")
	root := filepath.Join(build, "root")
	err = errors.Join(
		writeKindFiles(ctx, root),
		writeNodeFiles(root, request.Kubernetes, binaries),
		b.writePodImages(ctx, root, request.Kubernetes, binaries),
		writeFile(build, "Dockerfile", []byte("FROM "+base+nodeInstructions)),
	)
	if err != nil {
		return "", err
	}
	_, err = engine.run(ctx, "build", "--tag", image, build)
	return image, err
}

const nodeInstructions = `
COPY root/ /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin container=docker
STOPSIGNAL SIGRTMIN+3
ENTRYPOINT ["/usr/local/bin/entrypoint", "/sbin/init"]
`

func writeFile(root, name string, content []byte) error {
	mode := fs.FileMode(0o644)
	if path.Base(path.Dir(name)) == "bin" {
		mode = 0o755
	}
	file := filepath.Join(root, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, mode))
}

// copyTree copies a tree into root, and lets edit change the content of each file.
func copyTree(root string, tree fs.FS, edit func(name string, content []byte) []byte) error {
	return fs.WalkDir(tree, ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		return writeFile(root, name, edit(name, content))
	})
}

func writeNodeFiles(root, kubernetes string, binaries map[string]string) error {
	tree, err := fs.Sub(nodeFiles, "node")
	if err != nil {
		return err
	}
	for _, name := range nodeBinaries {
		content, err := os.ReadFile(binaries[name])
		err = errors.Join(err, writeFile(root, "usr/bin/"+name, content))
		if err != nil {
			return err
		}
	}
	return errors.Join(
		copyTree(root, tree, func(_ string, content []byte) []byte { return content }),
		writeFile(root, "kind/version", []byte("v"+kubernetes)),
	)
}

// writePodImages makes the images that kubeadm would pull, under the names that it gives.
func (b *backend) writePodImages(ctx context.Context, root, kubernetes string, binaries map[string]string) error {
	listing, err := process.Output(ctx, "", nil, binaries["kubeadm"], "config", "images", "list", "--kubernetes-version=v"+kubernetes)
	if err != nil {
		return err
	}
	for image := range strings.FieldsSeq(string(listing)) {
		program, _, _ := strings.Cut(path.Base(image), ":")
		names := []string{image}
		made := programImage{paths: []string{"/usr/local/bin/" + program}, arch: runtime.GOARCH}
		switch {
		case program == "pause":
			names = append(names, sandboxImage)
			made.executable, err = b.standIn()
		case slices.Contains(podBinaries, program):
			made.executable, err = os.ReadFile(binaries[program])
		default:
			continue
		}
		archive, badImage := archiveOf(made.named, names...)
		err = errors.Join(err, badImage, writeFile(root, "kind/images/"+program+".tar", archive))
		if err != nil {
			return err
		}
	}
	return nil
}
