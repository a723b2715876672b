package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
)

// InstallKarpenterCRDs returns once the API server serves them.
func (s *Sandbox) InstallKarpenterCRDs(ctx context.Context) error {
	for _, crd := range [][]byte{
		karpenterapis.NodePoolCRD, karpenterapis.NodeClaimCRD, karpenterapis.NodeOverlayCRD, kwokapis.KWOKNodeClassCRD,
	} {
		if err := s.Apply(ctx, string(crd)); err != nil {
			return err
		}
	}
	return nil
}

// Apply creates or updates the objects in a YAML stream, with their status where one is given.
func (s *Sandbox) Apply(ctx context.Context, manifest string) error {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096)
	var mapper meta.RESTMapper
	for {
		var object unstructured.Unstructured
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("decode manifest: %w", err)
		case len(object.Object) == 0:
			continue
		}
		client, err := s.clientFor(ctx, &mapper, &object)
		if err == nil {
			err = s.apply(ctx, client, &object)
		}
		if err != nil {
			return fmt.Errorf("apply %s/%s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func (s *Sandbox) apply(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: "sandbox", Force: true}
	if _, err := client.Apply(ctx, object.GetName(), object, options); err != nil {
		return err
	}
	if object.GetKind() == "CustomResourceDefinition" {
		return s.await(ctx, object.GetName(), func(ctx context.Context) error {
			return established(ctx, client, object.GetName())
		})
	}
	if object.Object["status"] == nil {
		return nil
	}
	if _, err := client.ApplyStatus(ctx, object.GetName(), object, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil // The kind has no status of its own to write.
}

func established(ctx context.Context, crds dynamic.ResourceInterface, name string) error {
	crd, err := crds.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions, _, _ := unstructured.NestedSlice(crd.Object, "status", "conditions")
	for _, item := range conditions {
		if c, ok := item.(map[string]any); ok && c["type"] == "Established" && c["status"] == "True" {
			return nil
		}
	}
	return errors.New("not established")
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
		if mapping, err = (*mapper).RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			*mapper = nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}
