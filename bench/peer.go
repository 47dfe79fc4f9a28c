package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api"
)

// peerVariable makes this program serve one peer, so that each has a process of its own.
const peerVariable = "SEATGRID_BENCH_PEER"

type peerKind string

const (
	// ceiling is gin on a stock net/http server, returning a constant body.
	ceiling peerKind = "ceiling"
	// tunedCeiling is the same body on seatgrid's server, which writes a reply in one system call.
	tunedCeiling   peerKind = "ceiling on seatgrid's server"
	redisCounts    peerKind = "Redis"
	postgresCounts peerKind = "Postgres"
	postgresLookup peerKind = "Postgres, indexed"
)

type peerSpec struct {
	Kind peerKind
	// Size is that of a constant body.
	Size    int
	Sources []string
	// Counts is the address of the ready-made counts.
	Counts string
}

// peer starts a peer and returns its URL.
func (b *bench) peer(spec peerSpec) string {
	command := exec.Command(must(os.Executable()))
	command.Env = append(os.Environ(), peerVariable+"="+string(must(json.Marshal(spec))))
	command.Stderr = os.Stderr
	stdin := must(command.StdinPipe()) // the peer exits when this closes
	out := must(command.StdoutPipe())
	check(command.Start())
	b.cleanup(func() {
		stdin.Close()
		_ = command.Wait()
	})
	return strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n')))
}

// servePeer serves until its standard input closes.
func servePeer(ctx context.Context, text string) {
	var spec peerSpec
	check(json.Unmarshal([]byte(text), &spec))
	// With a tiny heap the collector would run many times a second, and flatter seatgrid.
	ballast := make([]byte, 256<<20)
	defer runtime.KeepAlive(ballast)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s\n", listener.Addr())
	engine := gin.New()
	body := bytes.Repeat([]byte("x"), spec.Size)
	server := api.HTTPServer(engine, slog.Default())
	switch spec.Kind {
	case ceiling:
		engine.Any("/*path", func(c *gin.Context) { c.Data(http.StatusOK, "application/json", body) })
		server = &http.Server{Handler: engine}
	case tunedCeiling:
		engine.Any("/*path", func(c *gin.Context) { api.Send(c, http.StatusOK, body) })
	case postgresLookup:
		engine.POST("/v1/tickets/lookup", lookupBySQL(ctx, spec))
	default:
		server.Handler = countsServer(ctx, spec)
	}
	if spec.Kind != ceiling {
		listener = api.Gathering(listener)
	}
	go func() { check(server.Serve(listener)) }()
	must(io.Copy(io.Discard, os.Stdin))
}
