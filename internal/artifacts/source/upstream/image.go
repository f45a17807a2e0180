package upstream

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const checkedImage = "the image: the registry's digests"

// imageParts are a program's official images, each of which holds an executable. Only the program's own is kept.
func (u Source) imageParts(job source.Job) (parts []part) {
	for _, companion := range job.Program.Companions {
		parts = append(parts, u.imagePart(job, companion.Image, companion.Name, filepath.Join(job.Scratch, companion.Name+".tar")))
	}
	return append(parts, u.imagePart(job, job.Program.Image, job.Program.Executables[0], cache.ImagePath(job.Dir)))
}

func (u Source) imagePart(job source.Job, from program.Image, as, archive string) part {
	fetch := func(ctx context.Context, tagged string) (string, error) {
		image, origin, err := u.web.pullImage(ctx, job, archive, tagged)
		if err != nil {
			return "", err
		}
		err = extractExecutable(cache.BinaryPath(job.Dir, as), from.Executable, image)
		if err == nil && !job.InNode {
			err = checkGlibc(ctx, cache.BinaryPath(job.Dir, as))
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", tagged, err)
		}
		job.Checked(checkedImage)
		return origin, nil
	}
	return part{name: "image", addresses: u.images(from.Registries, job.Fill(from.Name)), probe: u.web.probeManifest, fetch: fetch}
}

// SaveImage writes the image for nodes, and takes the executable out of that copy for the embedded backend.
func SaveImage(dir string, definition *program.Definition, image v1.Image) error {
	saved, err := writeImage(cache.ImagePath(dir), definition.Name, image)
	if err != nil {
		return err
	}
	return extractExecutable(cache.BinaryPath(dir, definition.Executables[0]), definition.Image.Executable, saved)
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

// maxLinks bounds the links that are followed to an executable, as Linux does.
const maxLinks = 40

// extractExecutable copies the file that a container would find at a path, which may lead through links.
func extractExecutable(to, executable string, image v1.Image) error {
	links, found := map[string]string{}, false
	extract := func(wanted string) error {
		return eachMember(image, func(file string, member *tar.Header, content io.Reader) (done bool, err error) {
			switch {
			case member.Typeflag == tar.TypeLink || member.Typeflag == tar.TypeSymlink && path.IsAbs(member.Linkname):
				links[file] = path.Join("/", member.Linkname)
			case member.Typeflag == tar.TypeSymlink:
				links[file] = path.Join(path.Dir(file), member.Linkname)
			case member.Typeflag == tar.TypeReg && file == wanted:
				found = true
				return true, files.Write(to, content)
			}
			return false, nil
		})
	}
	err := extract(executable)
	if target := followLinks(links, executable); err == nil && !found && target != executable {
		err = extract(target)
	}
	if err == nil && !found {
		return fmt.Errorf("the image holds no %s", executable)
	}
	return err
}

// followLinks resolves a path, given the absolute target of each link.
func followLinks(links map[string]string, file string) string {
	for range maxLinks {
		for link := file; link != "/" && link != "."; link = path.Dir(link) {
			if target, isLink := links[link]; isLink {
				file = path.Join(target, strings.TrimPrefix(file, link))
				break
			}
		}
	}
	return file
}

// eachFile visits the regular files that a container of the image would see, by their absolute paths.
func eachFile(image v1.Image, visit func(file string, content io.Reader) (done bool, err error)) error {
	return eachMember(image, func(file string, member *tar.Header, content io.Reader) (done bool, err error) {
		if member.Typeflag != tar.TypeReg {
			return false, nil
		}
		return visit(file, content)
	})
}

func eachMember(image v1.Image, visit func(file string, member *tar.Header, content io.Reader) (done bool, err error)) error {
	flat := mutate.Extract(image)
	defer func() { _ = flat.Close() }()
	for members := tar.NewReader(flat); ; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if done, err := visit(path.Join("/", member.Name), member, members); done || err != nil {
			return err
		}
	}
}

var addOnArchive = regexp.MustCompile(`^/charts/([\w-]+?)-v?\d+\.\d+[^/]*\.tgz$`)

// addOnsPart is an image that holds packaged charts under /charts.
func (u Source) addOnsPart(job source.Job) part {
	fetch := func(ctx context.Context, tagged string) (string, error) {
		image, origin, err := u.web.pullImage(ctx, job, filepath.Join(job.Scratch, "image.tar"), tagged)
		if err != nil {
			return "", err
		}
		missing := slices.Clone(job.Program.Charts)
		err = eachFile(image, func(file string, content io.Reader) (done bool, err error) {
			match := addOnArchive.FindStringSubmatch(file)
			if match == nil {
				return false, nil
			}
			saved := filepath.Join(job.Scratch, match[1]+".tgz")
			if err := files.Write(saved, content); err != nil {
				return false, err
			}
			name, err := manifests.SaveChart(job.Dir, saved, nil)
			if !slices.Contains(missing, match[1]) {
				return false, nil // An add-on that does not load must not take the others with it.
			}
			missing = slices.DeleteFunc(missing, func(chart string) bool { return chart == name })
			return false, err
		})
		if err != nil {
			return "", fmt.Errorf("%s: %w", tagged, err)
		}
		if len(missing) > 0 {
			return "", fmt.Errorf("%s holds no chart of %s", tagged, strings.Join(missing, " or "))
		}
		job.Checked(checkedImage)
		return origin, nil
	}
	images := u.images(job.Program.Image.Registries, job.Fill(job.Program.Image.Name))
	return part{name: "image", addresses: images, probe: u.web.probeManifest, fetch: fetch}
}
