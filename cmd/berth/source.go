package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/backend/file"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/savings"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// answerer is a server, or this process with a cluster or a snapshot of one.
type answerer interface {
	PlanWith(context.Context, api.PlanRequest, api.PlanOptions) (plan.Plan, error)
	Savings(ctx context.Context, cluster string) (savings.Report, error)
	Pending(context.Context, url.Values) (pending.Report, error)
	Nodes(context.Context, url.Values) (inventory.List[inventory.Node], error)
}

// sourceOptions are the flags that say who answers.
type sourceOptions struct {
	kubeconfig, context   string
	snapshots, catalogues []string
}

func (o *sourceOptions) addFlags(cmd *cobra.Command) {
	cmd.Long = cmd.Short + ".\n\nWith --context it reads that cluster, and with --snapshot a file; neither needs a server, or writes anything.\n" +
		"Otherwise it asks the server at $BERTH_URL, with the token in $BERTH_TOKEN."
	cmd.Flags().StringVar(&o.context, "context", "", "the kubeconfig context to read, in place of asking a server")
	kubeconfigFlag(cmd, &o.kubeconfig)
	snapshotFlag(cmd, &o.snapshots)
	catalogueFlag(cmd, &o.catalogues)
}

func kubeconfigFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "kubeconfig", "", "the kubeconfig `file` (default: as kubectl finds it, or the pod's credentials)")
}

func snapshotFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "snapshot", nil, "a `file` or folder that berth snapshot or kubectl get wrote, in place of a cluster; repeat for more")
}

// open returns an answerer that lasts as long as the command. An empty --context, as from an unset variable, is not taken for the current one.
func (o sourceOptions) open(cmd *cobra.Command) (answerer, error) {
	alias, _ := cmd.Flags().GetString("cluster") // Empty for a command without that flag.
	switch client := serverClient(); {
	case len(o.snapshots) > 0 && o.context+o.kubeconfig != "":
		return nil, misuse{errors.New("--snapshot stands in for a cluster, so leave --context and --kubeconfig out")}
	case len(o.snapshots) > 0:
		spareMemory()
		cluster, err := file.Open(cmd.Context(), o.snapshots...)
		if err != nil {
			return nil, err
		}
		return local{source: cluster, unnamed: !cluster.Named(), gaps: gapsOf(cluster)}, giveCatalogue(o.catalogues, cluster, alias)
	case cmd.Flags().Changed("context") && o.context == "":
		return nil, misuse{errors.New("--context is empty; name one that `kubectl config get-contexts` lists")}
	case o.context != "" || o.kubeconfig != "":
		cluster := contextOf(o.kubeconfig, o.context)
		if err := giveCatalogue(o.catalogues, cluster, alias); err != nil {
			return nil, err
		}
		err := load(cmd.Context(), cluster)
		l := local{source: cluster}
		if health := cluster.Snapshot().Health; len(health.Blind) > 0 {
			l.gaps = []string{health.Lacks(health.Blind...) + ", so this is incomplete. " + health.Remedy()}
		}
		return l, err
	case len(o.catalogues) > 0:
		return nil, misuse{errors.New("a server plans with its own catalogues; give --catalogue to `berth serve`, or add --context or --snapshot")}
	case client.Token == "":
		return nil, errors.New("BERTH_TOKEN is not set. To ask a server, make a token with `berth token create`; " +
			"to do without one, add --context NAME to read a cluster, or --snapshot FILE")
	default:
		return client, nil
	}
}

// gapsOf gives the kinds that the cluster may simply not have one line between them.
func gapsOf(cluster *file.Cluster) (gaps []string) {
	var doubtful []string
	for _, m := range cluster.Snapshot().Health.Missing {
		if m.Doubtful {
			doubtful = append(doubtful, m.Kind)
		} else {
			gaps = append(gaps, m.Sentence)
		}
	}
	if len(doubtful) > 0 {
		gaps = append(gaps, "The snapshot has no "+words.Or(slices.Compact(doubtful))+". The cluster may have none.")
	}
	return gaps
}

// contextOf takes the current context for an empty name.
func contextOf(kubeconfig, name string) *kube.Cluster {
	return kube.FromKubeconfig(kubeconfig, slices.DeleteFunc([]string{name}, func(name string) bool { return name == "" }))[0]
}

// load returns once all of a cluster has been read. It goes on watching until ctx ends.
func load(ctx context.Context, cluster *kube.Cluster) error {
	spareMemory()
	go cluster.Run(ctx)
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		return cluster.Snapshot().Health.Loaded() && cluster.MetricsTried(), unreadable(cluster)
	})
}

// unreadable is nil unless the cluster has failed to load. The credentials are the reader's own, so nothing is hidden.
func unreadable(cluster *kube.Cluster) error {
	health := cluster.Snapshot().Health
	if health.State != snapshot.Failed {
		return nil
	}
	return fmt.Errorf("the cluster cannot be read: %s\nCheck --context, --kubeconfig, your credentials and the network", visible.Unquote(health.Problem))
}
