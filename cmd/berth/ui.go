package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend/file"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/web"
)

type uiOptions struct {
	kubeconfig, address             string
	contexts, snapshots, catalogues []string
	noBrowser                       bool
}

func uiCommand() *cobra.Command {
	var o uiOptions
	cmd := &cobra.Command{
		Use: "ui", Short: "Open the dashboard on your own cluster, or on a snapshot", Args: cobra.NoArgs,
		Long: "Open the dashboard on your own cluster, or on a snapshot, until Ctrl-C.\n\n" +
			"It is read-only, listens on loopback, signs one browser in by a one-time link, and leaves nothing on disk.",
		Example: "  berth ui\n  berth ui --context staging --context prod\n  berth ui --snapshot prod.json.gz",
	}
	cmd.Flags().StringSliceVar(&o.contexts, "context", nil, "a kubeconfig context to show; repeat for more (default: the current one)")
	kubeconfigFlag(cmd, &o.kubeconfig)
	snapshotFlag(cmd, &o.snapshots)
	catalogueFlag(cmd, &o.catalogues)
	cmd.Flags().StringVar(&o.address, "listen", "127.0.0.1:0", "the loopback `address` to listen on; port 0 takes a free one")
	cmd.Flags().BoolVar(&o.noBrowser, "no-browser", false, "only print the link")
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
		klog.SetSlogLogger(log)
		return o.run(cmd.Context(), cmd.OutOrStdout(), log)
	})
	return cmd
}

func (o uiOptions) run(ctx context.Context, out io.Writer, log *slog.Logger) error {
	if !onLoopback(o.address) {
		return misuse{fmt.Errorf("--listen %s is not a port on loopback; write one such as 127.0.0.1:8080, or run `berth serve` for others to reach", o.address)}
	}
	endpoint, err := listen("listen", o.address, nil, log)
	if err != nil {
		return err
	}
	defer endpoint.close()
	backends, err := o.backends(ctx)
	if err != nil {
		return err
	}
	db, err := store.InMemory(ctx)
	if err != nil {
		return err
	}
	defer db.Close()

	changes := change.New(change.Config{Store: db, Backends: backends, Kinds: kind.All, ReadOnly: true, Alone: true, Now: time.Now, Log: log})
	config := web.Config{
		Changes: changes, Removals: removal.NewLog(db, changes, time.Now), Accounts: auth.Accounts{Store: db, Now: time.Now, Throttle: &auth.Throttle{}},
		Now: time.Now, Log: log,
	}
	if health := backends[0].Snapshot().Health; health.File != "" { // With no live cluster beside it, time stands still too.
		config.Now = func() time.Time { return health.Since }
	}
	_, config.Access.LocalPort, _ = net.SplitHostPort(endpoint.listener.Addr().String())
	secret, err := signIn(ctx, config.Accounts)
	if err := cmp.Or(err, loadCookieKeys(ctx, db, &config)); err != nil {
		return err
	}
	link := endpoint.url() + "/sign-in/link?token=" + secret
	fmt.Fprintf(out, "Berth shows %s, read-only, until Ctrl-C. This link works once:\n\n    %s\n\n", oneLine(words.And(changes.Planner.Clusters())), link)
	if !o.noBrowser {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go browser.OpenURL(link) //nolint:errcheck // Without a browser, there is the printed link.
	}

	failed := make(chan error, 1)
	go func() { failed <- endpoint.serve(localOnly(web.New(config))) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// backends does not wait for the clusters: their pages say how far they have loaded, or what is wrong.
func (o uiOptions) backends(ctx context.Context) (backends []change.Backend, _ error) {
	spareMemory()
	var connections []*kube.Cluster
	var all []catalogued
	if len(o.snapshots) == 0 || len(o.contexts) > 0 {
		connections = kube.FromKubeconfig(o.kubeconfig, o.contexts)
	}
	for _, cluster := range connections {
		if err := unreadable(cluster); err != nil {
			return nil, fmt.Errorf("%s: %w", cluster.Name(), err)
		}
		all, backends = append(all, cluster), append(backends, readOnly{cluster})
	}
	if len(o.snapshots) > 0 {
		cluster, err := file.Open(ctx, o.snapshots...)
		if err != nil {
			return nil, err
		}
		name := cluster.Name()
		if slices.Contains(o.contexts, name) {
			name += " (snapshot)"
		}
		all, backends = append(all, cluster), append(backends, readOnly{renamed{cluster, name}})
	}
	if err := giveCatalogues(o.catalogues, all...); err != nil {
		return nil, err
	}
	for _, cluster := range connections {
		go cluster.Run(ctx)
	}
	return backends, nil
}

// readOnly is a backend that has no way to write.
type readOnly struct{ planner.Source }

func (readOnly) Write(context.Context, plan.ObjectRef, tree.Value, tree.Value) (tree.Value, error) {
	return tree.Absent, fault.New(fault.Forbidden, "`berth ui` writes nothing.")
}

// signIn makes the one account, and returns the secret of its link. It is an editor's, since the forms are where previews are.
func signIn(ctx context.Context, accounts auth.Accounts) (string, error) {
	const name = "you"
	if err := accounts.AddUser(ctx, auth.CommandLine, name, auth.NewPassword(), auth.Grant{Role: auth.Editor}); err != nil {
		return "", err
	}
	return accounts.SignInLink(ctx, name)
}

func onLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// localOnly refuses another site's name that has been pointed at this machine, and any request that another site's page has made.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		if !onLoopback(r.Host) || origin != "" && origin != "http://"+r.Host || site == "cross-site" || site == "same-site" {
			http.Error(w, "berth ui answers only its own pages, at the address that it printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
