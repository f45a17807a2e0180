package guest

import (
	"context"
	"os"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

// environment is what a command gets beside the user's own variables.
func environment(ctx context.Context, planned reports.Cell, kubeconfig string) []string {
	env := []string{
		"KUBECONFIG=" + kubeconfig,
		"KUBEREPRO_CELL=" + planned.ID,
		// envtest would otherwise start an API server of its own.
		"USE_EXISTING_CLUSTER=true",
		// go test would otherwise repeat its result from another cluster. A -count of the user's comes later, and wins.
		"GOFLAGS=" + strings.TrimSpace("-count=1 "+goFlags(ctx)),
	}
	for axis, release := range planned.Versions {
		env = append(env, "KUBEREPRO_VERSION_"+strings.ToUpper(strings.ReplaceAll(axis, "-", "_"))+"="+release)
	}
	return env
}

// goFlags returns the user's GOFLAGS, which the variable would hide if they were saved with `go env -w`.
func goFlags(ctx context.Context) string {
	if flags := os.Getenv("GOFLAGS"); flags != "" {
		return flags
	}
	saved, _ := process.Output(ctx, "", []string{"GOTOOLCHAIN=local"}, "go", "env", "GOFLAGS") // There may be no Go.
	return string(saved)
}
