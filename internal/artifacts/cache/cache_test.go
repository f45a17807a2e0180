package cache

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
)

func TestAKeyIsReadBackFromItsPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		key := Key{Platform: Platforms()[random.IntN(len(Platforms()))]}
		if random.IntN(2) == 0 {
			key.Name, key.Declaration = pick("etcd", "provider-kubernetes", "3scale"), pick("", fmt.Sprintf("%012x", random.Uint32()))
			key.Version = fmt.Sprintf("%d.%d.%d%s", random.IntN(3), random.IntN(40), random.IntN(20), pick("", "-beta.5", "-g312b2a52a913-dirty"))
		} else {
			key.Name, key.Version = pick("docker.io", "registry.example:5000")+pick("/library/redis", "/a/b.c/d_e"), pick("latest", "7.2.0-v14", "1")
		}
		if read, valid := parseKey(key.path(Fetched)); !valid || read != key {
			t.Fatalf("%+v was read as %+v, %v", key, read, valid)
		}
	}
}

func TestAPathOfSomeoneElsesIsNoKey(t *testing.T) {
	for _, path := range []string{"fetched/HERE/etcd", "fetched/HERE/etcd/notes", "fetched/HERE/My Files/1.0.0", "fetched/plan9-mips/etcd/1.0.0"} {
		if key, valid := parseKey(strings.Replace(path, "HERE", Platforms()[0].String(), 1)); valid {
			t.Errorf("%s was read as %+v", path, key)
		}
	}
}

func TestAFillThatFailsLeavesTheEarlierEntry(t *testing.T) {
	g, cache := gomega.NewWithT(t), Cache(t.TempDir())
	key := Key{Platform: Platforms()[0], Name: "etcd", Version: "3.6.0"}
	fill := func(content string, failure error) error {
		_, err := cache.Fill(key, "conda", func(entry *Entry, _ string) error {
			return errors.Join(files.Write(BinaryPath(entry.Dir, "etcd"), strings.NewReader(content)), failure)
		})
		return err
	}
	g.Expect(fill("whole", nil)).To(gomega.Succeed())
	g.Expect(fill("half", os.ErrDeadlineExceeded)).To(gomega.MatchError(os.ErrDeadlineExceeded))

	entry, err := ReadVerified(cache.Path(Fetched, key))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(os.ReadFile(entry.Binary())).To(gomega.BeEquivalentTo("whole"))
	g.Expect(cache.Path(work, key)).NotTo(gomega.BeADirectory())
}

func TestAnEntryIsNotSharedWhileItIsChanged(t *testing.T) {
	g, cache := gomega.NewWithT(t), Cache(t.TempDir())
	key := Key{Platform: Platforms()[0], Name: "etcd", Version: "3.6.0"}
	share := func() bool {
		unlock, shared := cache.TryShare(key)
		t.Cleanup(unlock)
		return shared
	}
	unlock, err := cache.Lock(t.Context(), key, nil)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(share()).To(gomega.BeFalse())
	unlock()
	g.Expect([]bool{share(), share()}).To(gomega.HaveEach(true))
}
