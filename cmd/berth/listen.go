package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
)

// listenOptions are the flags of `berth serve` that say where it listens, and how it stops.
type listenOptions struct {
	address, metricsAddress string
	certFile, keyFile       string
	delay, grace            time.Duration
}

func (o *listenOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.address, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&o.metricsAddress, "metrics-listen", "", "the `address` for Prometheus' /metrics, which takes no sign-in (default: none)")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "serve HTTPS with the certificate chain in this `file`, which may change")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "the `file` with the certificate's private key")
	flags.DurationVar(&o.delay, "shutdown-delay", 0, "how long to go on serving once /readyz fails, for a load balancer to notice")
	flags.DurationVar(&o.grace, "shutdown-timeout", 20*time.Second, "how long to wait after that for requests in flight")
}

// tlsConfig is nil for plain HTTP.
func (o listenOptions) tlsConfig(log *slog.Logger) (*tls.Config, error) {
	if o.certFile == "" && o.keyFile == "" {
		return nil, nil
	}
	if o.certFile == "" || o.keyFile == "" {
		return nil, errors.New("HTTPS needs both --tls-cert-file and --tls-key-file")
	}
	c := &certificate{certFile: o.certFile, keyFile: o.keyFile, log: log}
	if _, err := c.get(nil); err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file cannot be used: %w", err)
	}
	return &tls.Config{GetCertificate: c.get}, nil
}

// endpoint is an address that Berth holds. It is taken early, so that a clash stops the start before any work has begun.
type endpoint struct {
	listener net.Listener
	server   *http.Server
}

func listen(flag, address string, secure *tls.Config, log *slog.Logger) (*endpoint, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --%s", err, flag)
	}
	return &endpoint{listener: listener, server: &http.Server{
		TLSConfig:         secure,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, nil
}

// url is how to reach it from this machine.
func (e *endpoint) url() string {
	scheme, host := "http", e.listener.Addr().String()
	if e.server.TLSConfig != nil {
		scheme = "https"
	}
	if tcp, ok := e.listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		host = fmt.Sprintf("localhost:%d", tcp.Port)
	}
	return scheme + "://" + host
}

func (e *endpoint) serve(handler http.Handler) error {
	e.server.Handler = handler
	if e.server.TLSConfig != nil {
		return e.server.ServeTLS(e.listener, "", "")
	}
	return e.server.Serve(e.listener)
}

func (e *endpoint) close() {
	// Either may be closed already.
	_, _ = e.server.Close(), e.listener.Close()
}

// drain is called once /readyz fails. It returns when the requests in flight have been answered.
func (o listenOptions) drain(e *endpoint, log *slog.Logger) error {
	log.Info("shutting down", "delay", o.delay.String(), "timeout", o.grace.String())
	time.Sleep(o.delay)
	ctx, cancel := context.WithTimeout(context.Background(), o.grace)
	defer cancel()
	if err := e.server.Shutdown(ctx); err != nil {
		return fmt.Errorf("requests were still running after --shutdown-timeout; a change among them is settled at the next start: %w", err)
	}
	return nil
}
