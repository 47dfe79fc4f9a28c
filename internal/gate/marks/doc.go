// Package marks remembers, in the memory of every node, the passages that Postgres has yet to record.
//
// While a ticket's source is down, the nodes take its place as the judge of racing gates. [Ledger.Claim]
// offers a [Mark] to every node that answers, one after the other in the order of their addresses:
//
//  1. A node keeps the first mark that it is offered for a ticket's entry or exit, and names it to later callers.
//  2. A caller that meets another's mark stops, and has lost. So racing gates meet at the first node, and
//     one of them goes on. If that node dies, they meet at the next.
//  3. The claim succeeds if a quorum of nodes holds the mark. Any two quorums share a node, so the two sides
//     of a split cannot both succeed.
//
// A node that missed a claim fetches the mark with [Ledger.CatchUp]. Nodes also remember the latest passages
// that Postgres did record, because the source may have gone down before its stream carried them to the grid.
//
// The package knows neither the gates' rules nor SQL. ledger.go is one node's memory, and peers.go the calls between nodes.
package marks
