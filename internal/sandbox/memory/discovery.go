package memory

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// describe returns the discovery or OpenAPI document at a path, or nil.
func (s *server) describe(path string) any {
	var (
		groups    metav1.APIGroupList
		resources metav1.APIResourceList
		schemas   = map[string]json.RawMessage{}
	)
	for _, k := range s.kinds {
		version := metav1.GroupVersionForDiscovery{GroupVersion: k.GroupVersion().String(), Version: k.Version}
		group := metav1.APIGroup{Name: k.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version}
		switch {
		case path == "/apis" && k.Group != "" && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == k.Group }):
			groups.Groups = append(groups.Groups, group)
		case path == k.prefix():
			resources.GroupVersion = version.GroupVersion
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: k.resource.Resource, Kind: k.Kind})
		case path == "/openapi/v3"+k.prefix() && k.custom != nil:
			schemas[k.modelName()] = k.custom.openAPI
		}
	}
	switch {
	case path == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case groups.Groups != nil:
		return groups
	case resources.APIResources != nil:
		return resources
	case len(schemas) > 0:
		return map[string]any{"components": map[string]any{"schemas": schemas}}
	default:
		return nil
	}
}
