package grid

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
)

// Method names a kind of call between nodes.
type Method uint8

const (
	methodRead Method = iota + 1
	methodHoldings
	methodCopy
	// A reply's frame carries one of these in place of the method.
	replyOK
	replyError
	// FirstFreeMethod and those above it belong to the grid's users.
	FirstFreeMethod Method = 16
)

type callID uint32

const (
	frameHeaderBytes = 9
	// maxFrameBytes fits one partition of a billion tickets.
	maxFrameBytes = 512 << 20
	bufferBytes   = 64 << 10
)

type frame struct {
	id      callID
	method  Method
	payload []byte
}

func appendFrame(b []byte, f frame) []byte {
	b = le.AppendUint32(le.AppendUint32(b, uint32(len(f.payload))), uint32(f.id))
	return append(append(b, byte(f.method)), f.payload...)
}

// readFrame appends the payload to buffer, which grows only as the bytes really arrive.
func readFrame(r *bufio.Reader, buffer []byte) (frame, error) {
	header, err := r.Peek(frameHeaderBytes)
	if err != nil {
		return frame{}, err
	}
	size := int(le.Uint32(header))
	f := frame{id: callID(le.Uint32(header[4:])), method: Method(header[8]), payload: buffer}
	if size > maxFrameBytes {
		return frame{}, fmt.Errorf("%w: a frame of %d bytes", errMalformed, size)
	}
	_, err = r.Discard(frameHeaderBytes)
	for have := 0; have < size && err == nil; have = len(f.payload) {
		more := min(size-have, max(3*have, bufferBytes))
		f.payload = slices.Grow(f.payload, more)[:have+more]
		_, err = io.ReadFull(r, f.payload[have:])
	}
	return f, err
}

// sharedTLS lets two ends talk only if both derive the same key from the cluster's secret.
func sharedTLS(seed []byte) (*tls.Config, error) {
	public, private := ed25519.NewKeyFromSeed(seed).Public().(ed25519.PublicKey), ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:                  tls.RequireAnyClientCert,
		DynamicRecordSizingDisabled: true,
		// There is no authority or host name to check: VerifyConnection pins the key itself.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end belongs to another cluster")
			}
			return nil
		},
	}, nil
}
