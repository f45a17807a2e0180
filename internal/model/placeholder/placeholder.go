// Package placeholder names the images with which a scenario asks for a pod that does not simply run.
package placeholder

import "strings"

// The stages of the embedded backend repeat these names.
const (
	Pending = "example.invalid/kuberepro/pending:1"
	Succeed = "example.invalid/kuberepro/succeed:1"
	Fail    = "example.invalid/kuberepro/fail:1"
)

// Ends reports whether a container of this image exits by itself.
func Ends(image string) bool { return image == Succeed || image == Fail }

// Is reports whether an image is a placeholder, which no registry has.
func Is(image string) bool { return strings.HasPrefix(image, "example.invalid/") }
