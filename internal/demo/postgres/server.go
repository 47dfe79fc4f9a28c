package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	startTimeout = time.Minute
	// A clean shutdown waits for every replication client, which may never answer.
	haltTimeout = 5 * time.Second
)

// Options adjusts a server. The zero value suits tests.
type Options struct {
	Settings map[string]string // server settings that override the defaults
	Durable  bool              // turns fsync on
	Bin      string            // the folder of the server's programs; by default, the ones installed
	// SteppableClock allows Server.SetClockOffset. It needs libfaketime, and slows the server a little.
	SteppableClock bool
}

// Server is a running Postgres that only this process knows the password of.
type Server struct {
	// Settings may be changed between Halt and Resume.
	Settings map[string]string

	bin, dir, password string
	port               int
	user               *syscall.Credential
	stop               func() error
	faketime           string // the path of libfaketime, or empty if the server keeps the machine's time

	process *os.Process   // nil while halted
	exited  chan struct{} // closed when process has ended
}

// Start creates an empty server in a temporary folder and waits until it takes connections.
func Start(ctx context.Context, options Options) (*Server, error) {
	settings := map[string]string{
		"listen_addresses":        "127.0.0.1",
		"unix_socket_directories": "",
		"max_slot_wal_keep_size":  "20GB",
		"wal_level":               "logical",
		"max_replication_slots":   "128",
		"max_wal_senders":         "128",
		"max_connections":         "500",
		"max_wal_size":            "4GB",
		"shared_buffers":          "256MB",
		"fsync":                   strconv.FormatBool(options.Durable),
		"full_page_writes":        strconv.FormatBool(options.Durable),
		"jit":                     "off",
	}
	maps.Copy(settings, options.Settings)
	s, err := prepare(ctx, options.Bin, settings, rand.Text())
	if err != nil {
		return nil, err
	}
	err = s.initdb(ctx)
	if err == nil && options.SteppableClock {
		err = s.makeClockSteppable()
	}
	if err == nil {
		err = s.resume(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) initdb(ctx context.Context) error {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o644); err != nil { // the folder is private
		return err
	}
	return s.run(ctx, "initdb", "--pgdata", s.DataDir(), "--username=postgres", "--pwfile", passwordFile,
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
}

// prepare returns a halted server with a folder and no data.
func prepare(ctx context.Context, bin string, settings map[string]string, password string) (_ *Server, err error) {
	s := &Server{Settings: maps.Clone(settings), bin: bin, password: password}
	if s.user, err = serverUser(); err != nil {
		return nil, err
	}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "seatgrid-postgres-"); err != nil {
		return nil, err
	}
	if s.bin == "" {
		s.bin, err = findBinaries(ctx, s.dir)
	}
	if err == nil && s.user != nil {
		err = os.Chown(s.dir, int(s.user.Uid), int(s.user.Gid))
	}
	if err == nil {
		err = s.guard()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

// guard starts a shell that ends the server and removes its folder when our end of a pipe closes.
// Unlike a parent-death signal, that also works on macOS, and leaves no folder after kill -9.
func (s *Server) guard() error {
	const script = `read -r _; "$1" stop --silent --mode=immediate --pgdata="$2"; cd / && rm -rf "$3"`
	shell := s.command(context.Background(), "/bin/sh", "-c", script, "guard", filepath.Join(s.bin, "pg_ctl"), s.DataDir(), s.dir)
	lifeline, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return fmt.Errorf("starting a private Postgres in %s: %w; set TMPDIR to a folder that every user may enter", s.dir, err)
	}
	s.stop = sync.OnceValue(func() error {
		s.signal(syscall.SIGQUIT)
		return errors.Join(lifeline.Close(), shell.Wait(), os.RemoveAll(s.dir))
	})
	return nil
}

// Stop ends the server at once and removes its folder. It may be called again.
func (s *Server) Stop() error { return s.stop() }

// Halt shuts the server down, keeping its data and port for Resume.
func (s *Server) Halt() error {
	if process := s.process; process != nil {
		force := time.AfterFunc(haltTimeout, func() { _ = process.Signal(syscall.SIGQUIT) })
		defer force.Stop()
		s.signal(syscall.SIGINT)
	}
	return nil
}

// Crash ends the server at once, with no checkpoint, so Resume has to recover from the WAL.
func (s *Server) Crash() { s.signal(syscall.SIGQUIT) }

// Resume starts a halted server and waits until it takes connections.
func (s *Server) Resume() error { return s.resume(context.Background()) }

// Restart is Halt, then Resume.
func (s *Server) Restart() error { return errors.Join(s.Halt(), s.Resume()) }

// signal sends a running server one of its shutdown signals, and waits for it to end.
func (s *Server) signal(shutdown syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(shutdown) // fails only if it has ended already
		<-s.exited
		s.process = nil
	}
}

func (s *Server) resume(ctx context.Context) error {
	if s.process != nil {
		return nil
	}
	args := []string{"-D", s.DataDir(), "-p", strconv.Itoa(s.port)}
	for name, value := range s.Settings {
		args = append(args, "-c", name+"="+value)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := s.Command(context.Background(), "postgres", args...)
	server.Env = append(server.Env, s.clockEnvironment()...)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = server.Process, exited
	go func() {
		_ = server.Wait()
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if err = s.exec(ctx, "SELECT"); err == nil {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		s.Crash()
		said, _ := io.ReadAll(io.NewSectionReader(log, 0, 4096))
		return fmt.Errorf("the private Postgres did not start: %w\n%s", err, said)
	}
}

// URL returns the superuser's connection string for a database.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

// DataDir returns the server's data folder.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

// CreateDatabase adds an empty database and returns its URL.
func (s *Server) CreateDatabase(ctx context.Context, name string) (string, error) {
	return s.URL(name), s.exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
}

func (s *Server) exec(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// Command prepares one of the server's binaries, such as pg_dump, to run as the server's user.
func (s *Server) Command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	return s.command(ctx, filepath.Join(s.bin, binary), args...)
}

func (s *Server) command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "HOME="+s.dir)
	// In a group of its own, it misses the terminal's Ctrl-C and outlasts its clients' shutdown.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.user}
	return cmd
}

func (s *Server) run(ctx context.Context, binary string, args ...string) error {
	if out, err := s.Command(ctx, binary, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", binary, err, out)
	}
	return nil
}

// freePort picks below the ephemeral range, so that no outgoing connection takes the port of a halted server.
func freePort() (port int, err error) {
	for range 100 {
		port = 12000 + mathrand.IntN(8000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port for a private Postgres: %w", err)
}
