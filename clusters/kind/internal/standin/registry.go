package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"time"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// registry serves an image of this program under every name but pending.
type registry struct {
	layer []byte
	// blobs holds manifests too, by their digests.
	blobs sync.Map
}

func serveRegistry(address string) error {
	executable, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err = files.WriteHeader(&tar.Header{Name: "standin", Mode: 0o755, Size: int64(len(executable))})
	_, writeErr := files.Write(executable)
	link := &tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/true", Linkname: "/standin", Mode: 0o777}
	if err := errors.Join(err, writeErr, files.WriteHeader(link), files.Close()); err != nil {
		return err
	}
	return http.ListenAndServe(address, &registry{layer: layer.Bytes()})
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/v2/" {
		return
	}
	digest := path.Base(request.URL.Path)
	if repository, isManifest := strings.CutSuffix(path.Dir(request.URL.Path), "/manifests"); isManifest {
		w.Header().Set("Content-Type", manifestType)
		if name := "example.invalid" + strings.TrimPrefix(repository, "/v2") + ":" + digest; name != pending && !strings.Contains(digest, ":") {
			digest = r.addImage(name)
		}
	}
	content, found := r.blobs.Load(digest)
	if !found {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content.([]byte)))
}

// addImage returns the digest of the image's manifest.
func (r *registry) addImage(name string) string {
	layer := r.add(r.layer)
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": [%q]},
		"config": {"Entrypoint": ["/standin"], "User": "65532", "Env": ["PATH=/bin", %q]}}`, runtime.GOARCH, layer, "STANDIN_IMAGE="+name)
	return r.add(fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q,
		"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d},
		"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": %q, "size": %d}]}`, manifestType, r.add(config), len(config), layer, len(r.layer)))
}

func (r *registry) add(content []byte) (digest string) {
	digest = fmt.Sprintf("sha256:%x", sha256.Sum256(content))
	r.blobs.Store(digest, content)
	return digest
}
