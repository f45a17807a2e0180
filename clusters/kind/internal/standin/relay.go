package main

import (
	"bufio"
	"context"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"sync"
)

// relay passes the HTTP requests that reach an address to standard output, one at a time, and reads their answers from
// standard input. It prints an empty line once it listens, and exits when standard input ends.
func relay(address string) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	input, feed := io.Pipe()
	go func() {
		_, _ = io.Copy(feed, os.Stdin)
		os.Exit(0)
	}()
	if _, err := os.Stdout.WriteString("\n"); err != nil {
		return err
	}
	answers := bufio.NewReader(input)
	var turn sync.Mutex
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		request.Body, request.ContentLength, request.TransferEncoding = nil, 0, nil
		if err := request.Write(os.Stdout); err != nil {
			log.Fatal(err)
		}
		answer, err := http.ReadResponse(answers, request)
		if err != nil {
			log.Fatal(err)
		}
		// Close reads to the end of the answer, even if the client has gone.
		defer func() { _ = answer.Body.Close() }()
		maps.Copy(w.Header(), answer.Header)
		w.WriteHeader(answer.StatusCode)
		_, _ = io.Copy(w, answer.Body)
	}))
}
