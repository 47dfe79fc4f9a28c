package node

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Some flags must mean the same on every node, or an order's fate would depend on which node took it.
// The cluster stores one value of each, and every node uses that, whatever it was given. The stored
// values change only when a node starts, so that stopping or losing one never changes them.

const (
	flagRetention     = "retention"
	flagWebhookURL    = "webhook-url"
	flagWebhookSecret = "webhook-secret"
	flagPlainWebhook  = "allow-plain-webhook"
	flagRealtimeURL   = "realtime-url"
	flagRealtimeEvery = "realtime-every"
	flagPlainRealtime = "allow-plain-realtime"
)

// sharedFlags binds the flags that all nodes share to their fields in c.
func sharedFlags(c *Config) *flag.FlagSet {
	flags := flag.NewFlagSet("shared", flag.ContinueOnError)
	for name, field := range map[string]*time.Duration{
		flagRetention: &c.Retention, "verify-every": &c.VerifyEvery, "hold-time": &c.Selling.HoldTime,
		"entry-window": &c.EntryWindow, "waitlist-cutoff": &c.WaitlistCutoff,
		"station-change": &c.StationChange, "city-change": &c.CityChange,
		flagRealtimeEvery: &c.Realtime.Every, "realtime-max-age": &c.Realtime.MaxAge,
	} {
		flags.DurationVar(field, name, *field, "")
	}
	for name, field := range map[string]*int{
		"queue-limit": &c.Selling.QueueLimit, "key-limit": &c.KeyLimit, "passenger-limit": &c.PassengerLimit, "address-limit": &c.AddressLimit,
	} {
		flags.IntVar(field, name, *field, "")
	}
	flags.StringVar(&c.Selling.WebhookURL, flagWebhookURL, c.Selling.WebhookURL, "")
	flags.StringVar(&c.Selling.WebhookSecret, flagWebhookSecret, c.Selling.WebhookSecret, "")
	flags.BoolVar(&c.Selling.AllowPlainWebhook, flagPlainWebhook, c.Selling.AllowPlainWebhook, "")
	flags.StringVar(&c.Realtime.URL, flagRealtimeURL, c.Realtime.URL, "")
	flags.BoolVar(&c.Realtime.AllowPlain, flagPlainRealtime, c.Realtime.AllowPlain, "")
	return flags
}

// givenSettings returns the values that a configuration gives to the shared flags.
func givenSettings(c Config) state.Settings {
	given := state.Settings{}
	sharedFlags(&c).VisitAll(func(f *flag.Flag) { given[f.Name] = f.Value.String() })
	return given
}

// nextSettings returns the cluster's settings once a node has joined the running ones. A setting takes
// the node's value when all of them were given it. A first webhook and a longer retention are taken at
// once, because events and journal that were not kept cannot be had later. So is a first realtime feed.
func nextSettings(stored, given state.Settings, running []state.Node) state.Settings {
	next := maps.Clone(given)
	for name, value := range given {
		old, known := stored[name]
		if known && slices.ContainsFunc(running, func(other state.Node) bool { return other.Settings[name] != value }) {
			next[name] = old
		}
	}
	if stored[flagWebhookURL] == "" {
		for _, name := range []string{flagWebhookURL, flagWebhookSecret, flagPlainWebhook} {
			next[name] = given[name]
		}
	}
	if stored[flagRealtimeURL] == "" && given[flagRealtimeURL] != "" {
		for _, name := range []string{flagRealtimeURL, flagRealtimeEvery, flagPlainRealtime} {
			next[name] = given[name]
		}
	}
	agreed, _ := time.ParseDuration(next[flagRetention]) // both were written by givenSettings
	wanted, _ := time.ParseDuration(given[flagRetention])
	next[flagRetention] = max(agreed, wanted).String()
	return next
}

// settingsInUse is the cluster's settings, and this node's configuration under them.
type settingsInUse struct {
	state.SharedSettings
	config Config
}

// shareSettings applies a starting node's flags to the cluster's settings.
func (n *Node) shareSettings(ctx context.Context, running []state.Node) error {
	shared, err := n.registry.SharedSettings(ctx, n.gridID)
	if err != nil {
		return err
	}
	next := nextSettings(shared.Values, n.self.Settings, running)
	if maps.Equal(next, shared.Values) {
		return n.useSettings(shared)
	}
	if err := n.registry.ShareSettings(ctx, n.gridID, state.SharedSettings{Revision: shared.Revision + 1, Values: next}); err != nil {
		return err
	}
	n.callOthers(ctx, rpc.MethodSettings, nil, peerTimeout) // a node that misses this reads them within a second
	return n.refreshSettings(ctx)
}

func (n *Node) serveSettings(ctx context.Context, _ []byte) ([]byte, error) {
	return nil, n.refreshSettings(ctx)
}

// refreshSettings takes up newer settings, and stores them again if a restore or a failover lost them.
func (n *Node) refreshSettings(ctx context.Context) error {
	stored, err := n.registry.SharedSettings(ctx, n.gridID)
	if err != nil {
		return err
	}
	if inUse := n.settings.Load(); stored.Revision < inUse.Revision {
		return n.registry.ShareSettings(ctx, n.gridID, inUse.SharedSettings)
	}
	return n.useSettings(stored)
}

func (n *Node) useSettings(shared state.SharedSettings) error {
	n.changingSettings.Lock()
	defer n.changingSettings.Unlock()
	old := n.settings.Load()
	if shared.Revision < old.Revision || shared.Revision == old.Revision && maps.Equal(shared.Values, old.Values) {
		return nil
	}
	next := &settingsInUse{SharedSettings: shared, config: n.config}
	flags := sharedFlags(&next.config)
	for name, value := range shared.Values {
		if flags.Lookup(name) == nil {
			continue // a flag that only a later release knows
		}
		if err := flags.Set(name, value); err != nil {
			return fmt.Errorf("the cluster's --%s: %w", name, err)
		}
		if value != n.self.Settings[name] {
			n.config.Log.Warn("using the cluster's setting until every node is started with another", "flag", "--"+name,
				"given", shownValue(name, n.self.Settings[name]), "in_use", shownValue(name, value))
		}
	}
	n.API.UseSettings(next.config.Settings)
	n.Booking.UseSettings(next.config.Selling, next.config.WaitlistCutoff)
	n.settings.Store(next)
	return nil
}

// shownValue hides the webhook's secret, and the addresses that may hold a token.
func shownValue(name, value string) string {
	switch {
	case value == "":
		return "none"
	case name == flagWebhookURL || name == flagWebhookSecret || name == flagRealtimeURL:
		return "hidden"
	}
	return value
}

// disagreements lists the flags that nodes were given and that the cluster does not use.
func (n *Node) disagreements() (found []wire.Disagreement) {
	inUse := n.settings.Load().Values
	for _, name := range slices.Sorted(maps.Keys(inUse)) {
		for _, node := range *n.nodeList.Load() {
			if given, known := node.Settings[name]; known && given != inUse[name] {
				found = append(found, wire.Disagreement{
					Flag: "--" + name, Node: node.Cluster, Given: shownValue(name, given), InUse: shownValue(name, inUse[name]),
				})
			}
		}
	}
	return found
}
