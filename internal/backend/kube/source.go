package kube

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/berth-dev/berth/internal/snapshot"
)

// source is where a feed's objects come from.
type source struct {
	// page visits the objects of one page of a list.
	page func(context.Context, metav1.ListOptions, visitor) (metav1.ListMeta, error)
	// laterPages is how many objects to ask for at a time, once a list has proved long.
	laterPages int64
	events     cache.WatchFuncWithContext
}

type visitor func(runtime.Object) error

// For each page the API server walks all that is left of the list, so small pages cost it the square of a list's length.
// Only those that are decoded as they arrive can be large.
const smallPage, largePage = 500, 10_000

func builtIn(config rest.Config, over *http.Client, r *snapshot.Resource) (source, error) {
	version := r.GroupVersionKind().GroupVersion()
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = dynamic.LegacyAPIPathResolverFunc(r.GroupVersionKind()), &version, newSifting()
	client, err := rest.RESTClientForConfigAndClient(&config, over)
	if err != nil {
		return source{}, err
	}
	selector := r.Fields()
	page := func(ctx context.Context, options metav1.ListOptions, visit visitor) (metav1.ListMeta, error) {
		options.FieldSelector = selector.String()
		body, err := client.Get().Resource(r.Plural).VersionedParams(&options, metav1.ParameterCodec).Stream(ctx)
		if err != nil {
			return metav1.ListMeta{}, err
		}
		defer body.Close()
		return readPage(body, visit)
	}
	events := cache.NewListWatchFromClient(client, r.Plural, metav1.NamespaceAll, selector).WatchWithContext
	return source{page, largePage, events}, nil
}

func (c *Cluster) custom(r *snapshot.Resource) source {
	client := c.dynamic.Resource(resourceOf(r.APIVersion, r.Plural))
	page := func(ctx context.Context, options metav1.ListOptions, visit visitor) (metav1.ListMeta, error) {
		list, err := client.List(ctx, options)
		if err != nil {
			return metav1.ListMeta{}, err
		}
		return visitList(list, visit)
	}
	return source{page, smallPage, client.Watch}
}

func resourceOf(groupVersion, resource string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(groupVersion, "").GroupVersion().WithResource(resource)
}

// list visits every object, and returns the resourceVersion of the whole.
func (s source) list(ctx context.Context, visit visitor) (string, error) {
	for options := (metav1.ListOptions{Limit: smallPage}); ; {
		page, err := s.page(ctx, options, visit)
		if err != nil || page.Continue == "" {
			return page.ResourceVersion, err
		}
		options.Continue, options.Limit = page.Continue, s.laterPages
	}
}
