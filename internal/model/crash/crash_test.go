package crash

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

const (
	stack = `goroutine 91 [running]:
example.com/op/internal/metrics.Recover.func1()
	/src/internal/metrics/recover.go:9 +0x1e5
sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Reconcile.func1()
	/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.17.2/pkg/internal/controller/controller.go:116 +0x1e5
panic({0x1a2b3c0?, 0x2c4d5e0?})
	/usr/local/go/src/runtime/panic.go:770 +0x132
k8s.io/apimachinery/pkg/api/resource.MustParse({0x0, 0x0})
	/go/pkg/mod/k8s.io/apimachinery@v0.29.0/pkg/api/resource/quantity.go:139 +0x173
encoding/json.Marshal(...)
	/usr/local/go/src/encoding/json/encode.go:1
example.com/op/internal/pods.(*Builder).Env(0xc000, {0x1, 0x2})
	/src/internal/pods/env.go:41 +0x2a
example.com/op/internal/pods.Build(...)
	/src/internal/pods/build.go:7
`
	other = "\ngoroutine 1 [select]:\nmain.main()\n\t/src/main.go:3 +0x1\n"
	where = ", at pods.(*Builder).Env (env.go:41)"
)

var logs = map[string]struct {
	log, want string
	caught    bool
}{
	"bare":             {"starting\npanic: no room [recovered]\n\tpanic: no room\n[signal SIGSEGV]\n\n" + stack + other, "panic: no room" + where, false},
	"a fatal error":    {"fatal error: concurrent map writes\n" + other, "fatal error: concurrent map writes, at main.main (main.go:3)", false},
	"no stack":         {"panic: poisoned\n", "panic: poisoned", false},
	"a dotless module": {"panic: x\n\ngoroutine 1 [running]:\nshop/api.Get()\n\t/s/get.go:2\n", "panic: x, at api.Get (get.go:2)", false},
	"zap":              {`{"level":"error","msg":"Observed a panic","name":"a","panic":"bad \"x\"","panicGoValue":"1","stacktrace":` + strconv.Quote(stack) + "}\n", `panic: bad "x"` + where, true},
	"zap's console":    {"12:00\tERROR\tObserved a panic\t" + `{"panic": "no room", "stacktrace": ` + strconv.Quote(stack) + "}\n", "panic: no room" + where, true},
	"klog":             {`E0102 1 panic.go:262] "Observed a panic" panic="no room" stacktrace=<` + "\n\t" + strings.ReplaceAll(stack, "\n", "\n\t") + ">\n", "panic: no room" + where, true},
	"an older klog":    {`E0102 1 runtime.go:79] Observed a panic: "invalid address" (runtime error: invalid address)` + "\n" + stack, "panic: runtime error: invalid address" + where, true},
	"net/http":         {"2027/01/02 http: panic serving 127.0.0.1:4: no room\n" + stack, "panic: no room" + where, true},
	"a provider":       {`{"@message":` + strconv.Quote("Stack trace from the terraform-provider-x plugin:\n\npanic: no room\n\n"+stack) + "}\n", "panic: no room" + where, false},
	"a mention":        {"I0102 flag --panic: false\nno panic here\n", "", false},
	"an aborted reply": {`E0102 "Observed a panic" panic="net/http: abort Handler"` + "\n", "", false},
}

func TestACrashHasItsFirstLineAndItsOwnFrame(t *testing.T) {
	for name, test := range logs {
		if got, found := First(test.log); got.String() != test.want || got.Caught != test.caught || found != (test.want != "") {
			t.Errorf("%s: got %q, caught %t; want %q", name, got, got.Caught, test.want)
		}
	}
}

func TestAMessageIsOneShortLineWhateverTheLog(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, test := range logs {
		for range 50 {
			at := random.IntN(len(test.log))
			for _, got := range All(test.log[:at] + strings.Repeat("x", random.IntN(900)) + test.log[random.IntN(len(test.log)):]) {
				if len(got.Message) > maxMessage+len("…") || strings.Contains(got.String(), "\n") {
					t.Fatalf("got %q", got)
				}
			}
		}
	}
}
