package redact

import (
	"archive/tar"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"
)

func packed(t *testing.T, name, content string) string {
	t.Helper()
	var archive strings.Builder
	writer := tar.NewWriter(&archive)
	gomega.NewWithT(t).Expect(writer.AddFS(fstest.MapFS{name: {Data: []byte(content)}, "z.txt": {Data: []byte("stays")}})).To(gomega.Succeed())
	gomega.NewWithT(t).Expect(writer.Close()).To(gomega.Succeed())
	return compress(archive.String())
}

func TestAnArchiveLosesItsSecretsOrIsLeftOut(t *testing.T) {
	g := gomega.NewWithT(t)
	chart := func(password string) string {
		return packed(t, "sub.tgz", packed(t, "values.yaml", "password: "+password))
	}
	files := map[string]string{
		"chart.tgz": chart("wombat77"), "dump.sql.gz": compress("it is wombat77"), "note.txt": "it is wombat77", "harmless.tgz": packed(t, "a.yaml", "a: b"),
		"deep.tgz": packed(t, "a.tgz", chart("wombat77")), "a.zip": "PK\x03\x04", "cut.gz": chart("wombat77")[:40],
		"map.yaml": "binaryData: {a: " + padded.encode(packed(t, "a", "it is wombat77")) + "}",
	}
	r, redacted := redactFolder(t, files)
	g.Expect(redacted["map.yaml"]).NotTo(gomega.Equal(files["map.yaml"]))
	delete(redacted, "map.yaml")
	g.Expect(redacted).To(gomega.Equal(map[string]string{
		"chart.tgz": chart("redacted-password-1"), "dump.sql.gz": compress("it is redacted-password-1"), "note.txt": "it is redacted-password-1", "harmless.tgz": files["harmless.tgz"],
		"deep.tgz": packed(t, "a.tgz", packed(t, "sub.tgz", unsearchable)), "a.zip": unsearchable, "cut.gz": unsearchable,
	}))
	g.Expect(r.ReplayRisks("", "scenario/a.zip", files["a.zip"], redacted["a.zip"])).To(gomega.ConsistOf(gomega.ContainSubstring("left out")))
}
