package zone

import (
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
)

// Effective fills in what a document leaves to the cluster, as a form shows it.
func (r Report) Effective(s Spec) Spec {
	if s.Replicas == nil {
		s.Replicas = &r.Replicas
	}
	if s.Templates == nil {
		for _, t := range r.Templates {
			s.Templates = append(s.Templates, Template{Name: t.Name, Replicas: &t.Replicas, AvailabilityZone: t.Zone})
		}
	}
	return s
}

// Present is Effective with the replicas and templates that the cluster has now, whoever has set them.
func (r Report) Present(s Spec) Spec {
	documented := s.Templates
	s.Replicas, s.Templates = nil, nil
	s = r.Effective(s)
	for i, live := range r.Templates {
		if j := slices.IndexFunc(documented, func(t Template) bool { return t.Name == live.Name }); j >= 0 {
			s.Templates[i] = s.Templates[i].withKeysOf(documented[j], live.body)
		}
	}
	return s
}

// withKeysOf adds the variables, labels and annotations that a document sets, with the values that an instance has.
func (t Template) withKeysOf(documented Template, instance tree.Value) Template {
	for _, variable := range documented.Env {
		for _, live := range tree.Member("env").Entries("name", variable.Name).Get(instance).Items() {
			if live.At("valueFrom") == tree.Absent {
				t.Env = append(t.Env, Variable{Name: variable.Name, Value: document.Scalar(live.At("value").Text())})
			}
		}
	}
	present := func(name string, keys map[string]document.Scalar) map[string]document.Scalar {
		pairs := map[string]document.Scalar{}
		for key := range keys {
			if value := instance.At(name, key); value != tree.Absent {
				pairs[key] = document.Scalar(value.Text())
			}
		}
		return pairs
	}
	t.Labels, t.Annotations = present("labels", documented.Labels), present("annotations", documented.Annotations)
	return t
}

// Revise returns the document that takes the subject from its present settings to the edited ones, and stays sparse.
// It also names the settings that this changes.
func (r Report) Revise(document, present, edited Spec) (revised Spec, changed []string) {
	revised = document
	if take(&revised.Replicas, present.Replicas, edited.Replicas) {
		changed = append(changed, "replicas")
	}
	placed := slices.Contains([]bool{
		take(&revised.SingleZone, present.SingleZone, edited.SingleZone),
		take(&revised.AvailabilityZones, present.AvailabilityZones, edited.AvailabilityZones),
		take(&revised.AntiAffinity, present.AntiAffinity, edited.AntiAffinity),
		take(&revised.ZoneSpread, present.ZoneSpread, edited.ZoneSpread),
	}, true)
	// A zoned template follows the component's policy only if the document has it.
	follows := placed && slices.ContainsFunc(r.Templates, func(t LiveTemplate) bool { return t.Zone != "" })
	if follows || tree.Of(present.Templates) != tree.Of(edited.Templates) {
		revised.Templates = append([]Template{}, edited.Templates...)
		changed = append(changed, "templates")
	}
	return revised, changed
}

func take[T any](field *T, present, edited T) (changed bool) {
	changed = tree.Of(present) != tree.Of(edited)
	if changed {
		*field = edited
	}
	return changed
}

// Empty reports whether the document asks for nothing.
func (s Spec) Empty() bool { return tree.Of(s) == tree.Of(Spec{Target: s.Target, Subject: s.Subject}) }
