package kube

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

const karpenterV1 = "karpenter.sh/v1"

// newFeeds lists everything that Berth watches.
func (c *Cluster) newFeeds(core, apps rest.Interface) []*feed {
	b, all := c.builder, fields.Everything()
	unfinished := fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")
	fromKarpenter := fields.OneTermEqualSelector("source", "karpenter")
	feeds := []*feed{
		newFeed(builtIn(core, "nodes", all), needed, b.Nodes, typed(snapshot.TrimNode)),
		newFeed(builtIn(core, "pods", unfinished), needed, b.Pods, typed(snapshot.TrimPod)),
		newFeed(builtIn(core, "persistentvolumes", all), needed, b.Volumes, typed(snapshot.TrimVolume)),
		newFeed(builtIn(core, "persistentvolumeclaims", all), needed, b.VolumeClaims, typed(snapshot.TrimVolumeClaim)),
		newFeed(builtIn(c.client.PolicyV1().RESTClient(), "poddisruptionbudgets", all), needed, b.PDBs, typed(snapshot.TrimPDB)),
		newFeed(builtIn(core, "events", fromKarpenter), optional, b.Events, typed(snapshot.TrimEvent)),
		newFeed(c.custom(karpenterV1, "nodepools"), karpenters, b.Pools, trimPool),
		newFeed(c.custom(karpenterV1, "nodeclaims"), karpenters, b.Claims, trimClaim),
	}
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
	feeds = append(feeds,
		newFeed(builtIn(c.client.StorageV1().RESTClient(), "storageclasses", all), optional, b.StorageClasses, typed(snapshot.TrimStorageClass)),
		newFeed(builtIn(c.client.NodeV1().RESTClient(), snapshot.RuntimeClassResource, all), optional, b.RuntimeClasses, typed(snapshot.TrimRuntimeClass)),
		newFeed(builtIn(c.client.AutoscalingV2().RESTClient(), snapshot.PodScalerResource, all), optional, b.PodScalers, typed(snapshot.TrimPodScaler)),
		newFeed(c.custom(snapshot.DatabaseAPIVersion, snapshot.DatabaseResource), kubeBlocks, b.Databases, trimDatabase),
		newFeed(builtIn(core, "configmaps", named(snapshot.StatusConfigMap)), optional, b.Statuses, typed(snapshot.TrimConfigMap)),
		newFeed(builtIn(core, "configmaps", named(snapshot.PriorityConfigMap)), optional, b.Priorities, typed(snapshot.TrimConfigMap)))
	batch := c.client.BatchV1().RESTClient()
	clients := map[string]rest.Interface{"Job": batch, "CronJob": batch, "ReplicationController": core}
	for _, kind := range snapshot.WorkloadKinds {
		from := builtIn(cmp.Or(clients[kind], apps), snapshot.ResourceOf(kind), all)
		feeds = append(feeds, newFeed(from, optional, b.Controllers[kind], typed(snapshot.TrimController)))
	}
	for _, p := range provider.All {
		feeds = append(feeds, newFeed(c.custom(p.APIVersion(), p.Resource), optional, b.NewClassTable(), trimClass))
	}
	return feeds
}

func typed[Raw runtime.Object, T any](trim func(Raw) *T) func(runtime.Object) (*T, error) {
	return func(object runtime.Object) (*T, error) {
		raw, ok := object.(Raw)
		if !ok {
			return nil, fmt.Errorf("the server sent a %T", object)
		}
		return trim(raw), nil
	}
}

func trimPool(object runtime.Object) (*snapshot.Pool, error) {
	return snapshot.DecodePool(bodyOf(object))
}

func trimClass(object runtime.Object) (*snapshot.Class, error) {
	return snapshot.DecodeClass(bodyOf(object)), nil
}

func trimDatabase(object runtime.Object) (*snapshot.Database, error) {
	return snapshot.DecodeDatabase(bodyOf(object)), nil
}

func trimClaim(object runtime.Object) (*snapshot.Claim, error) {
	var claim karpv1.NodeClaim
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &claim)
	return snapshot.TrimClaim(&claim), err
}

// bodyOf takes what the dynamic client returned.
func bodyOf(object runtime.Object) tree.Value {
	u := object.(*unstructured.Unstructured)
	gitops.KeepManagers(u)
	return tree.Of(u.Object)
}
