package main

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/words"
)

// clusterOptions are the flags that `berth serve` and `berth doctor` share.
type clusterOptions struct {
	kubeconfig string
	contexts   []string
	catalogues []string
	readOnly   bool
}

func (o *clusterOptions) addFlags(cmd *cobra.Command) {
	kubeconfigFlag(cmd, &o.kubeconfig)
	cmd.Flags().StringSliceVar(&o.contexts, "context", nil, "a kubeconfig context to serve; repeat for more (default: the current one)")
	catalogueFlag(cmd, &o.catalogues)
	cmd.Flags().BoolVar(&o.readOnly, "read-only", false, "plan, but never write to a cluster")
}

// connectQuietly keeps what credential plugins write out of the log. client-go gives a plugin the os.Stderr of the
// moment when it is configured, and has no option for another. A plugin's failure is in its cluster's health instead.
func (o *clusterOptions) connectQuietly() []*kube.Cluster {
	if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		stderr := os.Stderr
		os.Stderr = nowhere
		defer func() { os.Stderr = stderr }()
	}
	return kube.FromKubeconfig(o.kubeconfig, o.contexts)
}

func doctorCommand() *cobra.Command {
	var o clusterOptions
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check each cluster's connection, CRDs and permissions",
		Long: "Check each cluster's connection, CRDs, permissions and source of instance types,\n" +
			"as `berth serve` would see them with the same flags or variables.\n" +
			"It changes nothing, and exits 1 if something that Berth needs is missing.",
		Args:    cobra.NoArgs,
		PreRunE: fromEnvironment,
	}
	o.addFlags(cmd)
	cmd.RunE = work(func(cmd *cobra.Command, _ []string) error {
		clusters := kube.FromKubeconfig(o.kubeconfig, o.contexts)
		if err := giveCatalogues(o.catalogues, clusters...); err != nil {
			return err
		}
		results := make([][]kube.Diagnosis, len(clusters))
		var checks sync.WaitGroup
		for i, c := range clusters {
			checks.Go(func() { results[i] = c.Diagnose(cmd.Context(), o.readOnly) })
		}
		checks.Wait()

		var unfit []string
		for i, c := range clusters {
			fmt.Fprintln(cmd.OutOrStdout(), printable(c.Name()))
			for _, d := range results[i] {
				fmt.Fprintf(cmd.OutOrStdout(), "  %-8s %s\n", d.Verdict, printable(d.Text))
			}
			if slices.ContainsFunc(results[i], func(d kube.Diagnosis) bool { return d.Verdict == kube.Missing }) {
				unfit = append(unfit, c.Name())
			}
		}
		if unfit != nil {
			return fmt.Errorf("something that Berth needs is missing in %s", words.And(unfit))
		}
		return nil
	})
	return cmd
}
