// Package interrupt lets a process end soon after a signal, whatever it is doing. Work is abandoned where it
// stands, unless it has asked to be waited for. In a program that never calls Settle, none of this has any effect.
package interrupt

import (
	"os"
	"sync"
)

// gate knows what must happen before its process may end.
type gate struct {
	mu      sync.Mutex
	changed *sync.Cond
	holds   int
	closing bool
	undos   map[*func()]bool
}

var process = newGate()

func newGate() *gate {
	g := &gate{undos: map[*func()]bool{}}
	g.changed = sync.NewCond(&g.mu)
	return g
}

// Hold keeps the process from ending until release is called. It is for short work that must not be left
// half done, and for work that watches its context and cleans up. Once the process is free to end, it never returns.
func Hold() (release func()) { return process.hold() }

// RemoveOnAbandon has a temporary file or folder removed if the process ends before forget is called.
func RemoveOnAbandon(path string) (forget func()) {
	return process.onAbandon(func() {
		// The abandoned work may still be adding files.
		for range 10 {
			if os.RemoveAll(path) == nil {
				return
			}
		}
	})
}

// Settle waits until nothing holds the process, and lets nothing hold it again.
func Settle() { process.settle() }

// Abandon undoes the work that is still going on. It comes between Settle and the exit.
func Abandon() { process.abandon() }

func (g *gate) hold() (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.closing && g.holds == 0 {
		g.changed.Wait()
	}
	g.holds++
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.holds--
		g.changed.Broadcast()
	})
}

func (g *gate) onAbandon(undo func()) (forget func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.undos[&undo] = true
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.undos, &undo)
	}
}

func (g *gate) settle() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closing = true
	for g.holds > 0 {
		g.changed.Wait()
	}
}

func (g *gate) abandon() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for undo := range g.undos {
		(*undo)()
	}
	clear(g.undos)
}
