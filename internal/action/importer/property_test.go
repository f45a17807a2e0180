package importer

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// wrappings are the ways in which people paste code.
var wrappings = []func(code string) string{
	func(code string) string { return code },
	func(code string) string { return "~~~\n" + code + "~~~\n" },
	func(code string) string { return prefixed("> ", "~~~yaml\n"+code+"~~~\n") },
	func(code string) string { return "1. This:\n" + prefixed("   ", "~~~\n"+code+"~~~\n") },
	func(code string) string { return prefixed("    ", code) },
	func(code string) string { return "~~~\n" + strings.ReplaceAll(code, "\n", "  \n") + "~~~\n" },
	func(code string) string { return "<details>\n\n~~~~\n" + code + "~~~~\n</details>\n" },
	func(code string) string { return strings.ReplaceAll("~~~\n"+code+"~~~\n", "\n", "\r\n") },
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestAllCodeIsFoundHoweverItIsPasted(t *testing.T) {
	sentences := []string{"It doesn't work.", "## Expected", "Note: this is wrong, but why?", "- a bullet", "Then this fails again and again:"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		forms := []string{"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: thing%d\n\nimmutable: true\n", "kubectl create cm \\\n  thing%d\n", "kubectl create -f - <<E\nname: thing%d\nE\n"}
		if seed%3 == 0 {
			forms = []string{"resource \"kubernetes_secret\" \"thing%d\" {\n  metadata {\n  }\n\n  immutable = true\n}\n"}
		}
		report, count := "# Title\n\n", 1+random.IntN(4)
		for i := range count {
			code := fmt.Sprintf(forms[random.IntN(len(forms))], i)
			report += sentences[random.IntN(len(sentences))] + "\n\n" + wrappings[random.IntN(len(wrappings))](code) + "\n"
		}
		d, err := draftOf(report)
		if err != nil {
			t.Fatalf("seed %d: %v in:\n%s", seed, err, report)
		}
		all := everything(d)
		if len(d.Notes) > 0 || strings.Count(all, "thing") != count+strings.Count(all, "nothing") || strings.Count(all, "immutable") != strings.Count(report, "immutable") {
			t.Fatalf("seed %d:\n%s\ngives\n%s", seed, report, all)
		}
	}
}

var scraps = []string{
	"~~~", "~~~yaml a.yaml", "", "---", "...", "[ann]", "<!--", "-->", "> ", "# a.yaml", "# ../../b.yaml", "scenario.yaml", "  - x: ${{ y }}", "\t\"é\u2028\x7f",
	configMap, "apiVersion: v1", "kind: List", "items: [1, {kind: Pod}]", "metadata: {name: <x>, namespace: \"a'b\"}", "a: &a [*a]", `{"apiVersion": "v1",`, "}",
	"$ kubectl apply -f a.yaml", "kubectl apply -f - <<E", "E", "kubectl get cm '${{' -n \"<a b>\"", "helm install a .", "helm template ./c -f v.yaml", "cd ..", "cat a.yaml", "rm *", "sleep 1",
	"echo x > ../../c", "kubectl label ns default istio-injection=enabled", "helm install i istio/istiod --set a[1]=b", "kubectl get 'a", "for i in 1 2; do", "done",
	"Error: it's \"a\" b {c} \\ }} d e", "panic: x", "Warning: one two three", "│ Error: x", "~kubectl delete cm a~",
	`resource "kubernetes_pod" "a" {`, `resource "kubernetes_secret" "b" { data = var.x }`, "  a = local.b.c[0]", `variable "x" {}`, "locals {",
}

func checkDraft(t *testing.T, report string, loads bool) {
	d, err := draftOf(report)
	if err != nil {
		return
	}
	for name := range d.Files {
		if !filepath.IsLocal(name) {
			t.Fatalf("%s is outside the draft of:\n%s", name, report)
		}
	}
	if again, _ := draftOf(report); everything(again) != everything(d) {
		t.Fatalf("two readings differ:\n%s", report)
	}
	if loads {
		if _, err := load(t, d.Files); err != nil {
			t.Fatalf("%v, for:\n%s\nwhich gives\n%s", err, report, everything(d))
		}
	}
}

func TestAnyMixOfScrapsGivesADraftThatLoads(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var lines []string
		for range 1 + random.IntN(14) {
			lines = append(lines, scraps[random.IntN(len(scraps))])
		}
		checkDraft(t, strings.Join(lines, "\n"), seed%5 == 0)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(strings.Join(scraps, "\n"))
	f.Fuzz(func(t *testing.T, report string) { checkDraft(t, report, false) })
}
