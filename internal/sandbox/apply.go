package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/berth-dev/berth/internal/document/tree"
)

// KarpenterCRDs are Karpenter's own and the kwok provider's, as YAML.
var KarpenterCRDs = [][]byte{karpenterapis.NodePoolCRD, karpenterapis.NodeClaimCRD, karpenterapis.NodeOverlayCRD, kwokapis.KWOKNodeClassCRD}

// InstallKarpenterCRDs returns once the API server serves them.
func (s *Sandbox) InstallKarpenterCRDs(ctx context.Context) error {
	return s.Apply(ctx, string(bytes.Join(KarpenterCRDs, []byte("\n---\n"))))
}

// Apply creates or updates the objects in a YAML stream, with their status where one is given.
// It returns once the CRDs among them are served.
func (s *Sandbox) Apply(ctx context.Context, manifest string) error {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096)
	var (
		mapper meta.RESTMapper
		crds   []tree.Value
	)
	for {
		var object unstructured.Unstructured
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return s.awaitCRDs(ctx, crds)
		case err != nil:
			return fmt.Errorf("decode manifest: %w", err)
		case len(object.Object) == 0:
			continue
		}
		client, err := s.clientFor(ctx, &mapper, &object)
		if err == nil {
			err = applyObject(ctx, client, &object)
		}
		if err != nil {
			return fmt.Errorf("apply %s/%s: %w", object.GetKind(), object.GetName(), err)
		}
		if object.GetKind() == "CustomResourceDefinition" {
			crds = append(crds, tree.Of(object.Object))
		}
	}
}

func applyObject(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: "sandbox", Force: true}
	if _, err := client.Apply(ctx, object.GetName(), object, options); err != nil {
		return err
	}
	if object.Object["status"] == nil || object.GetKind() == "CustomResourceDefinition" {
		return nil
	}
	if _, err := client.ApplyStatus(ctx, object.GetName(), object, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil // The kind has no status of its own to write.
}

func (s *Sandbox) awaitCRDs(ctx context.Context, crds []tree.Value) error {
	for _, crd := range crds {
		err := s.await(ctx, crd.At("metadata", "name").Text(), func(ctx context.Context) error { return s.published(ctx, crd.At("spec")) })
		if err != nil {
			return err
		}
	}
	return nil
}

// published checks that a CRD is in the API server's OpenAPI, which follows up to a second after it is established.
func (s *Sandbox) published(ctx context.Context, spec tree.Value) error {
	for _, version := range spec.At("versions").Items() {
		if served, _ := tree.As[bool](version.At("served")); !served {
			continue
		}
		name := version.At("name").Text()
		described, err := s.Client.RESTClient().Get().AbsPath("/openapi/v3/apis", spec.At("group").Text(), name).
			SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
		if err != nil {
			return err
		}
		if !bytes.Contains(described, fmt.Appendf(nil, `.%s.%s"`, name, spec.At("names", "kind").Text())) {
			return errors.New("not in the OpenAPI document")
		}
	}
	return nil
}

// clientFor reloads the mapper until it knows the kind: discovery lags a new CRD.
func (s *Sandbox) clientFor(
	ctx context.Context, mapper *meta.RESTMapper, object *unstructured.Unstructured,
) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	var mapping *meta.RESTMapping
	err := s.await(ctx, "the kind "+kind.Kind, func(context.Context) (err error) {
		if *mapper == nil {
			groups, err := restmapper.GetAPIGroupResources(s.Client.Discovery())
			if err != nil {
				return err
			}
			*mapper = restmapper.NewDiscoveryRESTMapper(groups)
		}
		mapping, err = (*mapper).RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			*mapper = nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}
