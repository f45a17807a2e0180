package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// auditLine is a write as the API server logs it, cut down to what the harness reads.
const auditLine = `{"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/default/configmaps","verb":%q,"user":{"username":"operator"},` +
	`"requestReceivedTimestamp":%q,"objectRef":{"resource":"configmaps","namespace":"default","name":%q},"responseStatus":{"code":%d},` +
	`"responseObject":{"kind":"ConfigMap","metadata":{"name":%[3]q,"uid":"%[3]s","resourceVersion":"%[5]d"}}}` + "\n"

func (b *bench) memory(ctx context.Context) error {
	small, err := b.peakWith(ctx, 100_000)
	if err != nil {
		return err
	}
	b.add("memory with 100,000 events", fmt.Sprint(small, " MB"), "", "the peak", "200 MB", small < 200)
	large, err := b.peakWith(ctx, 1_000_000)
	if err == nil {
		b.add("memory with 1,000,000 events", fmt.Sprint(large, " MB"), "", fmt.Sprintf("%.1f times that", float64(large)/float64(small)), "10", large <= 10*small)
	}
	return err
}

// peakWith appends made-up writes to the audit log of a real cell, since an API server would take an hour over them.
func (b *bench) peakWith(ctx context.Context, events int) (megabytes uint64, err error) {
	dir, err := b.caseDir("memory")
	out := filepath.Join(b.dir, "memory")
	defer func() { _ = os.RemoveAll(out) }()
	command := exec.CommandContext(ctx, b.binary, "run", dir, "--profile=packages", "--out="+out)
	command.Env = append(os.Environ(), "KUBEREPRO_PROGRESS=steps")
	progress, other := command.StderrPipe()
	err = errors.Join(err, other, os.RemoveAll(out))
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() {
		var failure error
		for lines, fed := bufio.NewScanner(progress), false; lines.Scan(); {
			if !fed && strings.HasSuffix(lines.Text(), "judging") {
				fed, failure = true, feed(out, events)
			}
		}
		ended <- errors.Join(failure, command.Wait())
	}()
	// The exit status would give the peak of its largest child.
	for harness, _ := procfs.NewProc(command.Process.Pid); ; {
		status, _ := harness.NewStatus()
		megabytes = max(megabytes, status.VmHWM/1e6)
		select {
		case err := <-ended:
			return megabytes, err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func feed(out string, events int) error {
	logs, _ := filepath.Glob(out + "/cells/*/logs/audit.log")
	log, err := os.OpenFile(strings.Join(logs, ""), os.O_WRONLY|os.O_APPEND, 0)
	write := func(verb, name string, code, version int) {
		if err == nil {
			_, err = fmt.Fprintf(log, auditLine, verb, time.Now().UTC().Format(metav1.RFC3339Micro), name, code, version)
		}
	}
	for i := range events {
		write("update", fmt.Sprint("object-", i%1000), http.StatusOK, i/2000)
	}
	write("create", "last", http.StatusCreated, 1)
	return errors.Join(err, log.Close())
}
