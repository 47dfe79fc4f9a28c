package main

import (
	"time"
)

type cdcCommand struct {
	Tail       tailCommand       `cmd:"" help:"Print the journal as JSON Lines, one change a line."`
	Replay     replayCommand     `cmd:"" help:"Rebuild the live grid from the journal, or serve a scratch grid as it stood at some moment."`
	Resnapshot resnapshotCommand `cmd:"" help:"Have the cluster load the tables afresh. This leaves a gap in the journal."`
	Retire     retireCommand     `cmd:"" help:"Remove the replication slots of a stopped cluster, so that Postgres keeps no WAL for it."`
}

// silentFor is how long a node must have been silent to count as stopped. A running node renews its
// row in the first source five times in that time.
const silentFor = 10 * time.Second
