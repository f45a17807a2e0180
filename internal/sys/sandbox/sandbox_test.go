package sandbox

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func spec(t *testing.T, script string) Spec {
	t.Helper()
	if err := Forbidden(); err != nil {
		t.Skip(err)
	}
	return Spec{
		Root: t.TempDir(), Hostname: "pod", Address: netip.MustParseAddr("198.18.0.9"), Forward: netip.MustParseAddrPort("127.9.9.9:6443"),
		Command: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"},
	}
}

func output(t *testing.T, spec Spec) (text string, code int) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	running, err := Start(spec, log)
	if err := errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	<-running.Done
	written, _ := os.ReadFile(log.Name())
	return strings.Join(strings.Fields(string(written)), " "), running.ExitCode
}

func TestACommandSeesItsMountsAndNoneOfTheUsersFiles(t *testing.T) {
	shown := t.TempDir()
	if err := os.WriteFile(filepath.Join(shown, "token"), []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := spec(t, `cat /var/run/secrets/token /usr/local/share/mine/token; echo; uname -n; test -e `+shown+` || echo hidden
		touch /var/run/secrets/new 2>/dev/null || echo read-only; sed -n '3,$s/:.*//p' /proc/net/dev | grep -x 'eth.*'; exit 3`)
	s.Mounts = []Mount{{From: shown, To: "/var/run/secrets", ReadOnly: true}, {From: shown, To: "/usr/local/share/mine"}}
	if text, code := output(t, s); text != "secretsecret pod hidden read-only" || code != 3 {
		t.Errorf("got %q and the code %d", text, code)
	}
	if _, err := os.Stat("/usr/local/share/mine"); err == nil {
		t.Error("a folder was made on the machine")
	}
}

func TestACommandCannotChangeItsRootOrItsMounts(t *testing.T) {
	s := spec(t, `/usr/sbin/chroot / /bin/true 2>/dev/null; echo $?; mount -o remount,bind,rw /data 2>/dev/null; touch /data/new 2>/dev/null || echo read-only`)
	s.Mounts = []Mount{{From: t.TempDir(), To: "/data", ReadOnly: true}}
	if text, _ := output(t, s); text != "125 read-only" {
		t.Errorf("got %q", text)
	}
}

func TestAMountFollowsNoLinkOutOfTheRoot(t *testing.T) {
	volume, elsewhere := t.TempDir(), t.TempDir()
	if err := os.Symlink(elsewhere, filepath.Join(volume, "link")); err != nil {
		t.Fatal(err)
	}
	s := spec(t, "true")
	s.Mounts = []Mount{{From: volume, To: "/data"}, {From: t.TempDir(), To: "/data/link/made"}}
	_, err := Start(s, nil)
	if made, _ := os.ReadDir(elsewhere); err == nil || len(made) > 0 {
		t.Errorf("got %v, and %v was made outside", err, made)
	}
}

func TestOnlyTheForwardedAddressLeadsOut(t *testing.T) {
	s := spec(t, "sleep 600")
	reached := httptest.NewServer(http.NotFoundHandler())
	other := httptest.NewServer(http.NotFoundHandler())
	defer reached.Close()
	defer other.Close()
	s.Forward = netip.MustParseAddrPort(reached.Listener.Addr().String())
	running, err := Start(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Stop()
	if _, err := running.Dial(netip.MustParseAddrPort(other.Listener.Addr().String())); err == nil {
		t.Error("another port of the machine was reached")
	}
	connection, err := running.Dial(s.Forward)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(connection, "GET / HTTP/1.0\r\n\r\n")
	if reply, _ := io.ReadAll(connection); !strings.Contains(string(reply), "404") {
		t.Errorf("got %q", reply)
	}
}

func TestAFailureToStartIsNamed(t *testing.T) {
	s := spec(t, "")
	s.Command = []string{"/absent"}
	if _, err := Start(s, nil); err == nil || !strings.Contains(err.Error(), "/absent: no such file") {
		t.Errorf("got %v", err)
	}
}
