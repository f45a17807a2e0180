// Command addresscheck asks every download address for its releases, and for the files of the default profile.
// It exits 1 if any fails, also when another address would have served a run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/upstream"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

func main() {
	if err := check(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(ctx context.Context, out io.Writer) error {
	pinned, err := pinnedReleases()
	if err != nil {
		return err
	}
	asked, failed := 0, 0
	show := func(answer upstream.Answer) {
		asked++
		line := fmt.Sprintf("ok      %s, at %s", answer.Asked, answer.Address)
		if answer.Err != nil {
			failed++
			line = fmt.Sprintf("FAILED  %s, at %s: %v", answer.Asked, answer.Address, answer.Err)
		}
		_, _ = fmt.Fprintln(out, printable.Line(line))
	}
	catalog := program.BuiltIn()
	for _, name := range catalog.Names() {
		for _, answer := range upstream.AskEveryAddress(ctx, os.Getenv, catalog[name], pinned[name]) {
			show(answer)
		}
	}
	show(askForNodeImages(ctx))
	if failed > 0 {
		return fmt.Errorf("%d of %d questions failed; mend the definition in programs/, or the profile reported", failed, asked)
	}
	_, err = fmt.Fprintf(out, "All %d questions were answered.\n", asked)
	return err
}

// pinnedReleases holds the default profile's, and those of the programs that come with them.
func pinnedReleases() (map[string][]version.Version, error) {
	reported, err := profile.Load(profile.Reported, func(string) error { return nil })
	pinned := map[string][]version.Version{}
	for axis, choices := range reported.Versions {
		for _, choice := range choices {
			pinned[axis] = append(pinned[axis], choice.Version)
		}
	}
	for name, definition := range program.BuiltIn() {
		if definition.Default.Exact() {
			pinned[name] = append(pinned[name], definition.Default)
		}
		if definition.AddOns != nil {
			pinned[definition.AddOns.Name] = pinned[name]
		}
	}
	pinned["kubernetes-node"] = pinned[program.Kubernetes]
	pinned["coredns"] = version.ParseReleases([]string{kind.CoreDNS})
	pinned["kubectl"] = pinned[program.Kubernetes]
	pinned[program.Etcd] = version.ParseReleases(embedded.New().Info().Programs[program.Etcd][:1])
	return pinned, err
}

func askForNodeImages(ctx context.Context) upstream.Answer {
	answer := upstream.Answer{Address: "kindest/node", Asked: "the node images", Err: errors.New("the kind backend lists none")}
	if backend, lists := kind.New().(interface {
		NodeImageReleases(context.Context) ([]string, error)
	}); lists {
		_, answer.Err = backend.NodeImageReleases(ctx)
	}
	return answer
}
