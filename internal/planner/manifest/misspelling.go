package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

var placingFields = []string{
	"replicas", "resources", "requests", "limits", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "runtimeClassName",
	"minAvailable", "maxUnavailable",
}

// misspelling finds an unknown field that looks like one that bears on placement, or that is inside one. Other unknown fields may be of a newer Kubernetes.
func misspelling(object tree.Value) error {
	typed := map[string]runtime.Object{
		snapshot.DeploymentKind: &appsv1.Deployment{}, snapshot.StatefulSetKind: &appsv1.StatefulSet{},
		snapshot.DaemonSetKind: &appsv1.DaemonSet{}, snapshot.PDBKind: &policyv1.PodDisruptionBudget{},
	}[object.At("kind").Text()]
	unknown, _ := json.UnmarshalStrict([]byte(object), typed, json.DisallowUnknownFields) // A wrong type is reported where it matters.
	for _, err := range unknown {
		field, _ := errors.AsType[json.FieldError](err)
		path := field.FieldPath()
		steps := strings.Split(strings.ReplaceAll(path, "[", "."), ".")
		last := steps[len(steps)-1]
		switch meant := words.Nearest(last, placingFields); {
		case meant == last:
			return fmt.Errorf("%s is in the wrong place; check its indentation", path)
		case meant != "":
			return fmt.Errorf("%s is an unknown field; write %s", path, meant)
		case slices.ContainsFunc(steps, func(step string) bool { return slices.Contains(placingFields, step) }):
			return fmt.Errorf("%s is an unknown field; check its spelling", path)
		}
	}
	return nil
}
