package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"time"
)

// lateServer ends its reply cleanly once the request is cancelled, as a real handler may.
type lateServer struct{ sendsHeaders bool }

func (s lateServer) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.sendsHeaders {
		body, end := io.Pipe()
		context.AfterFunc(request.Context(), func() { _ = end.Close() })
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	}
	<-request.Context().Done()
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAReplyThatEndsAfterItsRequestIsCancelledIsNoSuccess(t *testing.T) {
	original := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = original })
	for _, server := range []lateServer{{sendsHeaders: false}, {sendsHeaders: true}} {
		http.DefaultTransport = server
		web := newDownloader()
		web.transport.limit = 10 * time.Millisecond
		if body, err := web.text(t.Context(), "https://late.example/"); !errors.Is(err, errStalled) {
			t.Errorf("%+v: got %q, %v", server, body, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if body, err := newDownloader().text(ctx, "https://late.example/"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%+v, cancelled by the caller: got %q, %v", server, body, err)
		}
		cancel()
	}
}
