package kind

import (
	"bytes"
	"io"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func TestEachStandInNameIsAnImageOfItsOwn(t *testing.T) {
	archive, err := archiveOf(standInImage([]byte("x"), "amd64").named, "example.invalid/a:1", "example.invalid/b:1")
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil })
	if err != nil || len(manifest) != 2 || manifest[0].Config == manifest[1].Config {
		t.Errorf("got %+v, %v", manifest, err)
	}
}
