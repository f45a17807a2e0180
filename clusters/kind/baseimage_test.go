package kind

import (
	"os"
	"strings"
	"testing"
)

func TestTheImageFilesComeFromTheLibraryVersion(t *testing.T) {
	modules, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(modules), strings.Replace(kindModule, "@", " ", 1)+"\n") {
		t.Errorf("go.mod does not require %s; change kindModule with it, and raise recipe", kindModule)
	}
}
