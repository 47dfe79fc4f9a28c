package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

func execSQL(t *testing.T, url, sql string) error {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	return err
}

// TestARailwayFromStartToRetirement runs each command as the role that docs/deployment.md gives it.
func TestARailwayFromStartToRetirement(t *testing.T) {
	t.Parallel()
	admin, err := pgtest.Server(t, pgtest.Options{}).CreateDatabase(t.Context(), "rail")
	require.NoError(t, err)
	manual, err := os.ReadFile("../../docs/deployment.md")
	require.NoError(t, err)
	grants := regexp.MustCompile("(?s)```sql\n(CREATE ROLE.*?)```(.*?)```sql\n(GRANT.*?)```").FindStringSubmatch(string(manual))
	require.NotNil(t, grants)
	url := func(role string) string {
		return "postgres://seatgrid_" + role + ":change-me" + admin[strings.Index(admin, "@"):]
	}
	address, feed := freeAddress(t), t.TempDir()
	sh := shell{t, []string{"SEATGRID_SERVER=http://" + address, "SEATGRID_NOW=2031-03-03T00:00:00+08:00", "SEATGRID_PLAN="}}
	owner, node, reader := sh.with("SEATGRID_DB="+url("owner")), sh.with("SEATGRID_DB="+url("node")), sh.with("SEATGRID_DB="+url("reader"))

	require.NoError(t, execSQL(t, admin, grants[1]))
	assert.Contains(t, owner.fails("keys", "list"), "seatgrid migrate")
	owner.ok("migrate")
	sh.ok("migrate", "--db", url("owner"))
	require.NoError(t, execSQL(t, url("owner"), grants[3]))
	require.ErrorContains(t, execSQL(t, url("reader"), `SELECT FROM seatgrid.tickets`), "permission denied")
	assert.Contains(t, reader.fails("cdc", "tail"), "seatgrid serve")

	sh.ok("sample", feed)
	plan := filepath.Join(feed, "plan.yaml")
	imported := decode[importSummary](t, owner.with("SEATGRID_DAYS=2").ok("import", feed, "--plan", plan, "--from", "2031-03-03", "--json"))
	assert.Equal(t, "2031-03-04", imported.LastDay)
	key := owner.ok("keys", "add", "duty", "--role", "ops")
	require.Regexp(t, `^\S+\n$`, key)
	ops := sh.with("SEATGRID_KEY=" + strings.TrimSpace(key))

	// A day later, so that the node has to open a day's runs.
	serve := node.with("SEATGRID_LOG_FORMAT=json", "SEATGRID_HTTP="+address).start("serve", "--cluster", freeAddress(t), "--now", "2031-03-04T00:00:00+08:00")
	sh.await("ready", "ready")
	sh.await("G1 ", "query", "beijing", "shanghai", "2031-03-05")
	ops.await("\nhealthy", "status")
	assert.True(t, decode[wire.Status](t, ops.ok("status", "--json")).Healthy)
	assert.Contains(t, sh.fails("status"), "SEATGRID_KEY")
	inspected := ops.ok("inspect", "g1", "2031-03-05")
	assert.Regexp(t, `primary owner +following`, inspected)
	assert.Regexp(t, `Get of key [0-9a-f]{16} returns \d+ bytes`, inspected)

	began := time.Now().Format(time.RFC3339Nano)
	query := []string{"query", "VNP", "AOH", "2031-03-05", "--train", "G1", "--consistent", "--json"}
	require.NoError(t, execSQL(t, url("owner"), `
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_type, id_number)
		VALUES ('G1', '2031-03-05', 'business', 1, 1, 1, 2, 'passport', 'ZZ0000001')`))
	assert.Equal(t, 20, decode[workload.Answer](t, sh.ok(query...)).Trains[0].Remaining["business"])
	assert.Contains(t, ops.ok("lookup", "zz0000001", "--id-type", "passport", "--consistent"), "business")
	channel, err := client.New("http://"+address, client.Options{Key: strings.TrimSpace(key)})
	require.NoError(t, err)
	order, err := channel.PlaceOrder(t.Context(), client.NewOrder{
		Legs:       []client.OrderLeg{{TripID: "G1", ServiceDate: "2031-03-05", FromStop: 1, ToStop: 2, Class: "second"}},
		Passengers: []client.Passenger{{Document: client.Document{Type: "passport", Number: "ZZ0000002"}, Name: "Kim Example"}},
	}, 30*time.Second)
	require.NoError(t, err)
	_, err = channel.Pay(t.Context(), order.ID)
	require.NoError(t, err)
	assert.Contains(t, node.ok("report", "2031-03-05", "--train", "g1", "--json"), `"sold": 2,`)
	assert.Contains(t, node.ok("simulate", "--beside-real-tickets", "--count", "30", "--rate", "0", "--seed", "1"), "30 changes")
	assert.Contains(t, ops.ok("verify"), "no differences")
	assert.Contains(t, ops.ok("cdc", "replay", "--from", began), "no differences")

	// The node's role is enough to put right what a rewrite of the table leaves behind.
	require.NoError(t, execSQL(t, url("owner"), `ALTER TABLE seatgrid.tickets ALTER seat TYPE smallint USING seat + (id = 1)::int`))
	ops.await(`"seat": 2,`, "lookup", "ZZ0000001", "--id-type", "passport", "--json")

	assert.Contains(t, node.ok("cdc", "resnapshot"), "has a new snapshot")
	assert.Contains(t, node.fails("cdc", "retire"), "stop them first")
	ops.await("no differences", "verify")
	assert.Contains(t, owner.ok("plan", plan), "version 2")
	owner.ok("keys", "revoke", "duty")
	assert.NotNil(t, decode[[]map[string]*string](t, owner.ok("keys", "list", "--json"))[0]["revoked_at"])
	stop(serve)
	assert.NotContains(t, serve.printed(), "permission denied")
	assert.Contains(t, serve.printed(), `"msg":"ready"`)

	assert.Contains(t, reader.ok("cdc", "tail", "--train", "G1"), `"class":"business"`)
	scratch := reader.start("cdc", "replay", "--to", began, "--http", address)
	sh.await("ready", "ready")
	assert.Equal(t, 21, decode[workload.Answer](t, sh.ok(query...)).Trains[0].Remaining["business"])
	stop(scratch)

	assert.Contains(t, node.ok("cdc", "retire"), "Removed the slot")
	assert.Contains(t, node.ok("cdc", "retire"), "has no slot")
	assert.Contains(t, node.ok("cdc", "resnapshot"), "no node is running")
	require.NoError(t, execSQL(t, admin, `DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_replication_slots); END $$`))
}

