package checkout

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

func TestADefinitionIsWorkedOutFromEachLayout(t *testing.T) {
	const main = "package main"
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: mine}\n"
	const chart = "{apiVersion: v2, name: a, version: 1.0.0}"
	kustomized := map[string]string{"config/default/kustomization.yaml": "resources: [d.yaml]", "config/default/d.yaml": deployment}
	for _, test := range []struct {
		want  string
		files []map[string]string
	}{
		{`command: "cmd", files: "config/default"}` + "\ndeployment: \"mine\"", []map[string]string{kustomized, {"cmd/main.go": main}}},
		{`command: ".", files`, []map[string]string{kustomized, {"main.go": main}}},
		{`command: "cmd/b", files`, []map[string]string{kustomized, {"cmd/a/x.go": main, "cmd/b/x.go": main, "Dockerfile": "RUN go build -a \\\n -o manager cmd/b/x.go\n"}}},
		{"not clear which main package to build (there are: cmd/a, cmd/b)", []map[string]string{kustomized, {"cmd/a/x.go": main, "cmd/b/x.go": main}}},
		{`command: "cmd/v2", files`, []map[string]string{kustomized, {"cmd/x.go": main, "cmd/v2/x.go": main, "Dockerfile": "# RUN go build ./cmd\nARG PKG=example.com/mine/cmd/v2\nRUN go build -o m ${PKG}"}}},
		{"not clear which main package", []map[string]string{kustomized, {"cmd/x.go": main, "cmd/v2/x.go": main, "Dockerfile": "RUN go build ./cmd/$UNSET/x"}}},
		{`tags: ["a","b"], set: {"main.x":"1 2","main.y":""}}`, []map[string]string{kustomized, {"main.go": main, "Dockerfile": `RUN go build -tags a,b -ldflags "-s -X 'main.x=1 2' -X main.y=$(date)" && ls`}}},
		{`env: {"A":"b c"}` + "\n" + `  entrypoint: ["/m","--x"]`, []map[string]string{kustomized, {"main.go": main, "Dockerfile": "ENV B=c\nFROM scratch\nENV A b c\nENTRYPOINT [\"/m\", \"--x\"]"}}},
		{`standIns: "the operator starts without its image's start.sh"`, []map[string]string{kustomized, {"main.go": main, "Dockerfile": "CMD /start.sh"}}},
		{`files: "deploy"`, []map[string]string{{"cmd/manager/main.go": main, "deploy/operator.yaml": deployment}}},
		{`files: "charts/a"`, []map[string]string{{"main.go": main, "charts/a/Chart.yaml": chart, "charts/a/templates/d.yaml": deployment, "charts/crds/Chart.yaml": chart}}},
		{"no config/default, chart or folder of manifests", []map[string]string{{"main.go": main}}},
	} {
		tree := fstest.MapFS{"go.mod": {Data: []byte("module example.com/mine")}}
		for _, files := range test.files {
			for name, content := range files {
				tree[name] = &fstest.MapFile{Data: []byte(content)}
			}
		}
		dir := t.TempDir()
		if err := os.CopyFS(dir, tree); err != nil {
			t.Fatal(err)
		}
		from, err := Open(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		definition, err := from.Define(t.Context(), "mine")
		if err == nil {
			_, err = program.Parse("mine.yaml", definition, nil)
		}
		if !strings.Contains(fmt.Sprint(string(definition), err), test.want) || err != nil && strings.Contains(test.want, `"`) {
			t.Errorf("got %s%v; want %s", definition, err, test.want)
		}
	}
}
