package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
)

const (
	maxIndexBytes = 128 << 20
	bodyAttempts  = 3
	// stallLimit is how long a server may send nothing.
	stallLimit = 40 * time.Second
	// longestPause is the longest Retry-After that is waited out.
	longestPause = time.Minute
)

var errCutOff = errors.New("the download was cut off")

// downloader honours the proxy variables, and retries server errors, rate limits and broken transfers.
type downloader struct {
	client    *retryablehttp.Client
	transport *stallGuard
	// registries retries in the same way, and leaves redirects to its caller.
	registries http.RoundTripper
}

func newDownloader() *downloader {
	transport := &stallGuard{limit: stallLimit}
	direct := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &downloader{client: retrying(&http.Client{Transport: transport}), transport: transport, registries: &retryablehttp.RoundTripper{Client: retrying(direct)}}
}

func retrying(plain *http.Client) *retryablehttp.Client {
	client := retryablehttp.NewClient()
	client.HTTPClient = plain
	client.Logger = nil
	client.RetryMax = 3
	client.RetryWaitMin = 200 * time.Millisecond
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		// An offline machine should reach the next source at once.
		if dial, is := errors.AsType[*net.OpError](err); is && dial.Op == "dial" || errors.Is(err, errStalled) {
			return false, nil
		}
		if retryablehttp.DefaultBackoff(0, 0, 0, response) > longestPause {
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	return client
}

// get passes the body of a successful reply to consume, again from its start if it breaks off.
func (d *downloader) get(ctx context.Context, address string, report func(string), consume func(io.Reader) error) error {
	var err error
	for range bodyAttempts {
		err = d.getOnce(ctx, address, report, consume)
		if !errors.Is(err, errCutOff) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", withoutPassword(address), err)
	}
	return nil
}

func (d *downloader) getOnce(ctx context.Context, address string, report func(string), consume func(io.Reader) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := d.client.Do(request)
	if wrapped, is := errors.AsType[*url.Error](err); is {
		return wrapped.Err
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return source.Gone(errors.New(response.Status))
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return consume(&meter{body: response.Body, onRead: func(bytes int64) {
		status := "downloading " + path.Base(address)
		if response.ContentLength > 0 {
			status += fmt.Sprintf(", %d%% of %d MB", bytes*5/response.ContentLength*20, response.ContentLength>>20)
		}
		report(status)
	}})
}

type meter struct {
	body   io.Reader
	total  int64
	onRead func(total int64)
}

func (m *meter) Read(buffer []byte) (int, error) {
	count, err := m.body.Read(buffer)
	m.total += int64(count)
	m.onRead(m.total)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errCutOff, err)
	}
	return count, err
}

func (d *downloader) save(ctx context.Context, to, address string, report func(string)) error {
	return d.get(ctx, address, report, func(body io.Reader) error { return files.Write(to, body) })
}

func (d *downloader) text(ctx context.Context, address string) (body []byte, err error) {
	err = d.get(ctx, address, func(string) {}, func(reply io.Reader) (err error) {
		body, err = io.ReadAll(io.LimitReader(reply, maxIndexBytes))
		return err
	})
	return body, err
}

// probe asks for each file and reads none of it. Some servers and their signed redirects refuse HEAD.
func (d *downloader) probe(ctx context.Context, addresses ...string) error {
	for _, address := range addresses {
		if err := d.get(ctx, address, func(string) {}, func(io.Reader) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}

// verified saves a file, and fails unless its SHA-256 is the one published at sumsAddress.
func (d *downloader) verified(ctx context.Context, to, address, sumsAddress string, report func(string)) error {
	sums, err := d.text(ctx, sumsAddress)
	if err != nil {
		return err
	}
	name := path.Base(address)
	published, found := findChecksum(string(sums), name)
	if !found {
		return fmt.Errorf("%s has no checksum for %s", withoutPassword(sumsAddress), name)
	}
	if err := d.save(ctx, to, address, report); err != nil {
		return err
	}
	actual, err := files.SHA256(to)
	if err == nil && !strings.EqualFold(actual, published) {
		err = fmt.Errorf("%s has the checksum %s, but %s is published", withoutPassword(address), actual, published)
	}
	return err
}

// findChecksum reads the output of sha256sum, or a file that holds one bare checksum.
func findChecksum(sums, name string) (string, bool) {
	if words := strings.Fields(sums); len(words) == 1 {
		return words[0], len(words[0]) == 64
	}
	for line := range strings.Lines(sums) {
		if words := strings.Fields(line); len(words) == 2 && path.Base(strings.TrimPrefix(words[1], "*")) == name {
			return words[0], true
		}
	}
	return "", false
}

// withoutPassword keeps a mirror's credentials out of messages and results.
func withoutPassword(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}
