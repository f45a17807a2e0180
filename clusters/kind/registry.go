package kind

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// The nodes pull every image from the harness. containerd asks a relay on the node's loopback, which reaches the harness
// through the standard streams of `docker exec`. No route from the node to this machine is needed, and no port is opened here.

// hostsPatch has containerd read its mirrors from hosts.toml files.
const hostsPatch = `
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
`

const relayAddress = "127.0.0.1:15500"

// installRelay reads the stand-in from standard input. Without the line for server, containerd would fall back on the real registry.
const installRelay = `
mkdir -p /etc/containerd/certs.d/_default
cat >/kind/standin
chmod +x /kind/standin
printf 'server = "%s"\n[host."%s"]\n' $0 $0 >/etc/containerd/certs.d/_default/hosts.toml
`

// registry answers containerd's pulls.
type registry struct {
	// source is clusters.Spec.Images.
	source func(ctx context.Context, image string) (string, error)
	// standIn holds the executable of placeholder images.
	standIn programImage
	// own is the folder to which the images that are made here are written.
	own layout.Path

	mu sync.Mutex
	// loaded holds the images that the harness has put on the nodes, which a kubelet may pull all the same.
	loaded map[string]load
	// layouts hold the blobs of the images that have been asked for.
	layouts []layout.Path
}

func (c *cluster) installRelay(ctx context.Context) error {
	executable, err := c.standIn()
	for _, node := range c.nodes {
		if err == nil {
			err = node.CommandContext(ctx, "sh", "-euc", installRelay, "http://"+relayAddress).SetStdin(bytes.NewReader(executable)).Run()
		}
	}
	return withOutput(err)
}

func (c *cluster) serveImages(ctx context.Context) error {
	executable, err := c.standIn()
	if err != nil {
		return err
	}
	c.registry = &registry{
		source: c.spec.Images, standIn: standInImage(executable, c.engine.arch),
		own: layout.Path(filepath.Join(c.spec.Dir, "images")), loaded: map[string]load{},
	}
	for _, node := range c.nodes {
		stop, err := c.registry.attach(ctx, c.spec.OnFailure, c.engine.command, "exec", "-i", "--env=STANDIN_RELAY="+relayAddress, node.String(), "/kind/standin")
		if err != nil {
			return err
		}
		c.onStop = append(c.onStop, stop)
	}
	return nil
}

// attach starts a relay and answers its requests until stop is called. If the relay ends before that, it calls fail.
func (r *registry) attach(ctx context.Context, fail func(error), command ...string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	relay := exec.CommandContext(ctx, command[0], command[1:]...)
	relay.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must not look like a failure of the relay.
	var complaints bytes.Buffer
	relay.Stderr = &complaints
	answers, badInput := relay.StdinPipe()
	output, badOutput := relay.StdoutPipe()
	if err := errors.Join(badInput, badOutput, relay.Start()); err != nil {
		cancel()
		return nil, err
	}
	ended := func(err error) error {
		cancel()
		_ = relay.Wait() // Its last lines say more.
		return fmt.Errorf("the node's relay for images has ended: %w\n%s", err, process.LastLines(complaints.String()))
	}
	requests := bufio.NewReader(output)
	if _, err := requests.ReadByte(); err != nil {
		return nil, ended(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		err := r.serve(ctx, requests, answers)
		stopped := ctx.Err() != nil
		if err := ended(err); !stopped {
			fail(err)
		}
	})
	return func() {
		cancel()
		_ = output.Close() // A child of the engine's command may hold the other end.
		serving.Wait()
	}, nil
}

func (r *registry) serve(ctx context.Context, requests *bufio.Reader, answers io.Writer) error {
	for {
		request, err := http.ReadRequest(requests)
		if err != nil {
			return err
		}
		answer := &http.Response{StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Request: request, Header: http.Header{}}
		if err := r.fill(ctx, answer); err != nil {
			answer.StatusCode = http.StatusNotFound
		}
		if err := answer.Write(answers); err != nil {
			return err
		}
	}
}

var pullPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)

// fill answers a request. containerd resolves a name with HEAD, and then gets manifests and layers by their digests.
func (r *registry) fill(ctx context.Context, answer *http.Response) error {
	match := pullPath.FindStringSubmatch(answer.Request.URL.Path)
	if match == nil {
		return os.ErrNotExist
	}
	repository, reference := answer.Request.URL.Query().Get("ns")+"/"+match[1], match[3]
	digest, err := v1.NewHash(reference)
	if match[2] == "manifests" && answer.Request.Method == http.MethodHead {
		image := repository + "@" + reference
		if err != nil {
			image = repository + ":" + reference
		}
		var manifest *v1.Descriptor
		if manifest, err = r.resolve(ctx, image); err == nil {
			digest = manifest.Digest
			answer.Header.Set("Content-Type", string(manifest.MediaType))
		}
	}
	if err != nil {
		return err
	}
	answer.Header.Set("Docker-Content-Digest", digest.String())
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, folder := range r.layouts {
		file := filepath.Join(string(folder), "blobs", digest.Algorithm, digest.Hex)
		if info, err := os.Stat(file); err == nil {
			blob, err := os.Open(file)
			if err == nil {
				answer.Body, answer.ContentLength = blob, info.Size()
			}
			return err
		}
	}
	return os.ErrNotExist
}

// resolve returns the manifest of an image, and makes its blobs available.
func (r *registry) resolve(ctx context.Context, image string) (*v1.Descriptor, error) {
	made, err := r.madeHere(image)
	switch {
	case err != nil:
		return nil, err
	case made != nil:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.layouts = append(r.layouts, r.own)
		if err := r.own.WriteImage(made); err != nil {
			return nil, err
		}
		return partial.Descriptor(made)
	case r.source == nil:
		return nil, os.ErrNotExist
	}
	folder, err := r.source(ctx, image)
	if err != nil {
		return nil, err
	}
	index, err := layout.ImageIndexFromPath(folder)
	if err != nil {
		return nil, err
	}
	listed, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.layouts = slices.Compact(append(r.layouts, layout.Path(folder)))
	return &listed.Manifests[0], nil
}

// madeHere returns a placeholder or a loaded image, and nil for any other.
func (r *registry) madeHere(image string) (v1.Image, error) {
	switch {
	case image == placeholder.Pending || placeholder.Is(image) && strings.Contains(image, "@"):
		return nil, os.ErrNotExist
	case placeholder.Is(image):
		return r.standIn.named(image)
	}
	return r.loadedImage(image)
}
