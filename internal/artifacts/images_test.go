package artifacts

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func image(t *testing.T, store *Store, named string) (Entry, error) {
	return store.ForLinux(runtime.GOARCH).Image(t.Context(), named, func(string) {})
}

func saveArchive(t *testing.T, system string) string {
	g := gomega.NewWithT(t)
	made, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: system, Architecture: runtime.GOARCH})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	file := filepath.Join(t.TempDir(), "mine.tar")
	g.Expect(tarball.WriteToFile(file, name.MustParseReference("mine"), made)).To(gomega.Succeed())
	return file
}

func TestAnImageIsFetchedOnceAndTravelsInAnExport(t *testing.T) {
	g := gomega.NewWithT(t)
	services := upstreamtest.Start(t)
	services.PushImage("redis:7", upstreamtest.Files{"redis": []byte("7")})
	index, err := remote.Head(name.MustParseReference("redis:7"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	store := openStore(t)
	byTag, err := image(t, store, "redis:7")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(ImageName(byTag.Artifact())).To(gomega.Equal("docker.io/library/redis:7"))
	byDigest, err := image(t, store, "redis:7@"+index.Digest.String())
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(byDigest.Artifact().Digest).To(gomega.Equal(index.Digest.String()))
	g.Expect(filepath.Join(byDigest.Layout(), "blobs/sha256", byTag.Manifest[len("sha256:"):])).To(gomega.BeARegularFile())
	before := services.Requests("")
	g.Expect(image(t, store, "docker.io/library/redis:7")).To(gomega.Equal(byTag))
	g.Expect(services.Requests("")).To(gomega.Equal(before))

	file, err := os.Create(filepath.Join(t.TempDir(), "export.zip"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(errors.Join(store.Export(file, []Entry{byTag, byDigest}, nil), file.Close())).To(gomega.Succeed())
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	t.Setenv("KUBEREPRO_SOURCES", "gomod")
	offline := openStore(t)
	g.Expect(offline.Restore(t.Context(), file.Name(), nil)).To(gomega.HaveLen(2))
	g.Expect(image(t, offline, "redis:7")).To(gomega.HaveField("Manifest", byTag.Manifest))
	g.Expect(offline.Prune(t.Context(), time.Now().Add(time.Hour))).To(gomega.HaveLen(2))
}

func TestAnImportedImageWinsUntilItIsRemoved(t *testing.T) {
	g := gomega.NewWithT(t)
	upstreamtest.Start(t).PushImage("redis:7", upstreamtest.Files{"redis": []byte("7")})
	store, archive := openStore(t), saveArchive(t, "linux")
	mine, err := store.ImportImage(t.Context(), "redis:7", archive)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(store.ImportImage(t.Context(), "localhost:5000/a/b", archive)).NotTo(gomega.HaveField("Manifest", mine.Manifest))
	g.Expect(image(t, store, "index.docker.io/library/redis:7")).To(gomega.Equal(mine))
	g.Expect(store.List()).To(gomega.HaveLen(2))
	g.Expect(store.RemoveImage(t.Context(), "redis:7")).To(gomega.Succeed())
	g.Expect(image(t, store, "redis:7")).To(gomega.HaveField("Source", "upstream"))

	for want, given := range map[string][2]string{
		"not the name of an image": {"redis:..", archive},
		"a digest names one image": {"redis@" + mine.Manifest, archive},
		"placeholders":             {"example.invalid/app:1", archive},
		"docker save":              {"redis:7", "images_test.go"},
		"no such file":             {"redis:7", archive + ".missing"},
		"windows":                  {"redis:7", saveArchive(t, "windows")},
	} {
		g.Expect(store.ImportImage(t.Context(), given[0], given[1])).Error().To(gomega.MatchError(gomega.ContainSubstring(want)))
	}
}

func TestOnlyARegistrysAnswerShowsThatAnImageIsMissing(t *testing.T) {
	services := upstreamtest.Start(t)
	for status, gone := range map[int]bool{http.StatusNotFound: true, http.StatusUnauthorized: true, http.StatusTooManyRequests: false, http.StatusServiceUnavailable: false} {
		services.Fail(status, "quay.io/v2/team")
		if _, err := image(t, openStore(t), "quay.io/team/app:1"); err == nil || IsGone(err) != gone {
			t.Errorf("%d gave %v", status, err)
		}
	}
	t.Setenv("KUBEREPRO_SOURCES", "gomod")
	before := services.Requests("")
	for named, gone := range map[string]bool{"quay.io/team/app:1": false, "registry.invalid/app:1": true} {
		if _, err := image(t, openStore(t), named); err == nil || IsGone(err) != gone || services.Requests("") != before {
			t.Errorf("without upstream, %s gave %v", named, err)
		}
	}
}

func TestAnImageComesFromItsMirrorWithTheUsersLogin(t *testing.T) {
	g := gomega.NewWithT(t)
	services := upstreamtest.Start(t)
	services.PushImage("ghcr.io/copies/team/app:1", upstreamtest.Files{"app": nil})
	services.Interfere(func(w http.ResponseWriter, r *http.Request, file string, _ int) bool {
		user, password, _ := r.BasicAuth()
		refused := file == "ghcr.io/token" && user+":"+password != "bob:hunter2"
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	t.Setenv("KUBEREPRO_MIRROR_QUAY_IO", "ghcr.io/copies")
	config := filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json")
	g.Expect(os.WriteFile(config, []byte(`{"credsStore": "uninstalled"}`), 0o600)).To(gomega.Succeed())
	g.Expect(image(t, openStore(t), "quay.io/team/app:1")).Error().To(gomega.MatchError(gomega.ContainSubstring("log in with docker")))
	login := fmt.Appendf(nil, `{"auths": {"ghcr.io": {"auth": %q}}}`, base64.StdEncoding.EncodeToString([]byte("bob:hunter2")))
	g.Expect(os.WriteFile(config, login, 0o600)).To(gomega.Succeed())
	g.Expect(image(t, openStore(t), "quay.io/team/app:1")).To(gomega.HaveField("Origin", "ghcr.io/copies/team/app:1"))
	g.Expect(services.Requests("quay.io")).To(gomega.BeZero())
}

func TestNoNameOfAnImageLeadsOutOfItsFolder(t *testing.T) {
	upstreamtest.Start(t)
	store, seeded := openStore(t), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"..", ".", "/", "/", ":", "@", "+", "app", "a.io", "5000", "-", "_"}
	area := store.Path(cache.Imports, store.key("", ""))
	for range 20000 {
		named := ""
		for range 1 + seeded.IntN(7) {
			named += pieces[seeded.IntN(len(pieces))]
		}
		if key, err := store.imageKey(named); err == nil && filepath.Dir(filepath.Dir(store.Path(cache.Imports, key))) != area {
			t.Fatalf("%q is filed at %s", named, store.Path(cache.Imports, key))
		}
	}
}
