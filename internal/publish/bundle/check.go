package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/publish"
)

// findSecrets looks through a finished archive for the values that were found. It fails on one that cannot be there by chance.
func findSecrets(ctx context.Context, packed []byte, cleaner publish.Cleaner) (cautions []string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	// holders has the files in which each kind is left.
	holders := map[string][]string{}
	for _, member := range archive.File {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if member.Mode().IsDir() {
			continue
		}
		content, err := fs.ReadFile(archive, member.Name)
		if err != nil {
			return nil, err
		}
		for _, left := range cleaner.Leftovers(member.Name + "\n" + string(content)) {
			if !left.Wordlike {
				return nil, fmt.Errorf("no bundle was written, because a secret (%s) would still be in its %s; "+
					"if it is part of a version or of the name of a scenario, variant or symptom, rename that and run again", left.Kind, member.Name)
			}
			holders[left.Kind] = append(holders[left.Kind], member.Name)
		}
	}
	for kind, names := range holders {
		cautions = append(cautions, fmt.Sprintf("a value that was found (%s) is also part of a name or a version, and is still in %d files, such as %s", kind, len(names), names[0]))
	}
	slices.Sort(cautions)
	return cautions, nil
}

// lintCopy returns the mistakes of a redacted scenario, if the original had none.
func lintCopy(lint func(dir string) []string, original, redacted string) []string {
	if lint == nil {
		return nil
	}
	mistakes := lint(redacted)
	if len(mistakes) == 0 || len(lint(original)) > 0 {
		return nil
	}
	for i, mistake := range mistakes {
		mistakes[i] = "the redacted scenario does not load: " + strings.ReplaceAll(mistake, redacted+string(filepath.Separator), "")
	}
	return mistakes
}
