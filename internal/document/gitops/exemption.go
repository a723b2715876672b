package gitops

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/berth-dev/berth/internal/document/tree"
)

// selector picks one object, for Argo CD and for Flux.
type selector struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

type argoRule struct {
	selector
	Pointers []string `json:"jsonPointers"`
}

type fluxRule struct {
	Paths  []string `json:"paths"`
	Target selector `json:"target"`
}

// Exemption is the YAML that has the owner leave some fields of an object alone. It is empty for a tool that has none.
func (o Owner) Exemption(body tree.Value, pointers []string) string {
	object := selector{
		Group: schema.FromAPIVersionAndKind(body.At("apiVersion").Text(), "").Group, Kind: body.At("kind").Text(),
		Name: body.At("metadata", "name").Text(), Namespace: body.At("metadata", "namespace").Text(),
	}
	rules := tree.Of([]fluxRule{{Paths: pointers, Target: object}})
	switch o.Tool {
	case ArgoCD:
		spec := tree.Member("spec", "ignoreDifferences").Set("{}", tree.Of([]argoRule{{object, pointers}}))
		// Without this the difference is only hidden, and the next sync overwrites it.
		spec = tree.Member("spec", "syncPolicy", "syncOptions").Set(spec, tree.Of([]string{"RespectIgnoreDifferences=true"}))
		return "# Add to the Application\n" + YAML(spec)
	case Kustomization:
		return "# Add to the Kustomization; its CRD must be recent enough to have spec.ignore\n" + YAML(tree.Member("spec", "ignore").Set("{}", rules))
	case HelmRelease:
		return "# Add to the HelmRelease; an upgrade still overwrites the fields\n" + YAML(tree.Member("spec", "driftDetection", "ignore").Set("{}", rules))
	default:
		return ""
	}
}
