package artifact

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// extractFromImage takes a program's executable out of its official image, and returns the image by digest.
func extractFromImage(ctx context.Context, job job, tagged, binaryInImage string) (string, error) {
	reference, err := name.ParseReference(tagged)
	if err != nil {
		return "", err
	}
	job.report("pulling " + tagged)
	image, err := remote.Image(reference, remote.WithContext(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	layers, err := image.Layers()
	if err != nil {
		return "", err
	}
	for _, layer := range slices.Backward(layers) {
		found, err := extractFromLayer(binaryPath(job.dir, layouts[job.program].binaries[0]), layer, binaryInImage)
		if err != nil {
			return "", fmt.Errorf("%s: %w", tagged, err)
		}
		if found {
			return tagged + "@" + digest.String(), nil
		}
	}
	return "", fmt.Errorf("%s holds no %s", tagged, binaryInImage)
}

func extractFromLayer(to string, layer v1.Layer, wanted string) (found bool, err error) {
	content, err := layer.Uncompressed()
	if err != nil {
		return false, err
	}
	defer func() { _ = content.Close() }()
	for members := tar.NewReader(content); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			// The layer's digest is checked only once all of it has been read.
			_, err = io.Copy(io.Discard, content)
			return found, err
		}
		if err == nil && member.Typeflag == tar.TypeReg && path.Join("/", member.Name) == wanted {
			found, err = true, writeFile(to, members)
		}
		if err != nil {
			return false, err
		}
	}
}
