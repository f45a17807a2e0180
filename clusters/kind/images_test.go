package kind

import (
	"bytes"
	"io"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func TestEachStandInNameIsAnImageOfItsOwn(t *testing.T) {
	var archive bytes.Buffer
	image := programImage{names: []string{"example.invalid/a:1", "example.invalid/b:1"}, executable: []byte("x"), paths: []string{"/standin"}}
	if err := image.write(&archive); err != nil {
		t.Fatal(err)
	}
	manifest, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return io.NopCloser(&archive), nil })
	if err != nil || len(manifest) != 2 || manifest[0].Config == manifest[1].Config {
		t.Errorf("got %+v, %v", manifest, err)
	}
}
