package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/berth-dev/berth/internal/aks"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/autoscaler"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/cluster"
	"github.com/berth-dev/berth/internal/fleet"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/pool"
	"github.com/berth-dev/berth/internal/removal"
	"github.com/berth-dev/berth/internal/runtimeclass"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/zone"
	"github.com/berth-dev/berth/web"
)

// kinds are the kinds of document that Berth knows.
var kinds = []plan.Kind{pool.Kind{}, autoscaler.Kind{}, zone.Kind{}, runtimeclass.Kind{}, fleet.Kind{}}

// gcPercent is lower than Go's own: nearly all of the heap is the snapshots, which stay, and doubling that is not worth the time it saves.
const gcPercent = 40

type serveOptions struct {
	listen, dataDir, kubeconfig string
	contexts                    []string
	readOnly                    bool
	publicURL                   string // without a trailing slash; may be empty
	access                      accessOptions
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the dashboard and its API",
		Long:    "Run the dashboard and its API. Each flag is also a variable: --data-dir is BERTH_DATA_DIR.",
		Args:    cobra.NoArgs,
		PreRunE: fromEnvironment,
	}
	dataDir := dataDirFlag(cmd)
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	cmd.Flags().StringVar(&o.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as kubectl finds it, or the pod's credentials)")
	cmd.Flags().StringSliceVar(&o.contexts, "context", nil, "a kubeconfig context to serve; repeat for more (default: the current one)")
	cmd.Flags().BoolVar(&o.readOnly, "read-only", false, "plan, but never write to a cluster")
	cmd.Flags().StringVar(&o.publicURL, "public-url", "", "the `URL` at which people reach Berth, for single sign-on and links")
	o.access.addFlags(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		o.dataDir, o.publicURL = *dataDir, strings.TrimRight(o.publicURL, "/")
		return serve(cmd.Context(), o, cmd.OutOrStdout(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	})
	return cmd
}

func serve(ctx context.Context, o serveOptions, out io.Writer, log *slog.Logger) error {
	klog.SetSlogLogger(log)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	sender, err := webhookSender()
	if err != nil {
		return misuse{err}
	}
	access, err := o.access.resolve(o.publicURL, log)
	if err != nil {
		return misuse{err}
	}
	// A second server would take the first one's changes in flight for interrupted ones.
	lock, err := store.Lock(o.dataDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	db, err := store.Open(ctx, o.dataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	// The background work outlives ctx, so that changes in flight at shutdown still see their cluster.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stop()
	var backends []change.Backend
	azure := aks.New(azureCredential, arm.ClientOptions{}, autoscaler.AKSDefaults())
	for _, c := range cluster.FromKubeconfig(o.kubeconfig, o.contexts) {
		member := fleet.NewMember(c, azure, db)
		backends = append(backends, member)
		jobs.Go(func() { member.Run(background) })
	}
	changes := change.New(change.Config{
		Store: db, Backends: backends, Kinds: kinds, ReadOnly: o.readOnly, Announce: sender.URL != "", Now: time.Now, Log: log,
	})
	if sender.Store, sender.PublicURL, sender.Log = db, o.publicURL, log; sender.URL != "" {
		jobs.Go(func() { sender.Run(background) })
	}
	jobs.Go(func() { changes.Run(background) })
	removals := removal.Log{Store: db, Changes: changes, Now: time.Now}
	jobs.Go(func() { removals.Run(background, log) })

	config := web.Config{Changes: changes, Removals: removals, Accounts: o.access.accounts(db), Access: access, Now: time.Now, Log: log}
	for i, name := range []string{"cookie-signing", "cookie-encryption"} {
		if config.CookieKeys[i], err = db.Secret(ctx, name); err != nil {
			return fmt.Errorf("load the %s key: %w", name, err)
		}
	}
	if err := announce(ctx, out, config.Accounts, listener.Addr()); err != nil {
		return err
	}
	return serveHTTP(ctx, listener, web.New(config), log)
}

// azureCredential is looked up only when a cluster's document names an AKS resource id.
func azureCredential() (azcore.TokenCredential, error) {
	return azidentity.NewDefaultAzureCredential(nil)
}

func announce(ctx context.Context, out io.Writer, accounts auth.Accounts, address net.Addr) error {
	url := "http://" + address.String()
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		url = fmt.Sprintf("http://localhost:%d", tcp.Port)
	}
	secret, err := accounts.SetupLink(ctx)
	if err != nil {
		return fmt.Errorf("make the setup link: %w", err)
	}
	fmt.Fprintln(out, "Berth is listening on", url)
	if secret != "" {
		fmt.Fprintf(out, "Create the first admin with this one-time link:\n\n    %s/setup?token=%s\n\n", url, secret)
	}
	return nil
}

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	}
}
