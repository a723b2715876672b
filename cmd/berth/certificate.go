package main

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"sync"
)

// certificate is a key pair on disk that may be renewed at any time.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu              sync.Mutex
	certPEM, keyPEM []byte // as last read, usable or not
	pair            *tls.Certificate
}

// get reads both files for each handshake. That costs less than the handshake, and sees through the symlinks of a mounted Secret.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	certPEM, certErr := os.ReadFile(c.certFile)
	keyPEM, keyErr := os.ReadFile(c.keyFile)
	if c.pair != nil && bytes.Equal(certPEM, c.certPEM) && bytes.Equal(keyPEM, c.keyPEM) {
		return c.pair, nil
	}
	c.certPEM, c.keyPEM = certPEM, keyPEM
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if unread := errors.Join(certErr, keyErr); unread != nil {
		err = unread
	}
	switch {
	case err == nil:
		c.pair = &pair
		c.log.Info("loaded the TLS certificate", "file", c.certFile)
	case c.pair == nil:
		return nil, err
	default: // As when one file has been replaced, and the other not yet.
		c.log.Warn("keeping the previous TLS certificate", "file", c.certFile, "error", err)
	}
	return c.pair, nil
}
