package upstream

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
)

// extractBinaries takes a program's executables out of a .zip or .tar.gz. No path in the archive is ever written to.
func extractBinaries(job source.Job, archive string) error {
	extract := extractFromTar
	if strings.HasSuffix(archive, ".zip") {
		extract = extractFromZip
	}
	for _, binary := range job.Program.Executables {
		err := extract(cache.BinaryPath(job.Dir, binary), archive, func(member string) bool {
			// A provider's file name carries its version.
			return path.Base(member) == binary || strings.HasPrefix(path.Base(member), binary+"_v")
		})
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s holds no %s", filepath.Base(archive), binary)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func extractFromZip(to, archive string, wanted func(string) bool) error {
	members, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer func() { _ = members.Close() }()
	for _, member := range members.File {
		if member.Mode().IsRegular() && wanted(member.Name) {
			content, err := member.Open()
			if err != nil {
				return err
			}
			return errors.Join(files.Write(to, content), content.Close())
		}
	}
	return io.EOF
}

func extractFromTar(to, archive string, wanted func(string) bool) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for members := tar.NewReader(unzipped); ; {
		member, err := members.Next()
		if err != nil {
			return err
		}
		if member.Typeflag == tar.TypeReg && wanted(member.Name) {
			return files.Write(to, members)
		}
	}
}
