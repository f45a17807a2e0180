package redact

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func TestAnOrdinaryValueIsReplacedOnlyInItsSecret(t *testing.T) {
	const others = "kind: Deployment\nmetadata: {name: storefront-db, labels: {owner: reporting}}\n" +
		"spec: {port: 5432, scheme: http, cpu: 500m, ip: 10.0.0.1, mountPath: /var/lib/app, strategy: {type: Recreate}, minReadySeconds: 1}\n"
	for _, entry := range []string{
		"username: reporting", "a: storefront", "a: '5432'", "a: http", "a: 500m", "a: 10.0.0.1", "a: /var/lib/app", "a: Recreate", "a: minReadySeconds",
		"a: '1'", "a: 'kind: Deployment'", "password: Deployment",
	} {
		_, redacted := redactFolder(t, map[string]string{"secret.yaml": "kind: Secret\nstringData:\n  " + entry + "\n", "others.yaml": others})
		if strings.Contains(redacted["secret.yaml"], entry) || redacted["others.yaml"] != others {
			t.Errorf("with %s it gave %q", entry, redacted)
		}
	}
}

func TestAPlaceholderKeepsWhatTheAPIServerChecks(t *testing.T) {
	_, redacted := redactFolder(t, map[string]string{
		"a.yaml": "kind: Secret\nstringData:\n  .dockerconfigjson: '{\"auths\": {}}'\n",
		"b.json": `{"password": 48151623, "again": 48151623}`,
		"c.yaml": "note: Zq01fakeW7x\nbinaryData: {a: " + padded.encode("\x00\x01Zq01fakeW7x\xff") + "}\n",
	})
	gomega.NewWithT(t).Expect(redacted).To(gomega.Equal(map[string]string{
		"a.yaml": "kind: Secret\nstringData:\n  .dockerconfigjson: '{}'\n",
		"b.json": `{"password": 10000001, "again": 10000001}`,
		"c.yaml": "note: redacted-random-1\nbinaryData: {a: " + padded.encode("\x00\x01Zredacted-random-1 x\xff") + "}\n",
	}))
}

func TestLogsKeepWhatOnlySoundsSecret(t *testing.T) {
	const log = `{"level":"info","initial-cluster-token":"etcd-cluster"}
I0101 00:00:00.000000 1 sync.go:1] "Finished syncing" key="default/web-7d9f8b6c5-x2k4p" secret="kube-system/root-ca"
E0101 00:00:00.000000 1 auth.go:1] "Unable to authenticate" err="invalid bearer token, token: expired"
$ kube-controller-manager --use-service-account-credentials --service-account-private-key-file=/tmp/kuberepro-57bn5sj7/tokens.key
{"user":{"extra":{"authentication.kubernetes.io/credential-id":["JTI=02eedd5e-33d2-42b4-934a-d5cc81370e13"]}}}
{"diagnostic":{"snippet":{"code":"  password = random_password.db1.result"}}}
{"type":"kubernetes_secret_v1","expressions":{"data":{"references":["var.plain"]}}}
`
	gomega.NewWithT(t).Expect(redactText("logs/a.log", log)).To(gomega.Equal(log))
}

func TestLeftoversAreFoundPlainAndEncoded(t *testing.T) {
	g := gomega.NewWithT(t)
	r, _ := New()
	r.Add(SecretData, "Zq01&fakeW7x")
	r.Add(SecretData, "test")
	for _, text := range []string{"Zq01&fakeW7x", "Zq01&amp;fakeW7x", "Zq01%26fakeW7x", padded.encode(padded.encode("a Zq01&fakeW7x")), gzipped.encode("Zq01&fakeW7x")} {
		g.Expect(r.Leftovers("a "+text)).To(gomega.Equal([]Leftover{{Kind: SecretData}}), text)
	}
	g.Expect(r.Leftovers("test redacted-secret-data-1")).To(gomega.BeEmpty())
}

