// Package profiles holds the named choices of versions that are built into kuberepro.
package profiles

import (
	"embed"
	"io/fs"
)

//go:embed *.yaml
var files embed.FS

// Files returns one NAME.yaml for each profile.
func Files() fs.FS { return files }
