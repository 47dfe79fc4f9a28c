package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"regexp"
	"strings"

	"github.com/seatgrid/seatgrid/internal/source"
)

// databases is the --db flag.
type databases struct {
	DB []string `name:"db" sep:"none" placeholder:"URL" help:"A ticket database; repeat it for each source. The variable takes URLs separated by commas or spaces."`
}

// nextURL matches a separator that is followed by a scheme. A list is split only there, because one URL
// may hold commas.
var nextURL = regexp.MustCompile(`[,;\s]+(postgres(ql)?://)`)

func (d databases) urls() (urls []string, err error) {
	for _, list := range d.DB {
		// The separators become NUL, which no argument or variable can hold.
		marked := nextURL.ReplaceAllString(strings.TrimSpace(list), "\x00$1")
		urls = append(urls, strings.Split(marked, "\x00")...)
	}
	if len(urls) == 0 {
		return nil, errors.New("give --db postgres://user@host/database, once for each ticket database, or set SEATGRID_DB")
	}
	return urls, nil
}

// with opens every source, runs f, and closes them.
func (d databases) with(ctx context.Context, f func(*source.Cluster) error) error {
	return d.withOpened(ctx, source.Open, f)
}

// withOpened is with for a command that opens the sources in its own way.
func (d databases) withOpened(ctx context.Context, open func(context.Context, []string) (*source.Cluster, error), f func(*source.Cluster) error) error {
	urls, err := d.urls()
	if err != nil {
		return err
	}
	cluster, err := open(ctx, urls)
	if err != nil {
		return err
	}
	defer cluster.Close()
	return f(cluster)
}

// logging is the flags of a command that runs a node.
type logging struct {
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (l logging) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
