package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// cloudCluster is a cluster of KubeBlocks Cloud's API, or one component with the cluster's fields beside its own.
type cloudCluster struct {
	Name              string           `json:"name"`
	Namespace         string           `json:"namespace"`
	SingleZone        bool             `json:"singleZone"`
	AvailabilityZones []string         `json:"availabilityZones"`
	SchedulingPolicy  string           `json:"schedulingPolicy"`
	Components        []cloudComponent `json:"components"`
	cloudComponent
}

type cloudComponent struct {
	Component string          `json:"component"`
	Replicas  *int32          `json:"replicas"`
	Templates []cloudTemplate `json:"instanceTemplates"`
	Instances []cloudTemplate `json:"instances"`
}

// cloudTemplate has the fields of Berth's own, and a class, a storage class and a node group, which have no place there.
type cloudTemplate = zone.Template

func isCloudTemplate(members object) bool {
	return has(members, "name") && has(members, "replicas", "availabilityZone") && !has(members, "apiVersion") && !isCloudCluster("", members)
}

func isCloudCluster(_ string, members object) bool {
	return hasTemplates(members) || slices.ContainsFunc(members["components"].Items(), func(item tree.Value) bool { return hasTemplates(item.Members()) })
}

func hasTemplates(component object) bool {
	return component["instanceTemplates"].IsList() ||
		slices.ContainsFunc(component["instances"].Items(), func(item tree.Value) bool { return has(item.Members(), "replicas", "availabilityZone") })
}

var cloudPolicies = map[string]zone.Strictness{"HardAntiAffinity": zone.Hard, "SoftAntiAffinity": zone.Soft, "Disabled": zone.Disabled}

func (c *conversion) cloud(p part) error {
	cluster, err := read[cloudCluster](c, p)
	if err != nil {
		return err
	}
	if policy := cluster.SchedulingPolicy; policy == "None" {
		c.omit("None leaves it to the engine, so the database keeps its own rules", p.at("schedulingPolicy"))
	} else if policy != "" && cloudPolicies[policy] == "" {
		var m mistakes
		m.add(p.at("schedulingPolicy"), "%q is not a policy; use HardAntiAffinity, SoftAntiAffinity or Disabled", policy)
		return m.err()
	}
	if cluster.Templates != nil || cluster.Instances != nil {
		cluster.Components = append(cluster.Components, cluster.cloudComponent)
	} else if cluster.Replicas != nil {
		c.omit("each component has its own", p.at("replicas"))
	}
	for i, component := range cluster.Components {
		if len(component.Templates)+len(component.Instances) == 0 {
			c.omit("no instance templates", p.at(fmt.Sprintf("components[%d]", i)))
		} else if err := c.cloudComponent(cluster, component); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversion) cloudComponent(cluster cloudCluster, component cloudComponent) error {
	subject := plan.Subject{
		Namespace: cmp.Or(c.Namespace, cluster.Namespace), Database: cmp.Or(c.Database, cluster.Name), Component: cmp.Or(component.Component, c.Component),
	}
	if len(cluster.Components) <= 1 {
		subject.Component = cmp.Or(c.Component, component.Component)
	}
	var missing []string
	for _, option := range [][2]string{{"namespace", subject.Namespace}, {"database", subject.Database}, {"component", subject.Component}} {
		if option[1] == "" {
			missing = append(missing, option[0])
		}
	}
	if len(missing) > 0 {
		return fault.New(fault.Invalid, "the instance templates do not name their database; give the %s (--%s)",
			words.And(missing), strings.Join(missing, ", --"))
	}
	if err := document.CheckLength("the name", subject.Namespace, subject.Database, subject.Component); err != nil {
		return err
	}
	// Each component repeats the cluster's zones.
	if err := c.take(tree.Of(cluster.AvailabilityZones)); err != nil {
		return err
	}
	c.add(zone.KindName, subject.Database+"-"+subject.Component, tree.Of(zone.Spec{
		Subject: subject, Replicas: component.Replicas, SingleZone: cluster.SingleZone, AvailabilityZones: cluster.AvailabilityZones,
		AntiAffinity: cloudPolicies[cluster.SchedulingPolicy], Templates: slices.Concat(component.Templates, component.Instances),
	}))
	return nil
}
