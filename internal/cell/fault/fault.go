// Package fault stands between an operator and the API server, and does to one write what a real cluster can.
package fault

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind says what happens to the write.
type Kind string

// The kinds of fault.
const (
	// Crash lets the write take effect, and then cuts the operator off until it has been restarted.
	Crash Kind = "crash"
	// LostReply lets it take effect, and breaks the stream in place of an answer.
	LostReply Kind = "lostReply"
	// Conflict changes the object just before it.
	Conflict Kind = "conflict"
	// Lag holds back the operator's watches of that kind of object, for LagTime.
	Lag Kind = "lag"
)

// LagTime is how long a cache stays behind.
const LagTime = 3 * time.Second

// Kinds lists them as a scenario writes them.
func Kinds() []string {
	return []string{string(Crash), string(LostReply), string(Conflict), string(Lag)}
}

// Write describes requests. An empty Verb or Name stands for any.
type Write struct {
	Verb                         string
	Resource                     schema.GroupResource
	Subresource, Namespace, Name string
}

func (w Write) covers(request Write) bool {
	if w.Verb == "" {
		request.Verb = ""
	}
	if w.Name == "" {
		request.Name = ""
	}
	return w == request
}

// Fault strikes once.
type Fault struct {
	Kind Kind
	At   Write
	// Skip is the number of such writes that the API server accepts first.
	Skip int

	struck chan struct{}
	// turn guards Skip.
	turn sync.Mutex
}

// Struck is closed when it has. The fault must have been armed.
func (f *Fault) Struck() <-chan struct{} { return f.struck }
