package plan

import "github.com/berth-dev/berth/internal/tree"

// Format is a way to write a change for another tool.
type Format string

// The formats.
const (
	FullManifest   Format = "manifest"
	KustomizePatch Format = "kustomize"
	HelmValues     Format = "helm"
	AzureCLI       Format = "az"
	Terraform      Format = "terraform"
)

// Formats lists them.
var Formats = []Format{FullManifest, KustomizePatch, HelmValues, AzureCLI, Terraform}

// Export is the change to one object, in one format.
type Export struct {
	Object string `json:"object"`
	Format Format `json:"format"`
	// Text is empty for a reader who may not see all that is in it.
	Text      string `json:"text"`
	Sensitive bool   `json:"sensitive,omitempty"`
}

// Exporter is a Kind whose objects are also kept in other forms than manifests.
type Exporter interface {
	// Export returns nothing for an object that is not the kind's.
	Export(ref ObjectRef, before, after tree.Value) []Export
}
