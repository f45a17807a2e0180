// Package scenarios holds the scenarios that are built into kuberepro.
package scenarios

import (
	"embed"
	"io/fs"
)

//go:embed */*
var files embed.FS

// Files returns one folder for each scenario.
func Files() fs.FS { return files }
