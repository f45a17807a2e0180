package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// IsProbe reports whether a folder holds the output of a probe, and no run.
func IsProbe(dir string) bool {
	_, noProbe := os.Stat(filepath.Join(dir, recordFile))
	_, noRun := os.Stat(filepath.Join(dir, "results.json"))
	return noProbe == nil && noRun != nil
}

// Merge joins the folders of a probe's shards in out. Its error is marked as bad input unless it only says that the probe is incomplete.
func Merge(dirs []string, out string, progress func(string)) (result Result, err error) {
	j := &Job{Out: out, Progress: progress}
	from, missing, err := j.mergeRecords(dirs)
	if err != nil {
		return result, plan.BadInput(err)
	}
	folder, err := outdir.Open(out)
	if err != nil {
		return result, plan.BadInput(err)
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	if err := j.setAside(); err != nil {
		return result, plan.BadInput(err)
	}
	for name, dir := range from {
		if err := j.copyFinding(dir, name); err != nil {
			return result, plan.BadInput(err)
		}
	}
	result, err = j.finish()
	return result, errors.Join(missing, err)
}

// mergeRecords returns the folder that has each finding, and an error that names the shards which are missing.
func (j *Job) mergeRecords(dirs []string) (from map[string]string, missing, _ error) {
	from, seen, count := map[string]string{}, map[int]string{}, 0
	target, _ := os.Stat(j.Out) // It need not exist.
	for _, dir := range dirs {
		part, err := readRecord(filepath.Join(dir, recordFile))
		if errors.Is(err, fs.ErrNotExist) {
			missing = errors.Join(missing, fmt.Errorf("%s holds no %s", dir, recordFile))
			continue
		}
		shard, shards, badShard := plan.ParseShard(part.Shard)
		source, _ := os.Stat(dir)
		switch {
		case err != nil || badShard != nil:
			return nil, nil, cmp.Or(err, badShard)
		case os.SameFile(source, target):
			return nil, nil, fmt.Errorf("%s is also among the inputs; choose another --out", j.Out)
		case len(seen) > 0 && (part.Search != j.record.Search || shards != count):
			return nil, nil, fmt.Errorf("%s is from other samples, programs or flags than %s; give the shards of one probe", dir, dirs[0])
		case part.Shard != "" && seen[shard] != "":
			return nil, nil, fmt.Errorf("%s and %s are both shard %s; give each once", seen[shard], dir, part.Shard)
		case !part.Begun:
			missing = errors.Join(missing, fmt.Errorf("the probe in %s ended before its first trial", dir))
		}
		seen[shard], count = dir, shards
		for _, name := range j.record.add(part) {
			from[name] = dir
		}
	}
	for shard := 1; shard <= count && count > 1; shard++ {
		if seen[shard] == "" {
			missing = errors.Join(missing, fmt.Errorf("shard %d/%d is missing", shard, count))
		}
	}
	return from, missing, nil
}

// add takes in the record of a shard, and returns the names of the findings in which that got further than those before it.
func (r *record) add(part record) (taken []string) {
	r.FormatVersion, r.Search, r.Versions, r.Samples, r.Begun = formatVersion, part.Search, part.Versions, part.Samples, true
	r.Tried, r.Left = append(r.Tried, part.Tried...), append(r.Left, part.Left...)
	r.StandIns = slices.Compact(slices.Sorted(slices.Values(append(r.StandIns, part.StandIns...))))
	r.Remarks = slices.Compact(slices.Sorted(slices.Values(append(r.Remarks, part.Remarks...))))
	for _, f := range part.Findings {
		at := slices.IndexFunc(r.Findings, func(other finding) bool { return other.Name == f.Name })
		if at < 0 || f.State == confirmed || r.Findings[at].Again != nil {
			r.put(f)
			taken = append(taken, f.Name)
		}
	}
	return taken
}

// copyFinding copies whichever a finding has of a scenario, a run and a bundle.
func (j *Job) copyFinding(dir, name string) (err error) {
	for _, folder := range []string{findingsFolder, unconfirmedFolder, runsFolder} {
		if _, absent := os.Stat(filepath.Join(dir, folder, name)); absent == nil {
			err = cmp.Or(err, os.MkdirAll(j.path(folder), 0o700), os.CopyFS(j.path(folder, name), os.DirFS(filepath.Join(dir, folder, name))))
		}
	}
	if bundle, absent := os.ReadFile(filepath.Join(dir, bundlesFolder, name+".zip")); absent == nil {
		err = cmp.Or(err, os.MkdirAll(j.path(bundlesFolder), 0o755), os.WriteFile(j.path(bundlesFolder, name+".zip"), bundle, 0o644))
	}
	return err
}
