package upstreamtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// backDoor reaches the registries with no network and no token.
type backDoor map[string]http.Handler

func (b backDoor) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil {
		request.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	b[request.URL.Host].ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// must stops a test whose fixture cannot be made.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *Services) push(tagged string, pushed remote.Taggable) {
	if err := remote.Push(must(name.NewTag(tagged)), pushed, remote.WithTransport(backDoor(s.registries))); err != nil {
		panic(err)
	}
}

// PushImage publishes an index of two architectures. The one for this machine has the layers, lowest first.
func (s *Services) PushImage(tagged string, layers ...Files) {
	image := empty.Image
	for _, files := range layers {
		packed := files.TarGz()
		// This layer knows its digest when unpacked too, which containerd checks.
		layer := must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }))
		image = must(mutate.AppendLayers(image, layer))
	}
	on := func(image v1.Image, arch string) mutate.IndexAddendum {
		return mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}}
	}
	s.push(tagged, mutate.AppendManifests(empty.Index, on(empty.Image, "s390x"), on(image, runtime.GOARCH)))
}

// PushChart publishes a chart as helm push does.
func (s *Services) PushChart(tagged string, archive []byte) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	s.push(tagged, must(mutate.AppendLayers(base, static.NewLayer(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))))
}

// DeleteTag removes a tag.
func (s *Services) DeleteTag(tagged string) {
	if err := remote.Delete(must(name.NewTag(tagged)), remote.WithTransport(backDoor(s.registries))); err != nil {
		panic(err)
	}
}
