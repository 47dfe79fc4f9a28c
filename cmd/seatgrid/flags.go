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

// nextURL splits a list only before a scheme, because one URL may hold commas.
var nextURL = regexp.MustCompile(`[,;\s]+(postgres(ql)?://)`)

func (d databases) urls() (urls []string, err error) {
	for _, list := range d.DB {
		urls = append(urls, strings.Split(nextURL.ReplaceAllString(strings.TrimSpace(list), "\x00$1"), "\x00")...)
	}
	if len(urls) == 0 {
		return nil, errors.New("give --db postgres://user@host/database, once for each ticket database, or set SEATGRID_DB")
	}
	return urls, nil
}

// with runs f on the cluster of all sources.
func (d databases) with(ctx context.Context, f func(*source.Cluster) error) error {
	return d.withOpened(ctx, source.Open, f)
}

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
