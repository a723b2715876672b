package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/berth-dev/berth/internal/backend"
	"github.com/berth-dev/berth/internal/backend/aks"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/repository/forge"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/web"
	"github.com/berth-dev/berth/web/metrics"
)

// spareMemory collects garbage sooner than Go would: nearly all of the heap is the snapshots, which stay, and doubling that is not worth the time it saves.
func spareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
}

type serveOptions struct {
	dataDir  string
	clusters clusterOptions
	listen   listenOptions
	access   accessOptions
	log      logOptions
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
	o.clusters.addFlags(cmd)
	o.listen.addFlags(cmd)
	o.log.addFlags(cmd)
	o.access.addFlags(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		o.dataDir = *dataDir
		log, libraries := o.log.loggers(cmd.ErrOrStderr())
		klog.SetSlogLogger(libraries)
		return serve(cmd.Context(), o, cmd.OutOrStdout(), log)
	})
	return cmd
}

func serve(ctx context.Context, o serveOptions, out io.Writer, log *slog.Logger) error {
	spareMemory()
	sender, err := webhookSender()
	if err != nil {
		return misuse{err}
	}
	git := forge.Client{
		Tokens: forge.Tokens{Text: os.Getenv(forge.TokensVariable), File: os.Getenv(forge.FileVariable)}, Scratch: filepath.Join(o.dataDir, "git"),
	}
	if err := git.Tokens.Check(); err != nil {
		return misuse{err}
	}
	access, err := o.access.resolve(log)
	if err != nil {
		return misuse{err}
	}
	secure, err := o.listen.tlsConfig(log)
	if err != nil {
		return misuse{err}
	}
	clusters := o.clusters.connectQuietly()
	if err := giveCatalogues(o.clusters.catalogues, clusters...); err != nil {
		return err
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
	site, err := listen("listen", o.listen.address, secure, log)
	if err != nil {
		return err
	}
	defer site.close()
	var monitor *endpoint
	if o.listen.metricsAddress != "" {
		monitor, err = listen("metrics-listen", o.listen.metricsAddress, nil, log)
		if err != nil {
			return err
		}
		defer monitor.close()
	}

	// The background work outlives ctx, so that changes in flight at shutdown still see their cluster.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stop()
	var backends []change.Backend
	azure := aks.New(azureCredential, arm.ClientOptions{}, autoscaler.AKSDefaults())
	for _, c := range clusters {
		member, err := backend.NewMember(ctx, c, azure, db)
		if err != nil {
			return err
		}
		backends = append(backends, member)
		jobs.Go(func() { member.Run(background) })
	}
	changes := change.New(change.Config{
		Store: db, Backends: backends, Kinds: kind.All, ReadOnly: o.clusters.readOnly, Announce: sender.URL != "", Now: time.Now, Log: log,
		Departed: o.access.accounts(db).Departed, PullRequests: change.PullRequests{Client: git, Describe: pullRequestText(access.PublicURL)},
	})
	sender.Store, sender.PublicURL, sender.Log = db, access.PublicURL, log
	if sender.URL != "" {
		jobs.Go(func() { sender.Run(background) })
	}
	jobs.Go(func() { changes.Run(background) })
	removals := removal.NewLog(db, changes, time.Now)
	jobs.Go(func() { removals.Run(background, log) })
	jobs.Go(func() { timeline.Log{Store: db, Now: time.Now}.Run(background, changes.Planner, log) })

	config := web.Config{
		Changes: changes, Removals: removals, Accounts: o.access.accounts(db), Access: access, Now: time.Now, Log: log, Stopping: ctx.Done(),
	}
	if err := loadCookieKeys(ctx, db, &config); err != nil {
		return err
	}
	if err := announce(ctx, out, config, site.url()+access.BasePath); err != nil {
		return err
	}
	log.Info("started", "version", version(), "clusters", changes.Planner.Clusters(), "readOnly", o.clusters.readOnly)
	warnOfGroups(o.access.rules, changes.Planner.Snapshots(), log)
	failed := make(chan error, 2)
	if monitor != nil {
		config.Metrics = metrics.New(version(), changes, db)
		go func() { failed <- monitor.serve(config.Metrics.Handler(log)) }()
	}
	go func() { failed <- site.serve(web.New(config)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return o.listen.drain(site, log)
	}
}

func loadCookieKeys(ctx context.Context, db *store.Store, config *web.Config) (err error) {
	for i, name := range []string{"cookie-signing", "cookie-encryption"} {
		config.CookieKeys[i], err = db.Secret(ctx, name)
		if err != nil {
			return fmt.Errorf("load the %s key: %w", name, err)
		}
	}
	return nil
}

// azureCredential is looked up only when a cluster's document names an AKS resource id.
func azureCredential() (azcore.TokenCredential, error) {
	return azidentity.NewDefaultAzureCredential(nil)
}

// announce writes to standard output and not to the log, since the link is a secret.
func announce(ctx context.Context, out io.Writer, config web.Config, url string) error {
	secret, err := config.Accounts.SetupLink(ctx)
	if err != nil {
		return fmt.Errorf("make the setup link: %w", err)
	}
	fmt.Fprintln(out, "Berth is listening on", url)
	if secret != "" {
		fmt.Fprintf(out, "Create the first admin with this one-time link:\n\n    %s/setup?token=%s\n\n", cmp.Or(config.Access.PublicURL, url), secret)
	}
	return nil
}
