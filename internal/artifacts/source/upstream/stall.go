package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

var errStalled = errors.New("nothing arrived")

// stallGuard ends a request when its server falls silent. One that is only slow may take as long as it needs.
// Nothing counts that arrives after a request is cancelled, since a server may then end its reply as if it were whole.
type stallGuard struct {
	limit time.Duration
	// silent maps each host that gave no answer at all to when that was.
	silent sync.Map
}

// silenceMemory is how long such a host is not asked again, so that each of its files does not cost the limit.
const silenceMemory = 5 * time.Minute

func (g *stallGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	if since, found := g.silent.Load(request.URL.Host); found && time.Since(since.(time.Time)) < silenceMemory {
		return nil, fmt.Errorf("%w for %s when it was last asked", errStalled, g.limit)
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &guardedBody{limit: g.limit, ctx: ctx, cancel: cancel}
	body.timer = time.AfterFunc(g.limit, func() { cancel(fmt.Errorf("%w for %s", errStalled, g.limit)) })
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	body.timer.Stop()
	if cause := context.Cause(ctx); cause != nil {
		if err == nil {
			_ = response.Body.Close()
		}
		err = cause
	}
	if errors.Is(err, errStalled) {
		g.silent.Store(request.URL.Host, time.Now())
	}
	if err != nil {
		cancel(nil)
		return nil, err
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// guardedBody counts only the time spent waiting for the server.
type guardedBody struct {
	io.ReadCloser
	limit  time.Duration
	timer  *time.Timer
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (b *guardedBody) Read(buffer []byte) (int, error) {
	b.timer.Reset(b.limit)
	defer b.timer.Stop()
	count, err := b.ReadCloser.Read(buffer)
	return count, cmp.Or(context.Cause(b.ctx), err)
}

func (b *guardedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
