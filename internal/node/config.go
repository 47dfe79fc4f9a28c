package node

import (
	"log/slog"
	"time"

	"github.com/alecthomas/kong"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/internal/booking"
)

// HTTPConfig is what a node of a cluster and a scratch grid both need. The tags make the fields flags.
type HTTPConfig struct {
	TLSCert      string    `name:"tls-cert" and:"tls" type:"existingfile" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey       string    `name:"tls-key" and:"tls" type:"existingfile" placeholder:"FILE" help:"The certificate's PEM key."`
	Now          time.Time `placeholder:"TIME" help:"Start the railway's clock at this RFC 3339 time, for rehearsals and old feeds."`
	api.Settings `embed:""`

	Log *slog.Logger `kong:"-"`
}

// Config describes a node of a cluster.
type Config struct {
	HTTP       string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where to serve HTTP (default ${default})."`
	Cluster    string `default:"127.0.0.1:7400" placeholder:"ADDR" help:"Where other nodes call this one; that port and the next four are its own (default ${default})."`
	Advertise  string `placeholder:"URL" help:"The URL that clients should use for this node, if --http does not say it."`
	HTTPConfig `embed:""`

	Retention    time.Duration `default:"72h" help:"How far back the journal can be replayed."`
	VerifyEvery  time.Duration `default:"1h" help:"How often a listener checkpoints its source, compares every copy with it and mends them."`
	DrainTimeout time.Duration `default:"1m" help:"How long a stopping node waits for the others to take its partitions."`

	Selling booking.Settings `embed:""`

	// Clock, if set, is the railway's clock in place of Now.
	Clock func() time.Time `kong:"-"`
}

// Defaults returns the configuration that no flags give.
func Defaults() Config {
	c := Config{HTTPConfig: HTTPConfig{Log: slog.Default()}}
	if err := kong.ApplyDefaults(&c); err != nil {
		panic(err) // a tag above is wrong
	}
	return c
}

// ClockFrom returns a clock that starts at a time, or the real one for the zero time.
func ClockFrom(start time.Time) func() time.Time {
	if start.IsZero() {
		return time.Now
	}
	began := time.Now()
	return func() time.Time { return start.Add(time.Since(began)) }
}
