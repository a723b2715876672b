package change

import (
	"fmt"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/visible"
)

// Bundle returns the latest revision of every document. One with values that the actor may not see is
// left out whole: applied back with stand-ins, it would overwrite them.
func (v View) Bundle() (document.Bundle, error) {
	revisions, err := v.service.store.LatestRevisions(v.ctx)
	bundle := document.Bundle{Documents: []document.Document{}}
	for _, revision := range revisions {
		switch d := document.New(revision.Ref, revision.Spec); {
		case d.Spec == tree.Absent:
		case !v.actor.SeesSensitive() && !visible.Document(d.Kind).Shows(d.Spec):
			bundle.Notes = append(bundle.Notes,
				fmt.Sprintf("%s is left out: it has environment variables or annotations, whose values a %s may not see.", d.Ref(), v.actor.Role))
		default:
			bundle.Documents, bundle.Notes = append(bundle.Documents, d), append(bundle.Notes, v.service.caveats(d)...)
		}
	}
	return bundle, err
}

// caveats say what would keep a document from being applied back, now or later.
func (s *Service) caveats(d document.Document) []string {
	if _, err := s.Planner.Addressed(d, ""); err != nil {
		return []string{fmt.Sprintf("This cannot be applied as it is: %v", err)}
	}
	target := document.TargetOf(d.Spec)
	if matched, _ := s.Planner.Match(target); len(matched) == 0 {
		return []string{fmt.Sprintf("%s selects no cluster now, so it cannot be applied as it is.", d.Ref())}
	}
	if target.Expires != "" {
		return []string{fmt.Sprintf("%s is temporary, and cannot be applied after %s.", d.Ref(), target.Expires)}
	}
	return nil
}
