package outdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
)

// holderFile says who has the lock, which is on the folder itself and ends with its process.
const holderFile = ".kuberepro-lock.json"

var commandWord = regexp.MustCompile(`^[a-z]+$`)

type holder struct {
	FormatVersion int `json:"formatVersion"`
	// Command leaves out the arguments, which may hold secrets.
	Command string    `json:"command"`
	PID     int       `json:"pid"`
	Host    string    `json:"host"`
	Since   time.Time `json:"since"`
}

// Lock holds a folder against other processes.
type Lock struct{ release func() error }

// TryLock fails at once if the folder is held, and says by whom.
func TryLock(dir string) (*Lock, error) {
	defer interrupt.Hold()()
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(absolute, holderFile)
	lock := flock.New(absolute, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another run is writing to %s%s; wait for it, or choose another --out", dir, describeHolder(file))
	}
	encoded, _ := json.Marshal(thisProcess()) // It holds only text, numbers and a time.
	if err := atomicfile.Write(file, append(encoded, '\n')); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be written: %w; choose another --out", dir, err), lock.Close())
	}
	forget := interrupt.RemoveOnAbandon(file)
	return &Lock{sync.OnceValue(func() error {
		forget()
		err := os.Remove(file)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return errors.Join(err, lock.Close())
	})}, nil
}

// Close releases the folder. A second call does nothing.
func (l *Lock) Close() error { return l.release() }

func thisProcess() holder {
	command := filepath.Base(os.Args[0])
	if len(os.Args) > 1 && commandWord.MatchString(os.Args[1]) {
		command += " " + os.Args[1]
	}
	host, _ := os.Hostname() // It only helps the reader.
	return holder{FormatVersion: formatVersion, Command: command, PID: os.Getpid(), Host: host, Since: time.Now()}
}

// describeHolder names the process that holds the lock, or returns "" if that process has died.
// An older release, which writes no holder file, may have taken the lock since.
func describeHolder(file string) string {
	var h holder
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, &h) != nil || h.PID <= 0 {
		return ""
	}
	if h.Host == thisProcess().Host && errors.Is(syscall.Kill(h.PID, 0), syscall.ESRCH) {
		return ""
	}
	return fmt.Sprintf(": `%s`, process %d on %s, since %s", h.Command, h.PID, h.Host, h.Since.Local().Format(time.DateTime))
}
