package gitops

import (
	"maps"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/document/tree"
)

// YAML quotes whatever kubectl, kustomize or Helm would read as something else, such as "no" and "1.10".
func YAML(value tree.Value) string {
	text, _ := yaml.JSONToYAML([]byte(value)) // A Value is valid JSON.
	return string(text)
}

// addedLater matches the labels and annotations that controllers and tools put on an object, and Git does not have.
var addedLater = regexp.MustCompile(`^(kubectl\.kubernetes\.io/last-applied-configuration|deployment\.kubernetes\.io/revision|` +
	`berth/template-hash|karpenter\.[^/]+/.*-hash(-version)?|argocd\.argoproj\.io/(tracking-id|instance|installation-id)|meta\.helm\.sh/.*|` +
	`(kustomize|helm)\.toolkit\.fluxcd\.io/name(space)?|kubeblocks\.io/(crd-api-version|generation))$`)

// Clean returns an object as one would keep it in Git: without its status, and without what the cluster has added to its metadata.
func Clean(body tree.Value) tree.Value {
	members, metadata := body.Members(), identity(body).At("metadata").Members()
	for _, name := range []string{"labels", "annotations"} {
		marks := members["metadata"].At(name).Members()
		maps.DeleteFunc(marks, func(key string, _ tree.Value) bool { return addedLater.MatchString(key) })
		if len(marks) > 0 {
			metadata[name] = tree.Object(marks)
		}
	}
	delete(members, "status")
	members["metadata"] = tree.Object(metadata)
	return tree.WithoutNulls(tree.Object(members))
}

func identity(body tree.Value) tree.Value {
	id := tree.Value("{}")
	for _, field := range []tree.Field{
		tree.Member("apiVersion"), tree.Member("kind"), tree.Member("metadata", "name"), tree.Member("metadata", "namespace"),
	} {
		id = field.Set(id, field.Get(body))
	}
	return id
}

// Patch is the kustomize patch that turns one state of an object into another. It merges, so that
// it also applies where Git leaves a field to its default.
func Patch(before, after tree.Value) tree.Value {
	patch := difference(Clean(before), Clean(after), before.At("apiVersion").Text() == "apps/v1").Members()
	maps.Copy(patch, identity(after).Members())
	return tree.Object(patch)
}

// difference knows that kustomize replaces a custom resource's lists, and merges those of a pod's template by key.
func difference(before, after tree.Value, builtIn bool) tree.Value {
	if !before.IsObject() && before != tree.Absent || !after.IsObject() {
		return after
	}
	patch, was, now := map[string]tree.Value{}, before.Members(), after.Members()
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now)) {
		switch old, next := was[name], now[name]; {
		case old == next:
		case builtIn && name == "containers":
			patch[name] = containerDifferences(old.Items(), next.Items())
		case builtIn && name == "topologySpreadConstraints" && next != tree.Absent:
			patch[name] = tree.List(append(next.Items(), `{"$patch":"replace"}`))
		default:
			patch[name] = difference(old, next, builtIn)
		}
	}
	return tree.Object(patch)
}

// containerDifferences takes the containers to be the same ones: no document adds or removes any.
func containerDifferences(before, after []tree.Value) tree.Value {
	var changed []tree.Value
	for i, container := range after {
		if i < len(before) && before[i] != container {
			changed = append(changed, tree.Member("name").Set(difference(before[i], container, true), container.At("name")))
		}
	}
	return tree.List(changed)
}
