package embedded

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestTheNodeGetsOnlyWhatItReadsOfOpenAPI(t *testing.T) {
	const whole = `{"components":{"schemas":{"A":{}}},"paths":{"/v1/as":{"get":{}},"/v1/as/{name}":{"get":{"x":1},"put":{}},"/v1/watch/as/{name}":{"get":{}}}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, whole) }))
	defer server.Close()
	for path, want := range map[string]string{
		"/openapi/v3/api/v1": `{"components":{"schemas":{"A":{}}},"paths":{"/v1/as/{name}":{"get":{"x":1}}}}`,
		"/openapi/v3":        whole,
		"/api/v1/pods":       whole,
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		response, err := trimmedOpenAPI{http.DefaultTransport}.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if string(got) != want {
			t.Errorf("%s: got %s; want %s", path, got, want)
		}
	}
}
