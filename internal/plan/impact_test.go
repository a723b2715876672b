package plan

import (
	"reflect"
	"slices"
	"testing"
)

// A field that is added to an impact fails this until its part counts it, or it is listed here with the reason why not.
func TestEveryFieldOfAnImpactIsMergedAndMeasured(t *testing.T) {
	unmeasured := []string{
		"NodesAlreadyDrifted", "NodesHeld", "NodesSpared", // More of these does no more.
		"Pools", "Nodes", "Workloads", "Layouts", "ScaleDown", // These explain the lists that are measured.
		"Pods", "Runtimes", // They are measured by what is in their entries.
		"VolumesDeleted", // They are in the digest.
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Impact]()) {
		if field.Anonymous {
			continue
		}
		var one, merged Impact
		value := reflect.ValueOf(&one).Elem().FieldByIndex(field.Index)
		if field.Type.Kind() == reflect.Slice {
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		} else {
			value.Set(reflect.New(field.Type.Elem()))
		}
		merged.Merge(one)
		merged.Merge(Impact{})
		if !reflect.DeepEqual(merged, one) {
			t.Errorf("Merge loses %s", field.Name)
		}
		if grows := len(Target{Impact: one}.Beyond(nil)) > 0; grows == slices.Contains(unmeasured, field.Name) {
			t.Errorf("%s goes beyond an empty plan: %t", field.Name, grows)
		}
	}
}
