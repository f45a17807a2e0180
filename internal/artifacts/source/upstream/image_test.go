package upstream

import (
	"os"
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
