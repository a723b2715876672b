package snapshot_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

func TestAKindThatBerthDoesNotEditIsRefused(t *testing.T) {
	s := new(fixture.Cluster).Snapshot()
	for _, kind := range []string{"Widget", "Pod"} {
		_, withErr := s.With(fixture.YAML("{metadata: {name: a}, kind: " + kind + "}"))
		_, withoutErr := s.Without(kind, "a")
		if withErr == nil || withoutErr == nil {
			t.Errorf("%s: With gives %v, and Without %v", kind, withErr, withoutErr)
		}
	}
}

func TestNodeClassesOfTwoProvidersStayApart(t *testing.T) {
	var c fixture.Cluster
	c.Add("{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: a}}")
	c.Add("{apiVersion: eks.amazonaws.com/v1, kind: NodeClass, metadata: {name: a}}")
	before := c.Snapshot()
	after := fixture.Delete(before, "NodeClass", "a")
	if len(before.Classes) != 2 || after.Body("NodeClass", "a") != tree.Absent || after.Body("EC2NodeClass", "a") == tree.Absent {
		t.Errorf("the classes were %v, and are %v", before.Classes, after.Classes)
	}
}
