package kube

import (
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/words"
)

// InCluster names the cluster that Berth runs in, when it has no kubeconfig.
const InCluster = "in-cluster"

// FromKubeconfig returns a cluster for each context, or for the current one if none is named. With no
// kubeconfig it uses the pod's own credentials. A cluster that cannot be configured is returned as Failed.
func FromKubeconfig(path string, contexts []string) []*Cluster {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	file, err := rules.Load()
	switch {
	case err != nil:
		return []*Cluster{unusable("default", problemf("the kubeconfig cannot be read: %s", reasonOf(err)))}
	case len(contexts) == 0 && file.CurrentContext != "":
		contexts = []string{file.CurrentContext}
	case len(file.Contexts) == 0:
		config, err := rest.InClusterConfig()
		if err != nil {
			return []*Cluster{unusable("default", problem("no kubeconfig was found; give --kubeconfig FILE"))}
		}
		return []*Cluster{New(InCluster, config)}
	case len(contexts) == 0:
		return []*Cluster{unusable("default", problem("the kubeconfig has no current context; give --context NAME"))}
	}

	var clusters []*Cluster
	for _, name := range lists.Distinct(contexts) {
		config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
		if file.Contexts[name] == nil && name == InCluster {
			config, err = rest.InClusterConfig()
		} else if file.Contexts[name] == nil {
			err = problemf("the kubeconfig has no such context; it has %s", words.And(slices.Sorted(maps.Keys(file.Contexts))))
		}
		if err != nil {
			clusters = append(clusters, unusable(name, err))
		} else {
			clusters = append(clusters, New(name, config))
		}
	}
	return clusters
}
