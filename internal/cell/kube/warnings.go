package kube

import (
	"context"
	"net/http"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

type listenerKey struct{}

// WithWarnings returns a context in which a Client passes the API server's warnings about its writes to a function.
func WithWarnings(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, warn)
}

// WarningsOf lists the warnings in a response.
func WarningsOf(response *http.Response) (texts []string) {
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"]) // kubectl passes over a malformed one too.
	for _, warning := range warnings {
		texts = append(texts, warning.Text)
	}
	return texts
}

// warned is the transport that serves WithWarnings.
type warned struct{ next http.RoundTripper }

func (w warned) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if warn, listens := request.Context().Value(listenerKey{}).(func(string)); listens && err == nil && request.Method != http.MethodGet {
		for _, text := range WarningsOf(response) {
			warn(text)
		}
	}
	return response, err
}

func (w warned) WrappedRoundTripper() http.RoundTripper { return w.next }
