// Package report rebuilds the reports of earlier runs, merges shards, and says what has changed.
package report

import (
	"cmp"
	"errors"
	"os"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
	"github.com/kuberepro/kuberepro/reports"
)

// Job says which reports to make, and where.
type Job struct {
	// Out is the folder for them. When it is empty, one folder is rebuilt in place, and anything else goes to "report".
	Out string
	// Since is a folder of results, a bundle or a history file to compare with. History is a file to add the run to.
	Since, History string
	// Plans are files whose cells must all be there.
	Plans     []string
	Redaction publish.Redaction
	Warn      func(sentence string)

	// unpacked holds the temporary folders of bundles.
	unpacked []scratch.Folder
	// folder is where the reports go, once it is locked.
	folder *outdir.Folder
}

// Report is what a job has written.
type Report struct {
	Dir     string
	Results reports.Results
	// Changes is nil if nobody asked for them.
	Changes []string
}

// Run merges folders of results and bundles, and writes their reports.
func (j *Job) Run(inputs []string) (Report, error) {
	defer j.close()
	inPlace := len(inputs) == 1 && isFolder(inputs[0]) && (j.Out == "" || sameFolder(j.Out, inputs[0]))
	out := cmp.Or(j.Out, "report")
	if inPlace {
		out = inputs[0]
	}
	// The folder may be among the inputs, so it is locked before they are read. A new one is made only once they have proved good.
	if isFolder(out) {
		if err := j.lock(out); err != nil {
			return Report{}, err
		}
	}
	run, own, err := j.gather(inputs)
	if err != nil {
		return Report{}, err
	}
	cleaner, err := run.NewCleaner(j.Redaction, false)
	if err != nil {
		return Report{}, err
	}
	// The terminal, and the results that stay in their folder, are redacted as those of a run are.
	redaction := j.Redaction
	redaction.KeepIdentity = true
	local, err := run.NewCleaner(redaction, false)
	if err == nil {
		err = j.lock(out)
	}
	if err != nil {
		return Report{}, err
	}
	if err := j.checkFolder(run.Results, inPlace); err != nil {
		return Report{}, err
	}
	changes, err := j.compare(&run)
	if err != nil {
		return Report{}, err
	}
	if inPlace {
		err = j.folder.Update(outdir.Reports(run.Results), func() error { return errors.Join(local.Results(own).Write(out), run.WritePage(out, cleaner)) })
	} else {
		err = j.folder.Replace(func(dir string) error { return errors.Join(run.WriteReports(dir, cleaner), writeChanges(dir, changes)) })
	}
	return Report{out, local.Results(run.Results), changes}, err
}

func (j *Job) lock(out string) (err error) {
	if j.folder != nil {
		return nil
	}
	j.folder, err = outdir.Open(out)
	if err != nil {
		return err
	}
	j.folder.OnKeep = func(from, to string) {
		j.Warn(from + ": kuberepro did not write this as it is, so it is kept as " + to)
	}
	return nil
}

// checkFolder fails if the reports would overwrite a user's file or a run. It comes before the history is written, so that a refusal changes nothing.
func (j *Job) checkFolder(results reports.Results, inPlace bool) error {
	names := outdir.Reports(results)
	if inPlace {
		return j.folder.Check(names...)
	}
	if j.Since != "" || j.History != "" {
		names = append(names, outdir.ChangesFile)
	}
	return cmp.Or(j.folder.CheckNoRun(), j.folder.Check(append(names, outdir.MarkerFile)...))
}

func (j *Job) close() {
	for _, dir := range j.unpacked {
		_ = dir.Remove()
	}
	if j.folder != nil {
		_ = j.folder.Close()
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
