package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/lists"
)

func serverURL() string {
	url := cmp.Or(os.Getenv("BERTH_URL"), "127.0.0.1:8080")
	if !strings.Contains(url, "://") {
		return "http://" + url
	}
	return url
}

// onServer completes a command that talks to $BERTH_URL with $BERTH_TOKEN.
func onServer(cmd *cobra.Command, body func(cmd *cobra.Command, args []string, client api.Client) error) *cobra.Command {
	cmd.Long = cmd.Short + ".\n\nIt talks to the server at $BERTH_URL, with the token in $BERTH_TOKEN."
	cmd.RunE = work(func(cmd *cobra.Command, args []string) error {
		client := serverClient()
		if client.Token == "" {
			return errors.New("BERTH_TOKEN is not set; make a token with `berth token create`")
		}
		return body(cmd, args, client)
	})
	return cmd
}

func serverClient() api.Client {
	return api.Client{URL: serverURL(), Token: strings.TrimSpace(os.Getenv("BERTH_TOKEN")), HTTP: &http.Client{Timeout: 5 * time.Minute}}
}

// complete asks the server what a shell may offer. Without an answer it offers nothing.
func complete(list func(context.Context, api.Client) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		names, _ := list(cmd.Context(), api.Client{URL: serverURL(), Token: os.Getenv("BERTH_TOKEN"), HTTP: &http.Client{Timeout: 3 * time.Second}})
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

var completeClusters = complete(func(ctx context.Context, client api.Client) ([]string, error) {
	clusters, err := client.Clusters(ctx)
	return lists.Map(clusters, func(c api.Cluster) string { return c.Name }), err
})

var completeDocuments = complete(func(ctx context.Context, client api.Client) ([]string, error) {
	bundle, err := client.Bundle(ctx)
	return lists.Map(bundle.Documents, func(d document.Document) string { return d.Ref().String() }), err
})

func clusterFlag(cmd *cobra.Command, usage string) *string {
	cluster := cmd.Flags().String("cluster", "", usage)
	must(cmd.RegisterFlagCompletionFunc("cluster", completeClusters))
	return cluster
}
