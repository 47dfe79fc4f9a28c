// Package rpc carries calls between the nodes of one cluster, over TLS.
//
// A node makes its [Credentials] from the cluster's secret, answers calls with a [Server], and keeps
// one [Client] for each other node. Most callers go through grid.Grid's Call and Handle, with
// [CallJSON] and [JSONHandler] where speed does not matter.
//
// The package is written by hand because a query that spans nodes pays for each call. Concurrent
// calls share a connection and its writes, and a read is answered without starting a goroutine.
//
// The files:
//
//   - protocol.go is the whole protocol: its version, the frames, and the table of methods.
//   - frame.go encodes and decodes frames.
//   - credentials.go authenticates the two ends, and refuses another version of the protocol.
//   - client.go and conn.go are the calling side, and server.go is the answering side.
//   - json.go has the helpers for methods that speak JSON.
package rpc