func TestErrorsNameTheNextStep(t *testing.T) {
	t.Parallel()
	loading := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/problem+json")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = w.Write([]byte(`{"status":503,"code":"unavailable","title":"Service Unavailable","detail":"partitions are loading"}`))
	}))
	defer loading.Close()
	sh := shell{t, []string{"SEATGRID_SERVER=" + loading.URL, "SEATGRID_HTTP=127.0.0.1:0", "SEATGRID_DB=" + pgtest.Databases(t, 1)[0]}}
	sh.ok("migrate")
	theirs := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(theirs, "stops.txt"), []byte("stop_id\n"), 0o600))

	const at = "2027-01-10T10:03:00Z"
	for line, want := range map[string]string{
		"ready":                                   "partitions are loading",
		"sample " + theirs:                        "choose a new folder",
		"import " + theirs:                        "nothing was changed",
		"keys add kim --role boss":                `"gate"`,
		"serve --cluster 127.0.0.1:0":             "give a host and port",
		"serve --retention 0s":                    "above zero",
		"cdc tail --from yesterday":               "--from: \"yesterday\" is neither",
		"cdc tail --date soon":                    "--date",
		"cdc resnapshot --source 2":               "from 1 to 1",
		"cdc replay":                              "give --from T",
		"cdc replay --dry-run":                    "give --from T",
		"cdc replay --from " + at + " --to " + at: "--from and --to do not go together",
		"cdc replay --to " + at + " --speed=-1":   "above zero",
		"cdc replay --to " + at:                   "seatgrid serve",
	} {
		assert.Contains(t, sh.fails(strings.Fields(line)...), want, line)
	}
	assert.Contains(t, sh.with("SEATGRID_DB=").fails("migrate"), "give --db")
}

func TestTheManualListsEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	for _, command := range kong.Must(&commands{}).Model.Leaves(true) {
		assert.True(t, strings.Contains(string(manual), "| `"+command.Path()), "docs/commands.md lacks %s", command.Path())
	}
}
