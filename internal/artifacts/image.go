package artifacts

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

const checkedImage = "the image: the registry's digests"

// imageParts are a program's official images, each of which holds an executable. Only the program's own is kept.
func (u upstream) imageParts(job job) (parts []part) {
	for _, companion := range job.program.Companions {
		parts = append(parts, u.imagePart(job, companion.Image, companion.Name, filepath.Join(job.scratch, companion.Name+".tar")))
	}
	return append(parts, u.imagePart(job, job.program.Image, job.program.Executables[0], imagePath(job.dir)))
}

func (u upstream) imagePart(job job, from program.Image, as, archive string) part {
	fetch := func(ctx context.Context, tagged string) (string, error) {
		image, origin, err := u.web.pullImage(ctx, job, archive, tagged)
		if err != nil {
			return "", err
		}
		if err := extractExecutable(binaryPath(job.dir, as), from.Executable, image); err != nil {
			return "", fmt.Errorf("%s: %w", tagged, err)
		}
		job.checked(checkedImage)
		return origin, nil
	}
	return part{name: "image", addresses: u.images(from.Registries, job.fill(from.Name)), probe: u.web.probeManifest, fetch: fetch}
}

// saveImage writes the image for nodes, and takes the executable out of that copy for the embedded backend.
func saveImage(dir string, definition *program.Definition, image v1.Image) error {
	saved, err := writeImage(imagePath(dir), definition.Name, image)
	if err != nil {
		return err
	}
	return extractExecutable(binaryPath(dir, definition.Executables[0]), definition.Image.Executable, saved)
}

// writeImage returns the copy, all of whose layers have been checked against their digests.
func writeImage(file, program string, image v1.Image) (v1.Image, error) {
	tag, err := name.NewTag("kuberepro.invalid/" + program)
	if err != nil {
		return nil, err
	}
	if err := tarball.WriteToFile(file, tag, image); err != nil {
		return nil, err
	}
	return tarball.ImageFromPath(file, nil)
}

func extractExecutable(to, executable string, image v1.Image) error {
	found := false
	err := eachFile(image, func(file string, content io.Reader) (done bool, err error) {
		if file != executable {
			return false, nil
		}
		found = true
		return true, writeFile(to, content)
	})
	if err == nil && !found {
		return fmt.Errorf("the image holds no %s", executable)
	}
	return err
}

// eachFile visits the regular files that a container of the image would see, by their absolute paths.
func eachFile(image v1.Image, visit func(file string, content io.Reader) (done bool, err error)) error {
	flat := mutate.Extract(image)
	defer func() { _ = flat.Close() }()
	for members := tar.NewReader(flat); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if member.Typeflag != tar.TypeReg {
			continue
		}
		if done, err := visit(path.Join("/", member.Name), members); done || err != nil {
			return err
		}
	}
}
