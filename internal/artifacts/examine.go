package artifacts

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

const examineLimit = time.Minute

// Examine asks each source for a listing. One that works is enough, and so is a filled cache.
func (s *Store) Examine(ctx context.Context) []clusters.Finding {
	var findings []clusters.Finding
	for _, from := range s.sources {
		test := map[string]struct{ program, fix string }{
			"conda":    {program.Terraform, "install micromamba, and let it reach conda-forge"},
			"upstream": {program.Terraform, "set HTTPS_PROXY or the KUBEREPRO_MIRROR_ variables"},
			"gomod":    {program.Etcd, "install Go, and set GOPROXY to a proxy that answers"},
		}[from.Name()]
		limited, cancel := context.WithTimeout(ctx, examineLimit)
		finding := clusters.Finding{Need: "source " + from.Name(), State: "answers", Optional: true}
		if _, err := from.Releases(limited, s.job(Request{Program: test.program})); err != nil {
			finding.State, finding.Fix = strings.Join(strings.Fields(err.Error()), " "), test.fix+"; or take it out of KUBEREPRO_SOURCES"
		}
		cancel()
		findings = append(findings, finding)
	}
	if len(s.stored(program.Kubernetes)) == 0 && !slices.ContainsFunc(findings, func(f clusters.Finding) bool { return f.Fix == "" }) {
		findings = append(findings, clusters.Finding{
			Need: "programs", State: "no source answers, and the cache holds no Kubernetes",
			Fix: "mend a source, or import a file that `kuberepro artifacts export` made elsewhere",
		})
	}
	return findings
}
