// Command standin takes the place of a container whose image cannot be had. It runs until it is stopped.
// It uses only the standard library, because it is compiled from these files on the user's machine.
package main

import (
	"log"
	"net/http"
	"os"
	"os/signal"
	"path"
	"slices"
	"syscall"
)

// exitCodes repeats the names in the package placeholder.
var exitCodes = map[string]int{"example.invalid/kuberepro/succeed:1": 0, "example.invalid/kuberepro/fail:1": 1}

func main() {
	if code, ends := exitCodes[os.Getenv("STANDIN_IMAGE")]; ends {
		os.Exit(code)
	}
	if address := os.Getenv("STANDIN_RELAY"); address != "" {
		log.Fatal(relay(address))
	}
	// This is how doctor tries a mount.
	if file := os.Getenv("STANDIN_WRITE"); file != "" {
		if err := os.WriteFile(file, []byte("written\n"), 0o600); err != nil {
			log.Fatal(err)
		}
		return
	}
	// These are the jobs that must end: an init container that only fetches its image, and Istio's network set-up.
	if path.Base(os.Args[0]) == "true" || slices.Contains(os.Args, "istio-iptables") {
		return
	}
	if slices.Contains(os.Args, "sidecar") {
		go func() {
			// Istio's probes ask this port.
			log.Fatal(http.ListenAndServe(":15021", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		}()
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)
	<-stop
}
