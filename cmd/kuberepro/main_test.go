package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
	"github.com/kuberepro/kuberepro/internal/testkit/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kuberepro": main, "kubectl-repro": main, "request": request})
}

// request VERB PATH [JSON] is a user's client of the cluster in KUBECONFIG.
func request() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		panic(err)
	}
	call := discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient().Verb(os.Args[1]).AbsPath(os.Args[2])
	answer, _ := call.SetHeader("Content-Type", "application/json").Body([]byte(strings.Join(os.Args[3:], ""))).DoRaw(context.Background())
	fmt.Println(string(answer))
}

// TestInput has an empty cache and no source, so nothing in it can start a cluster.
func TestInput(t *testing.T) {
	runScripts(t, "testdata/input", func(env *testscript.Env) error {
		env.Setenv("KUBEREPRO_CACHE", filepath.Join(env.WorkDir, ".cache"))
		env.Setenv("KUBEREPRO_SOURCES", "conda,gomod")
		env.Setenv("PATH", filepath.SplitList(env.Getenv("PATH"))[0])
		return nil
	})
}

// TestOnClusters uses the user's cache and sources.
func TestOnClusters(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	runScripts(t, "testdata/clusters", func(env *testscript.Env) error {
		temporary := env.Getenv("TMPDIR")
		env.Vars = append(env.Vars, os.Environ()...)
		env.Setenv("TMPDIR", temporary)
		env.Setenv("KUBEREPRO_PROGRESS", "steps")
		return nil
	})
}

func runScripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setup, Condition: condition, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"exits": exits, "nothing-left": nothingLeft, "fixture": writeFixture,
	}})
}

// condition knows [namespaces], which holds where operators can run as pods.
func condition(name string) (bool, error) {
	if name != "namespaces" {
		return false, fmt.Errorf("unknown condition %s", name)
	}
	return sandbox.Forbidden() == nil, nil
}

// fixture NAME makes a checkout of that fixture operator, in a folder of its name.
func writeFixture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(fixture.Write(context.Background(), args[0], ts.MkAbs(args[0])))
}

// exits CODE COMMAND... runs a command and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d; want %s", code, args[0])
	}
}

// nothingLeft checks that the script's temporary folder is empty, and that no process works in it.
func nothingLeft(ts *testscript.TestScript, _ bool, _ []string) {
	temporary := ts.Getenv("TMPDIR")
	left, err := os.ReadDir(temporary)
	ts.Check(err)
	if len(left) > 0 {
		ts.Fatalf("left behind: %v", left)
	}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, temporary) {
			ts.Fatalf("a process lives on: %s is %s", link, dir)
		}
	}
}
