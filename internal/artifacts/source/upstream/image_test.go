package upstream

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestTheExecutableIsTheOneThatAContainerWouldSee(t *testing.T) {
	const gone = "the image holds no /app/manager"
	definition := &program.Definition{Name: "shop", Sources: program.Sources{Executables: []string{"manager"}, Image: program.Image{Executable: "/app/manager"}}}
	for _, test := range []struct {
		name string
		// above are the layers over one that holds the executable "old".
		above []upstreamtest.Files
		want  string
	}{
		{"left alone", []upstreamtest.Files{{"app/.wh.other": nil}}, "old"},
		{"replaced", []upstreamtest.Files{{"./app/manager": []byte("new")}}, "new"},
		{"deleted", []upstreamtest.Files{{"app/.wh.manager": nil}}, gone},
		{"deleted with its folder", []upstreamtest.Files{{".wh.app": nil}}, gone},
		{"hidden by an opaque folder", []upstreamtest.Files{{"app/.wh..wh..opq": nil}}, gone},
		{"deleted and added again", []upstreamtest.Files{{"app/.wh.manager": nil}, {"app/manager": []byte("new")}}, "new"},
	} {
		image := empty.Image
		var err error
		for _, files := range append([]upstreamtest.Files{{"app/manager": []byte("old")}}, test.above...) {
			image, err = mutate.AppendLayers(image, static.NewLayer(files.TarGz(), types.DockerLayer))
			if err != nil {
				t.Fatal(err)
			}
		}
		dir := t.TempDir()
		err = SaveImage(dir, definition, image)
		got, _ := os.ReadFile(cache.BinaryPath(dir, "manager"))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != test.want {
			t.Errorf("%s: got %q; want %q", test.name, got, test.want)
		}
	}
}

func TestTheExecutableIsFoundThroughLinks(t *testing.T) {
	var layer bytes.Buffer
	members := tar.NewWriter(&layer)
	for _, member := range []tar.Header{
		{Name: "opt/real", Typeflag: tar.TypeReg}, {Name: "opt/hard", Typeflag: tar.TypeLink, Linkname: "opt/real"},
		{Name: "bin", Typeflag: tar.TypeSymlink, Linkname: "usr/bin"}, {Name: "usr/bin/app", Typeflag: tar.TypeSymlink, Linkname: "/opt/hard"},
		{Name: "usr/bin/near", Typeflag: tar.TypeSymlink, Linkname: "../../opt/real"}, {Name: "loop", Typeflag: tar.TypeSymlink, Linkname: "loop"},
	} {
		_ = members.WriteHeader(&member)
	}
	_ = members.Close()
	image, err := mutate.AppendLayers(empty.Image, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	if err != nil {
		t.Fatal(err)
	}
	for executable, found := range map[string]bool{"/bin/app": true, "/bin/near": true, "/bin/other": false, "/loop": false} {
		if err := extractExecutable(filepath.Join(t.TempDir(), "copy"), executable, image); (err == nil) != found {
			t.Errorf("%s gave %v", executable, err)
		}
	}
}

func TestAnExecutableThatNeedsANewerGlibcIsPassedOver(t *testing.T) {
	if exec.CommandContext(t.Context(), "getconf", "GNU_LIBC_VERSION").Run() != nil {
		t.Skip("this machine's programs do not use glibc")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for answer, runs := range map[string]bool{"echo glibc 2.99": true, "echo glibc 2.1": false, "exit 1": false} {
		if err := os.WriteFile(filepath.Join(dir, "getconf"), []byte("#!/bin/sh\n"+answer), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := checkGlibc(t.Context(), "/bin/ls"); (err == nil) != runs {
			t.Errorf("%s gave %v", answer, err)
		}
	}
}