func TestReplayRisksNameWhatDependsOnAReplacedValue(t *testing.T) {
	judge := func(cel string) string {
		return "kind: Scenario\nvalues: {password: monkey}\nsteps:\n- judge:\n    healthy: " + cel + "\n"
	}
	for _, c := range []struct{ name, text, want string }{
		{"scenario.yaml", judge("size(object('Secret', 'a').data.b) > 8"), "a condition looks at a value that was replaced: size("},
		{"scenario.yaml", judge("object('Pod', 'a').spec.containers[0].env[0].value == 'monkey'"), "a condition looks at"},
		{"scenario.yaml", judge("object('ConfigMap', 'a').data.password == 'monkey'"), ""},
		{"scenario.yaml", judge("size(objects('Secret')) > 1"), ""},
		{"main.tf", "variable \"a\" {\n  sensitive = true\n  default = \"wombat77\"\n  validation {}\n}\n", "the validation of the variable a"},
	} {
		r, redacted := redactFolder(t, map[string]string{c.name: c.text})
		got := strings.Join(r.ReplayRisks("", "scenario/"+c.name, c.text, redacted[c.name]), "\n")
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s gave %q; want %q", c.text, got, c.want)
		}
	}
}

func TestTheSavedListHoldsOnlyWhatTheFilesDo(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "a.yaml"), []byte("a: wombat11 reporting "+padded.encode("reporting")+"\nb: two folded\n  words"), 0o600)).To(gomega.Succeed())
	live, _ := New()
	for key, value := range map[string]string{"a": "wombat11", "b": "wombat22", "c": "wombat33", "d": "two folded words", "username": "reporting"} {
		live.AddEntry(key, value)
	}
	g.Expect(live.Save(dir, "it was wombat33")).To(gomega.Succeed())

	// The value in the reason keeps the placeholder that it has there.
	later, _ := New()
	g.Expect(later.Load(dir)).To(gomega.BeTrue())
	g.Expect(later.Clean("wombat11 wombat22 wombat33 two folded words reporting " + padded.encode("reporting"))).To(gomega.Equal(
		"redacted-secret-data-2 wombat22 redacted-secret-data-1 redacted-secret-data-3 reporting " + padded.encode("redacted-secret-data-4")))
}

// The first release listed every line of a Secret, and etcd's name for its cluster.
func TestAListOfTheFirstReleaseDoesNoDamage(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	var listed []string
	for _, value := range []string{"apiVersion: v1", "kind: Config", "data", "etcd-cluster", "wombat77"} {
		listed = append(listed, `{"kind":"secret-data","value":"`+padded.encode(value)+`"}`)
	}
	g.Expect(os.WriteFile(filepath.Join(dir, FileName), []byte(`{"formatVersion":1,"secrets":[`+strings.Join(listed, ",")+`]}`), 0o600)).To(gomega.Succeed())
	r, _ := New()
	g.Expect(r.Load(dir)).To(gomega.BeTrue())
	r.Learn("logs/etcd.log", []byte(`{"initial-cluster-token":"etcd-cluster"}`))
	const kept = "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: etcd-cluster "
	g.Expect(r.Clean(kept + "wombat77")).To(gomega.Equal(kept + "redacted-secret-data-1"))
}

func TestAShortPasswordGoesFromSentencesAndStaysInFiles(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "a.yaml"), []byte("password: walrus\npwd: postgres\npass: ab"), 0o600)).To(gomega.Succeed())
	live, _ := New()
	live.AddEntry("password", "marmot")
	live.AddEntry("round", "first")
	const reason = "first walrus, then marmot, walruses and postgres"
	g.Expect(live.Save(dir, reason)).To(gomega.Succeed())
	g.Expect(live.CleanValue("ab")).To(gomega.HavePrefix("redacted-password-"))

	later, _ := New()
	g.Expect(later.Load(dir)).To(gomega.BeTrue())
	g.Expect(later.Clean(reason)).To(gomega.Equal("first redacted-password-1, then redacted-secret-data-1, walruses and postgres"))
	g.Expect(later.CleanFile(dir, "scenario/a.yaml", "animal: walrus")).To(gomega.Equal("animal: walrus"))
}

func TestASwitchInASecretHidesNoTruthValue(t *testing.T) {
	r, _ := New()
	r.AddEntry("usage-bootstrap-signing", "true")
	gomega.NewWithT(t).Expect(r.CleanValue("true")).To(gomega.Equal("true"))
}
