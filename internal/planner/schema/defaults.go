package schema

import (
	"encoding/json"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
)

// Default returns an object as the API server would store it. Without that, leaving a default out would look like a change.
func (s *Schema) Default(live, desired tree.Value) (tree.Value, error) {
	if !s.builtIn {
		return withDefaults(s.root, desired), nil
	}
	// Going through its Go type spells quantities as the server does.
	typed, err := scheme.Scheme.New(runtimeschema.FromAPIVersionAndKind(desired.At("apiVersion").Text(), desired.At("kind").Text()))
	if err == nil {
		err = json.Unmarshal([]byte(desired), typed)
	}
	return keepDefaults(live, tree.Of(typed)), err
}

func withDefaults(node *spec.Schema, value tree.Value) tree.Value {
	switch {
	case node != nil && value.IsList() && node.Items != nil:
		return tree.List(lists.Map(value.Items(), func(item tree.Value) tree.Value { return withDefaults(node.Items.Schema, item) }))
	case node != nil && value.IsObject() && len(node.AllOf) == 0:
		members := value.Members()
		for name, property := range node.Properties {
			if members[name] == tree.Absent && property.Default != nil {
				members[name] = tree.Of(property.Default)
			}
		}
		for name, value := range members {
			child, _ := member(node, name)
			members[name] = withDefaults(child, value)
		}
		return tree.Object(members)
	default:
		return value
	}
}

// workloadDefaults are what the API server gives the fields of a Deployment that have no value.
var workloadDefaults = map[string][]string{
	"replicas": {"1"}, "progressDeadlineSeconds": {"600"}, "revisionHistoryLimit": {"10"},
	"type": {"RollingUpdate", ""}, "maxSurge": {"25%"}, "maxUnavailable": {"25%"}, "rollingUpdate": {"{maxSurge: 25%, maxUnavailable: 25%}"},
	"dnsPolicy": {"ClusterFirst"}, "restartPolicy": {"Always"}, "schedulerName": {"default-scheduler"},
	"securityContext": {"{}"}, "terminationGracePeriodSeconds": {"30"}, "defaultMode": {"420"},
	"imagePullPolicy": {"IfNotPresent", "Always"}, "terminationMessagePath": {"/dev/termination-log"}, "terminationMessagePolicy": {"File"},
	"protocol": {"TCP"}, "scheme": {"HTTP"}, "path": {"/"}, "apiVersion": {"v1"}, "expirationSeconds": {"3600"},
	"failureThreshold": {"3"}, "periodSeconds": {"10"}, "successThreshold": {"1"}, "timeoutSeconds": {"1"},
}

// keepDefaults leaves in desired the fields of live that are at their defaults.
func keepDefaults(live, desired tree.Value) tree.Value {
	switch {
	case live.IsList() && desired.IsList():
		old, items := live.Items(), desired.Items()
		for i, item := range items {
			if j := slices.IndexFunc(old, func(o tree.Value) bool { return o.At("name") == item.At("name") }); j >= 0 {
				items[i] = keepDefaults(old[j], item)
			}
		}
		return tree.List(items)
	case live.IsObject() && desired.IsObject():
		members := desired.Members()
		for name, value := range live.Members() {
			if members[name] != tree.Absent {
				members[name] = keepDefaults(value, members[name])
			} else if slices.Contains(workloadDefaults[name], value.Text()) {
				members[name] = value
			}
		}
		if account := members["serviceAccountName"]; account != tree.Absent {
			members["serviceAccount"] = account // its old name, which the server keeps in step
		}
		return tree.Object(members)
	default:
		return desired
	}
}
