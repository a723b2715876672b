package zone

import (
	"slices"

	"github.com/berth-dev/berth/internal/tree"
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

// Revise carries a person's edits over to the document as it is now, so that it
// stays sparse, and two people who edit at once lose nothing.
func (r Report) Revise(current, opened, edited Spec) Spec {
	revised := current
	take(&revised.Replicas, opened.Replicas, edited.Replicas)
	placed := slices.Contains([]bool{
		take(&revised.SingleZone, opened.SingleZone, edited.SingleZone),
		take(&revised.AvailabilityZones, opened.AvailabilityZones, edited.AvailabilityZones),
		take(&revised.AntiAffinity, opened.AntiAffinity, edited.AntiAffinity),
		take(&revised.ZoneSpread, opened.ZoneSpread, edited.ZoneSpread),
	}, true)
	// A zoned template follows the component's policy only if the document has it.
	follows := placed && slices.ContainsFunc(r.Templates, func(t LiveTemplate) bool { return t.Zone != "" })
	if follows || tree.Of(opened.Templates) != tree.Of(edited.Templates) {
		revised.Templates = reviseTemplates(r.Effective(current).Templates, opened.Templates, edited.Templates)
	}
	return revised
}

func take[T any](field *T, opened, edited T) (changed bool) {
	if changed = tree.Of(opened) != tree.Of(edited); changed {
		*field = edited
	}
	return changed
}

// reviseTemplates keeps the form's order, so that a finding's index names the right row.
func reviseTemplates(current, opened, edited []Template) []Template {
	named := func(templates []Template, name string) *Template {
		if i := slices.IndexFunc(templates, func(t Template) bool { return t.Name == name }); i >= 0 {
			return &templates[i]
		}
		return nil
	}
	revised := []Template{}
	for _, t := range edited {
		if tree.Of(named(opened, t.Name)) != tree.Of(t) {
			revised = append(revised, t)
		} else if theirs := named(current, t.Name); theirs != nil {
			revised = append(revised, *theirs)
		}
	}
	for _, t := range current {
		if named(opened, t.Name) == nil && named(edited, t.Name) == nil {
			revised = append(revised, t)
		}
	}
	return revised
}

// Empty reports whether the document asks for nothing.
func (s Spec) Empty() bool { return tree.Of(s) == tree.Of(Spec{Target: s.Target, Subject: s.Subject}) }
