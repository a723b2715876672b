package web

import (
	"context"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/runtimeclass"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
)

func (s *server) importRuntimeClasses(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	manifest := views.Control{Name: "manifest", Label: "Manifests", Value: c.Request().PostForm.Get("manifest")}
	e := editing{title: "Review the imported runtime classes"}
	e.form = func(common views.Editor, errs plan.Findings) templ.Component {
		manifest.Errors = headlines(errs)
		views.FocusFirstError(&manifest)
		return views.ImportRuntimeClasses(manifest, common)
	}
	if strings.TrimSpace(manifest.Value) == "" && !reviewing(posted(c, "do")) {
		return s.edit(c, e)
	}
	stream, err := s.readClasses(c.Request().Context(), cluster, manifest.Value)
	if fault.CodeOf(err) == fault.Invalid {
		e.mistakes.Add(plan.Error, "invalid-value", "%s", words.Sentence(err.Error()))
		return s.edit(c, e)
	} else if err != nil {
		return err
	}
	e.proposal.Put = stream.Documents
	if len(stream.Notes) > 0 {
		e.notes.Add(plan.Info, "converted", "Berth has made documents of the manifests.").Details = stream.Notes
	}
	return s.edit(c, e)
}

// readClasses refuses here whatever would keep a plan from being made, so that the pasted text is not lost.
func (s *server) readClasses(ctx context.Context, cluster *snapshot.Snapshot, text string) (document.Stream, error) {
	if strings.TrimSpace(text) == "" {
		return document.Stream{}, fault.New(fault.Invalid, "Paste at least one RuntimeClass manifest.")
	}
	stream, err := document.Read([]byte(text), runtimeclass.Manifests)
	if err != nil {
		return stream, err
	}
	for i, d := range stream.Documents {
		if d.Kind != runtimeclass.KindName {
			return stream, fault.New(fault.Invalid, "%s is not a runtime class. Leave it out, and apply it with `berth apply`.", d.Ref())
		}
		if slices.ContainsFunc(stream.Documents[:i], func(other document.Document) bool { return other.Ref() == d.Ref() }) {
			return stream, fault.New(fault.Invalid, "%s is given twice. Keep one, or rename the other.", d.Ref())
		}
		if err := document.CheckName(d.Metadata.Name); err != nil {
			return stream, err
		}
		if stream.Documents[i].Spec, err = s.aimClass(ctx, cluster, d); err != nil {
			return stream, err
		}
	}
	return stream, nil
}

// aimClass gives a spec that says nothing of clusters the target of the document that it replaces, or else this cluster.
func (s *server) aimClass(ctx context.Context, cluster *snapshot.Snapshot, d document.Document) (tree.Value, error) {
	spec, err := runtimeclass.Decode(d.Spec)
	if err != nil {
		return tree.Absent, err
	}
	for _, name := range spec.Clusters {
		if _, err := s.Changes.Snapshot(name); err != nil {
			return tree.Absent, fault.New(fault.Invalid, "%s: %v", d.Ref(), err)
		}
	}
	if tree.Of(spec.Target) != tree.Of(document.Target{}) {
		return d.Spec, nil
	}
	held, err := s.heldClass(ctx, cluster, d.Metadata.Name)
	if held.elsewhere != "" {
		return tree.Absent, fault.New(fault.Invalid, "%s", held.elsewhere)
	}
	spec.Target = held.spec.Target
	return tree.Of(spec), err
}

// withNotes shows, with a plan's own findings, what Berth has to say of the input.
func withNotes(p plan.Plan, notes plan.Findings) plan.Plan {
	if len(notes) > 0 && len(p.Targets) > 0 {
		p.Targets = slices.Clone(p.Targets)
		p.Targets[0].Findings = slices.Concat(notes, p.Targets[0].Findings)
		p.Targets[0].Findings.Sort()
	}
	return p
}
