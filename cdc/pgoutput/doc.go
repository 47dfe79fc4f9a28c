// Package pgoutput parses the messages of Postgres's logical replication plugin, pgoutput, in
// version 1 of its protocol. It does no I/O, and knows nothing of seatgrid's tables.
//
// Give one [Parser] every message of one stream, in order. Postgres describes a table before its
// first change, and again after it is altered. At each description, call [Relation.Select] with the
// columns that you need. The rows of that table's later changes hold just those values:
//
//	message, err := parser.Parse(data)
//	...
//	switch message.Kind {
//	case pgoutput.Describe:
//		err = message.Relation.Select("id", "status")
//	case pgoutput.Insert:
//		id, status := message.New[0], message.New[1]
//	}
//
// pglogrepl has a parser too, but that one panics on short input and allocates for every value.
// This one allocates only for a table's description.
//
// message.go holds the types, parser.go reads a message, and relation.go reads a table's description
// and its rows. The format is at
// https://www.postgresql.org/docs/current/protocol-logicalrep-message-formats.html.
package pgoutput
