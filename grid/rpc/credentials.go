package rpc

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"net"
	"sync"
	"time"
)

const (
	dialTimeout      = time.Second
	handshakeTimeout = 5 * time.Second
	// MaxHandshakes bounds the connections that have yet to prove that they belong to the cluster.
	// TLS itself bounds what each of them may send.
	MaxHandshakes = 256
)

// IncompatibleError says that the other end is running, but that this node cannot work with it.
type IncompatibleError struct {
	// Reason completes a sentence about the other node, such as "belongs to another cluster".
	Reason string
}

func (e *IncompatibleError) Error() string { return "the other end " + e.Reason }

// Credentials secure all of a node's TCP ports, which include Olric's and gossip's.
//
// Every node derives the same key pair from the cluster's secret, and signs its own certificate,
// whose serial number is its protocol version. Each end requires the other to have the same key and
// the same version.
type Credentials struct {
	config *tls.Config

	mu sync.Mutex
	// handshakes is a ring of functions that abort the latest incoming handshakes, and oldest is the
	// slot to reuse next. Aborting a handshake that is complete does nothing.
	handshakes [MaxHandshakes]context.CancelFunc
	oldest     int
}

// NewCredentials derives a node's credentials from a secret of 32 bytes.
func NewCredentials(secret []byte, version int) (*Credentials, error) {
	private := ed25519.NewKeyFromSeed(secret)
	public := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(int64(version))}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	verify := func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return errors.New("the other end sent no certificate")
		}
		// The version comes first, because another version may derive its key differently.
		theirs := state.PeerCertificates[0]
		if theirs.SerialNumber.Cmp(template.SerialNumber) != 0 {
			return &IncompatibleError{Reason: fmt.Sprintf(
				"speaks protocol version %d, and this node speaks %d; run the same release on every node", theirs.SerialNumber, version)}
		}
		if !public.Equal(theirs.PublicKey) {
			return &IncompatibleError{Reason: "belongs to another cluster"}
		}
		return nil
	}
	return &Credentials{config: &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:                  tls.RequireAnyClientCert,
		DynamicRecordSizingDisabled: true,
		// There is no authority or host name to check: VerifyConnection pins the key itself.
		InsecureSkipVerify: true,
		VerifyConnection:   verify,
	}}, nil
}

// TLSConfig returns the configuration, for a library that dials by itself.
func (c *Credentials) TLSConfig() *tls.Config { return c.config }

// Dial connects to a port of another node. The error is an *IncompatibleError if that node has
// another secret or another version.
func (c *Credentials) Dial(ctx context.Context, hostPort string) (*tls.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: c.config}
	socket, err := dialer.DialContext(ctx, "tcp", hostPort)
	if err != nil {
		return nil, err
	}
	return socket.(*tls.Conn), nil
}

// Authenticate starts the handshake of an incoming connection, and returns at once. The connection
// yields no byte until the caller has proved its credentials, and is closed if the caller cannot.
//
// At MaxHandshakes the oldest handshake is aborted. Refusing the newest would let a few idle
// connections keep every real node out.
func (c *Credentials) Authenticate(socket net.Conn) *tls.Conn {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	c.mu.Lock()
	if abortOldest := c.handshakes[c.oldest]; abortOldest != nil {
		abortOldest()
	}
	c.handshakes[c.oldest] = cancel
	c.oldest = (c.oldest + 1) % MaxHandshakes
	c.mu.Unlock()

	secured := tls.Server(socket, c.config)
	go func() {
		defer cancel()
		if secured.HandshakeContext(ctx) != nil {
			socket.Close()
		}
	}()
	return secured
}
