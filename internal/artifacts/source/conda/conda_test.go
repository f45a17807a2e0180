package conda

import (
	"fmt"
	"testing"
)

func TestCondaSearchResults(t *testing.T) {
	for _, listing := range []string{
		`{"query":{},"result":{"pkgs":[{"name":"etcd","version":"3.4.16"},{"name":"etcd-x","version":"9.0.0"},{"name":"etcd","version":"3.4.9"}]}}`,
		`{"etcd":[{"name":"etcd","version":"3.4.9"},{"name":"etcd","version":"3.4.16"},{"name":"etcd","version":"3.4.16"}]}`,
	} {
		if got, err := parseCondaSearch([]byte(listing), "etcd"); err != nil || fmt.Sprint(got) != "[3.4.9 3.4.16]" {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
