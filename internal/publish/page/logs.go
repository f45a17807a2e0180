package page

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/evidence/redact"
)

const (
	// logBudget is for the whole page, and logLimit for one log.
	logBudget = 12 << 20
	logLimit  = 2 << 20
	// margin is the text before the cut of a long log that is redacted with it and then dropped, so that a secret is never cut in two.
	margin = 64 << 10
)

// logText is a log, or the end of a long one.
type logText struct {
	Text string `json:"text"`
	// Skipped counts the lines before it.
	Skipped int `json:"skipped,omitempty"`
}

func isControlPlane(name string) bool {
	return strings.HasPrefix(name, "kube-system_") || slices.Contains([]string{"etcd.log", "kube-apiserver.log", "kube-controller-manager.log", "kube-scheduler.log", "simulated-node.log"}, name)
}

// addLogs reads logs until logBudget is used up: first those of the programs under test, and then those of the control plane.
func (p Page) addLogs(wanted []*entry) error {
	room := logBudget
	for _, cluster := range []bool{false, true} {
		for _, e := range wanted {
			if e.Evidence == nil || room <= 0 {
				continue
			}
			dir := p.CellDir(e.ID)
			for _, name := range detail.LogNames(filepath.Join(dir, "logs")) {
				// A name that is not in the detail is that of an empty log, or has been redacted there.
				listed := slices.ContainsFunc(e.Evidence.Logs, func(log detail.Log) bool { return log.Name == name })
				if !listed || isControlPlane(name) != cluster || room <= 0 {
					continue
				}
				log, err := p.readLog(dir, name)
				if err != nil {
					return err
				}
				if log.Text != "" {
					e.Evidence.Texts[name] = log
				}
				room -= len(log.Text)
			}
		}
	}
	return nil
}

func (p Page) readLog(dir, name string) (logText, error) {
	content, err := os.ReadFile(filepath.Join(dir, "logs", name))
	if err != nil {
		return logText{}, err
	}
	log := logText{Text: string(redact.Text(content))}
	log.keepLast(logLimit + margin)
	log.Text = p.Cleaner.Log(dir, name, log.Text)
	if log.Skipped > 0 {
		log.keepLast(max(0, len(log.Text)-margin))
	}
	return log, nil
}

// keepLast keeps the whole lines that fit in a number of bytes.
func (l *logText) keepLast(size int) {
	if cut := len(l.Text) - size; cut > 0 {
		l.Skipped += strings.Count(l.Text[:cut], "\n") + 1
		_, l.Text, _ = strings.Cut(l.Text[cut:], "\n")
	}
}
