package gomod

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// copyWorkspace returns a copy in scratch of the go.work that uses a module, or "" if none does.
// Go writes go.work.sum beside that file, and so cannot be given the checkout's own.
func copyWorkspace(ctx context.Context, root, scratch string) (string, error) {
	found, err := followGo(ctx, process.Tool{Dir: root, Env: []string{"GOWORK=" + os.Getenv("GOWORK")}}, "env", "GOWORK")
	original := strings.TrimSpace(string(found))
	if err != nil || original == "" || original == "off" {
		return "", err
	}
	content, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	work, err := modfile.ParseWork(original, content, nil)
	if err != nil {
		return "", err
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(filepath.Dir(original), path)
	}
	text, used := "", false
	if work.Go != nil {
		text = "go " + work.Go.Version + "\n"
	}
	for _, setting := range work.Godebug {
		text += fmt.Sprintf("godebug %s=%s\n", setting.Key, setting.Value)
	}
	for _, use := range work.Use {
		text += fmt.Sprintf("use %q\n", absolute(use.Path))
		used = used || absolute(use.Path) == root
	}
	for _, replace := range work.Replace {
		if modfile.IsDirectoryPath(replace.New.Path) {
			replace.New.Path = absolute(replace.New.Path)
		}
		text += fmt.Sprintf("replace %q %s => %q %s\n", replace.Old.Path, replace.Old.Version, replace.New.Path, replace.New.Version)
	}
	if !used {
		return "", nil
	}
	copied := filepath.Join(scratch, "go.work")
	if files.Exists(original + ".sum") {
		if err := files.Copy(copied+".sum", original+".sum"); err != nil {
			return "", err
		}
	}
	return copied, files.Write(copied, strings.NewReader(text))
}
