// Package guest lends clean clusters to a user's command, or to the user.
package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

// logName is the file in a cell's logs that holds the command's output.
const logName = "command.log"

// Command is one that runs in each cell.
type Command struct {
	Words []string
	Limit time.Duration
	// Echo, if set, gets the output as it comes, redacted.
	Echo io.Writer
}

// Plan checks the command, and plans a cell for each choice of versions.
func (c Command) Plan(ctx context.Context, selection plan.Selection, definitions, setup []string) (*plan.Plan, error) {
	if _, err := exec.LookPath(c.Words[0]); err != nil {
		return nil, fmt.Errorf("%w; no shell reads the command, so for a pipe or a variable write sh -c '...'", err)
	}
	if c.Limit <= 0 {
		return nil, fmt.Errorf("--timeout is %s; give a time like 10m", c.Limit)
	}
	return plan.Bare(ctx, selection, "exec", shellescape.QuoteCommand(c.Words), definitions, setup...)
}

// In runs the command in one cell.
func (c Command) In(planned reports.Cell) *cell.Guest {
	var crash atomic.Pointer[error]
	return &cell.Guest{
		OnCrash: func(err error) { crash.CompareAndSwap(nil, &err) },
		Visit: func(ctx context.Context, visit cell.Visit) (outcome.Command, error) {
			visit.Announce("running " + filepath.Base(c.Words[0]))
			relay, err := openRelay(ctx, visit.Kubeconfig)
			if err != nil {
				return outcome.Command{}, err
			}
			defer func() { _ = relay.Close() }()
			ended, err := c.run(ctx, environment(ctx, planned, visit.Kubeconfig), visit)
			if first := crash.Load(); first != nil {
				ended.How += "\nMeanwhile " + (*first).Error()
			}
			if err == nil && !relay.used.Load() {
				err = outcome.Undecided(errors.New("the command made no request to the cluster in KUBECONFIG, so it did not test these versions: " + ended.How))
			}
			return ended, err
		},
	}
}

func (c Command) run(ctx context.Context, env []string, visit cell.Visit) (outcome.Command, error) {
	path := filepath.Join(visit.LogDir, logName)
	log, err := os.Create(path)
	if err != nil {
		return outcome.Command{}, err
	}
	defer func() { _ = log.Close() }()
	var output io.Writer = log
	if c.Echo != nil {
		shown := &echo{to: c.Echo, redact: visit.Redact}
		defer shown.flush()
		output = io.MultiWriter(log, shown)
	}
	limited, cancel := context.WithTimeout(ctx, c.Limit)
	defer cancel()
	state, err := process.RunWithChildren(limited, c.Words, env, output)
	stopped := limited.Err() != nil
	how := ""
	switch {
	case ctx.Err() != nil || err != nil:
		return outcome.Command{}, cmp.Or(context.Cause(ctx), err)
	case stopped:
		how = fmt.Sprintf("the command was stopped at its time limit of %s", c.Limit)
	case state.Success():
		return outcome.Command{Passed: true, How: "the command passed"}, nil
	default:
		how = fmt.Sprintf("the command failed (%s)", state)
	}
	if tail := process.WholeLinesAtEnd(path); tail != "" {
		how += "; the end of its output:\n" + process.LastLines(tail)
	}
	return outcome.Command{How: how}, nil
}
