package manifest

import (
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
)

// KustomizationFiles are the names that kustomize looks for in a folder.
var KustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

var errKustomization = fault.New(fault.Invalid, "a kustomization does not say by itself what is applied; plan what `kustomize build` prints")

// Resources returns what a kustomization lists. It refuses one that does more than that.
func Resources(kustomization []byte) ([]string, error) {
	entries, err := document.Split(kustomization)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	value, err := entries[0].Value()
	if err != nil {
		return nil, err
	}
	for name := range tree.WithoutNulls(value).Members() {
		if name != "apiVersion" && name != "kind" && name != "metadata" && name != "resources" {
			return nil, errKustomization
		}
	}
	return document.Decode[[]string](value.At("resources"), "resources")
}
