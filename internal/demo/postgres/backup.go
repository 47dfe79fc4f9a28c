package postgres

import (
	"context"
	"errors"
	"os"
)

// Backup copies the running server with pg_basebackup, and returns the copy halted, on a port of its
// own. Once resumed it stands for a restored backup or, if standby, follows s until pg_promote().
func (s *Server) Backup(ctx context.Context, standby bool) (*Server, error) {
	backup, err := prepare(ctx, s.bin, s.Settings, s.password)
	if err != nil {
		return nil, err
	}
	args := []string{"--pgdata", backup.DataDir(), "--dbname", s.URL("postgres"), "--checkpoint=fast", "--no-sync"}
	if standby {
		args = append(args, "--write-recovery-conf")
	}
	if err := backup.run(ctx, "pg_basebackup", args...); err != nil {
		return nil, errors.Join(err, backup.Stop())
	}
	return backup, nil
}

// Replace halts s and resumes it on the data of backup, which it uses up. Clients find another
// history at the same address, as after a restore or a failover.
func (s *Server) Replace(backup *Server) error {
	if err := errors.Join(s.Halt(), backup.Halt(), os.RemoveAll(s.DataDir())); err != nil {
		return err
	}
	if err := os.Rename(backup.DataDir(), s.DataDir()); err != nil {
		return err
	}
	return errors.Join(backup.Stop(), s.Resume())
}
