// Package changes serves plans, history, the inbox, and what people do to a change.
package changes

import (
	pages "github.com/berth-dev/berth/views/changes"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*editor.Editor
}

// Routes adds its pages and its part of the API.
func Routes(e *editor.Editor) {
	s := &handlers{Editor: e}
	s.Live("/inbox", site.Page(s.Site, s.inboxOf, pages.Inbox))
	s.Live("/changes", s.history)
	s.Live("/changes/object", site.Page(s.Site, s.object, pages.Object))
	s.Live("/changes/:id", s.change)
	s.Get("/changes/export", site.Auditors, s.exportChanges)
	s.Form("/changes/:id/again", site.Editors, site.With(s.changeOf, s.again))
	s.Form("/changes/:id/revert", site.Editors, site.With(s.changeOf, s.revert))
	s.Form("/changes/:id/resume", site.Editors, site.With(s.changeOf, s.resume))
	s.Form("/documents/:kind/:name/remove", site.Editors, s.remove)
	s.Form("/documents/:kind/:name/reapply", site.Editors, s.resolveDrift(false))
	s.Form("/documents/:kind/:name/accept", site.Editors, s.resolveDrift(true))
	s.Form("/documents/:kind/:name/end", site.Editors, s.end)
	for verb, act := range steerings {
		s.Post("/changes/:id/"+verb, site.Editors, s.steer(act))
		s.API("POST /changes/:id/"+verb, site.Editors, site.Reply(s.apiSteer(act)))
	}

	s.API("POST /plans", site.Members, site.Reply(s.apiPlan))
	s.API("POST /changes", site.Editors, s.apiApply)
	s.API("GET /changes", site.Members, site.Reply(s.apiHistory))
	s.API("GET /changes/:id", site.Members, site.Reply(s.changeOf))
	s.API("GET /changes/export", site.Auditors, s.exportChanges)
	s.API("GET /inbox", site.Members, site.Reply(s.inboxOf))
	s.API("GET /object", site.Members, site.Reply(s.apiObject))
}
