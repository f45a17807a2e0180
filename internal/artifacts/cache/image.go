package cache

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

var (
	// imageFolder matches the repository of an image, with a plus sign for each slash.
	imageFolder = regexp.MustCompile(`^[\w.:\[\]-]+(\+[\w.-]+)+$`)
	tagOrDigest = regexp.MustCompile(`^(\w[\w.-]{0,127}|sha256:[0-9a-f]{64})$`)
)

// ValidTag reports whether an image may have this tag or digest.
func ValidTag(tag string) bool { return tagOrDigest.MatchString(tag) }

// Layout is the folder in which an entry holds a pod's image, as an OCI layout with one manifest.
func (e Entry) Layout() string { return filepath.Join(e.Dir, "oci") }

// SaveLayout writes an image into the entry. If pods name it by the digest of an index, that index must be given too.
func (e *Entry) SaveLayout(image v1.Image, index *remote.Descriptor) error {
	if err := os.RemoveAll(e.Layout()); err != nil {
		return err
	}
	folder, err := layout.Write(e.Layout(), empty.Index)
	if err == nil {
		err = folder.WriteImage(image)
	}
	manifest, undescribed := partial.Descriptor(image)
	if err := errors.Join(err, undescribed); err != nil {
		return err
	}
	if index != nil {
		manifest = &index.Descriptor
		err = folder.WriteBlob(index.Digest, io.NopCloser(bytes.NewReader(index.Manifest)))
	}
	e.Manifest = manifest.Digest.String()
	return errors.Join(err, folder.AppendDescriptor(*manifest))
}
