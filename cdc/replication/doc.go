// Package replication runs a logical replication connection to Postgres: it receives a slot's
// messages, and tells Postgres how far the slot may move on. It does not look inside the messages,
// which is the job of package pgoutput, and it knows nothing of seatgrid's tables.
//
// [Open] a connection, create a slot on it if there is none, and call [Conn.Start]. Then run
// [Conn.Receive] and [Conn.Acknowledge] side by side, under one context, until either fails. They
// are separate so that a slow handler does not make Postgres think that the connection is dead.
//
// conn.go opens and starts a connection, receive.go reads from it, and acknowledge.go writes to it.
package replication
