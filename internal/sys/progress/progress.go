// Package progress shows running tasks: redrawn in place on a terminal, and elsewhere with a line when each one ends.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

const (
	defaultWidth = 120
	frameTime    = 120 * time.Millisecond
	// reminderTime is how long a log may stay silent about a task that is still running.
	reminderTime = time.Minute
	spinner      = `|/-\`
)

// Display is safe for concurrent use.
type Display struct {
	out  *os.File
	live bool
	// steps is set if a log gets a line for each change of status.
	steps bool
	stop  chan struct{}
	done  sync.WaitGroup

	mu    sync.Mutex
	tasks []*task
	drawn int
}

type task struct {
	id, label, status string
	started, shown    time.Time
}

// Width is the number of columns that text for this file may take.
func Width(out *os.File) int {
	if columns, _, err := term.GetSize(int(out.Fd())); err == nil && columns > 0 {
		return columns
	}
	return defaultWidth
}

// New starts a display. It must be closed.
func New(out *os.File) *Display {
	d := &Display{out: out, live: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb", stop: make(chan struct{})}
	d.steps = os.Getenv("KUBEREPRO_PROGRESS") == "steps"
	d.done.Go(func() {
		for tick := time.Tick(frameTime); ; {
			select {
			case <-d.stop:
				return
			case <-tick:
				d.refresh()
			}
		}
	})
	return d
}

// Plain turns redrawing off.
func (d *Display) Plain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live = false
}

// Update says what a task is doing now.
func (d *Display) Update(id, label, status string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.IndexFunc(d.tasks, func(t *task) bool { return t.id == id })
	if at < 0 {
		at, d.tasks = len(d.tasks), append(d.tasks, &task{id: id, label: label, started: time.Now(), shown: time.Now()})
	}
	if t := d.tasks[at]; t.status != status {
		t.status = status
		if d.steps && !d.live {
			d.log(t)
		}
	}
}

// Finish replaces a task with text that stays.
func (d *Display) Finish(id, line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tasks = slices.DeleteFunc(d.tasks, func(t *task) bool { return t.id == id })
	d.write(d.erase() + printable.Text(line) + "\n")
}

// Close removes the lines of running tasks.
func (d *Display) Close() {
	close(d.stop)
	d.done.Wait()
	d.write(d.erase())
}

func (d *Display) refresh() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.live {
		for _, t := range d.tasks {
			if time.Since(t.shown) > reminderTime {
				d.log(t)
			}
		}
		return
	}
	var frame strings.Builder
	frame.WriteString(d.erase())
	for _, t := range d.tasks {
		// A line that wrapped could not be erased.
		line := []rune(fmt.Sprintf("%c %s", spinner[int(time.Since(t.started)/frameTime)%len(spinner)], t.describe()))
		frame.WriteString(string(line[:min(len(line), Width(d.out)-1)]) + "\n")
	}
	d.drawn = len(d.tasks)
	d.write(frame.String())
}

func (t *task) describe() string {
	return printable.Line(fmt.Sprintf("%s [%s]: %s", t.label, time.Since(t.started).Round(time.Second), t.status))
}

func (d *Display) log(t *task) {
	t.shown = time.Now()
	d.write("  " + t.describe() + "\n")
}

func (d *Display) erase() string {
	lines := d.drawn
	d.drawn = 0
	if lines == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dF\x1b[J", lines)
}

func (d *Display) write(text string) {
	_, _ = io.WriteString(d.out, text) // A closed pipe must not stop the run.
}
