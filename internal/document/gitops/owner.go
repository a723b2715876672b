// Package gitops knows the tools that keep objects as Git has them, and writes what they read.
package gitops

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
)

// Tool is a program that applies objects, and undoes direct edits of them.
type Tool string

// The tools.
const (
	ArgoCD        Tool = "Argo CD"
	Kustomization Tool = "Flux Kustomization"
	HelmRelease   Tool = "Flux HelmRelease"
	Helm          Tool = "Helm"
	Terraform     Tool = "Terraform"
	Pulumi        Tool = "Pulumi"
)

// Owner is what an object comes from. It is zero if there is no sign of any.
type Owner struct {
	Tool Tool `json:"tool"`
	// Name is the application's or release's, if the object tells.
	Name string `json:"name,omitempty"`
}

func (o Owner) String() string {
	if o.Name == "" {
		return string(o.Tool)
	}
	return string(o.Tool) + " " + o.Name
}

const (
	argoTracking = "argocd.argoproj.io/tracking-id"
	argoInstance = "argocd.argoproj.io/instance"
	fluxPrefix   = "kustomize.toolkit.fluxcd.io/"
	fluxHelm     = "helm.toolkit.fluxcd.io/"
	helmRelease  = "meta.helm.sh/release-"
)

// OwnerOf goes by tracking labels, annotations and field managers. A tool that drives Helm comes before Helm.
func OwnerOf(object metav1.Object) Owner {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	managedBy := func(prefixes ...string) bool {
		return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			named := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(entry.Manager), prefix) }
			return entry.Subresource == "" && slices.ContainsFunc(prefixes, named)
		})
	}
	key := func(marks map[string]string, prefix string) string {
		return strings.TrimPrefix(marks[prefix+"namespace"]+"/"+marks[prefix+"name"], "/")
	}
	application, _, _ := strings.Cut(annotations[argoTracking], ":")
	switch {
	case application != "" || labels[argoInstance] != "" || managedBy("argocd-"):
		// Before version 3, Argo CD tracks by a label that Helm's charts also set.
		return Owner{ArgoCD, cmp.Or(application, labels[argoInstance], labels["app.kubernetes.io/instance"])}
	case labels[fluxPrefix+"name"] != "" || managedBy("kustomize-controller"):
		return Owner{Kustomization, key(labels, fluxPrefix)}
	case labels[fluxHelm+"name"] != "" || managedBy("helm-controller"):
		return Owner{HelmRelease, key(labels, fluxHelm)}
	case managedBy("terraform", "hashicorp"):
		return Owner{Tool: Terraform}
	case managedBy("pulumi") || labels["app.kubernetes.io/managed-by"] == "pulumi":
		return Owner{Tool: Pulumi}
	case annotations[helmRelease+"name"] != "" || managedBy("helm"):
		return Owner{Helm, key(annotations, helmRelease)}
	default:
		return Owner{}
	}
}

// OwnerOfBody is OwnerOf for an object as JSON.
func OwnerOfBody(body tree.Value) Owner {
	metadata, _ := tree.As[metav1.ObjectMeta](body.At("metadata")) // What cannot be read is no sign of an owner.
	return OwnerOf(&metadata)
}

// KeepManagers cuts an object's managed fields down to what OwnerOf needs.
func KeepManagers(object metav1.Object) {
	object.SetManagedFields(lists.Pick(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) (metav1.ManagedFieldsEntry, bool) {
		return metav1.ManagedFieldsEntry{Manager: entry.Manager}, entry.Subresource == ""
	}))
}

// Reaction is a clause, after the owner's name, on what it does about a direct edit of a built-in or a custom resource.
func (o Owner) Reaction(custom bool) string {
	const undoes, helm4 = "which may undo a direct edit ", "whose next upgrade fails on a direct edit if Helm 4 installed it. "
	switch {
	case o.Tool == ArgoCD:
		return undoes + "at its next sync, or within seconds with self-heal"
	case o.Tool == Kustomization:
		return undoes + "at its next reconciliation"
	case o.Tool == HelmRelease:
		return undoes + "at its next upgrade, or its next reconciliation with drift detection"
	case o.Tool == Helm && custom: // It compares only the old chart with the new one.
		return helm4 + "Helm 3 leaves the edit until the chart changes that field, and then overwrites it"
	case o.Tool == Helm:
		return helm4 + "Helm 3 undoes the edit then"
	case o.Tool == Terraform:
		return undoes + "at the next terraform apply"
	default:
		return undoes + "at the next pulumi up"
	}
}
