// Package cleartext decides where keys, documents and the cluster's secret may travel without TLS:
// over loopback and private networks, and nowhere else unless the user has chosen so.
//
// Each caller adds the name of its own setting to ErrPublic.
//
// cleartext.go judges addresses and URLs, which gives an early message when settings are read.
// transport.go has an HTTP transport that judges the address that is really dialled.
package cleartext
