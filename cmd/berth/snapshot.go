package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/backend/file"
	"github.com/berth-dev/berth/internal/backend/kube"
)

func snapshotCommand() *cobra.Command {
	var kubeconfig, context string
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Write what Berth reads of a cluster to standard output, to plan against later",
		Long: "Write what Berth reads of a cluster to standard output, as a Kubernetes List in JSON, for --snapshot to read.\n" +
			"Values that a viewer may not see are left out, or replaced by salted digests. It needs no server, and changes nothing.",
		Example: "  berth snapshot --context prod | gzip > prod.json.gz\n  berth plan -f pool.yaml --snapshot prod.json.gz",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as kubectl finds it, or the pod's credentials)")
	cmd.Flags().StringVar(&context, "context", "", "the kubeconfig context to read (default: the current one)")
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		var contexts []string
		if context != "" {
			contexts = []string{context}
		}
		gaps, err := file.Write(cmd.Context(), cmd.OutOrStdout(), kube.FromKubeconfig(kubeconfig, contexts)[0])
		for _, gap := range gaps {
			fmt.Fprintln(cmd.ErrOrStderr(), printable(gap))
		}
		return err
	})
	return cmd
}
