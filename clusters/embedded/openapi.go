package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
)

// trimmedOpenAPI gives kwok only what it reads of a group's OpenAPI document: the schemas, and how to get one object.
// It parses and keeps that document once for each kind, and the rest is most of it.
type trimmedOpenAPI struct{ next http.RoundTripper }

func (l trimmedOpenAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || !strings.HasPrefix(request.URL.Path, "/openapi/v3/") {
		return response, err
	}
	var document struct {
		Components json.RawMessage       `json:"components"`
		Paths      map[string]operations `json:"paths"`
	}
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&document), response.Body.Close()); err != nil {
		return nil, err
	}
	maps.DeleteFunc(document.Paths, func(name string, _ operations) bool {
		return !strings.HasSuffix(name, "/{name}") || strings.Contains(name, "/watch/")
	})
	lean, _ := json.Marshal(document) // It was decoded from JSON.
	response.Body = io.NopCloser(bytes.NewReader(lean))
	response.ContentLength = int64(len(lean))
	return response, nil
}

type operations struct {
	Get json.RawMessage `json:"get,omitempty"`
}
