package source

import "github.com/jackc/pgerrcode"

// Package orderdb still uses these names. New code uses the SQL functions and pgerrcode directly.
const (
	IsLiveSQL           = `seatgrid.is_live(status)`
	CommitLocally       = `seatgrid.commit_locally()`
	ServerStartSQL      = `seatgrid.server_start()`
	ForeignKeyViolation = pgerrcode.ForeignKeyViolation
	UniqueViolation     = pgerrcode.UniqueViolation
	DeadlockDetected    = pgerrcode.DeadlockDetected
	LockNotAvailable    = pgerrcode.LockNotAvailable
)
