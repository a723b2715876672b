package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// storedFleet reads the clusters' labels from their documents.
// Only a server knows which clusters it has, so one without a document, and so without labels, is taken to be there too.
func storedFleet(ctx context.Context, db *store.Store) (auth.Fleet, error) {
	revisions, err := db.LatestRevisions(ctx)
	if err != nil {
		return nil, err
	}
	clusters := auth.Fleet{nil}
	for _, revision := range revisions {
		if revision.Kind != settings.KindName {
			continue
		}
		settings, err := tree.As[snapshot.Settings](revision.Spec)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", revision.Ref, err)
		}
		clusters = append(clusters, settings.LabelSet())
	}
	return clusters, nil
}

// warnOfSelector keeps to standard error, since standard output may have a secret for a script.
func warnOfSelector(cmd *cobra.Command, db *store.Store, scope string) error {
	clusters, err := storedFleet(cmd.Context(), db)
	if err != nil {
		return err
	}
	if clusters.Misses(scope) {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", clusters.Warning(scope))
	}
	return nil
}

// warnOfGroups logs each --oidc-group whose selector matches no cluster.
func warnOfGroups(rules []auth.GroupRule, served []*snapshot.Snapshot, log *slog.Logger) {
	clusters := auth.Fleet(lists.Map(served, func(s *snapshot.Snapshot) map[string]string { return s.Settings.LabelSet() }))
	for _, rule := range rules {
		if clusters.Misses(rule.Scope) {
			log.Warn("the selector of an --oidc-group matches no cluster, so it allows no changes", "group", rule.Group, "selector", rule.Scope)
		}
	}
}
