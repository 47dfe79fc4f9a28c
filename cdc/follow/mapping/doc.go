// Package mapping reads the file that says how a railway's own tables become tickets, and builds the SQL that
// reads them. docs/mapping.md describes the file.
//
// [Parse] checks all that can be checked without a database, and expands each entry into one [Part] for each shard.
// [Part.Describe] then asks one of the railway's databases about the part's columns and tables, and returns its
// [Queries], whose rows package place reads.
//
//   - mapping.go has the types, and parse.go, shards.go and sql.go read the file.
//   - database.go has the connections to the railway's databases, and makes their errors safe to show.
//   - queries.go builds the queries, and coverage.go checks that the change stream covers the watched tables.
package mapping
