// Package changes serves plans, history, the inbox, and what people do to a change.
package web

type changesArea struct {
	*Editor
}

// changesRoutes adds its pages and its part of the API.
func changesRoutes(e *Editor) {
	s := &changesArea{Editor: e}
	s.Live("/inbox", s.inbox)
	s.Live("/changes", s.history)
	s.Live("/changes/object", s.object)
	s.Live("/changes/:id", s.change)
	s.Get("/changes/export", Auditors, s.exportChanges)
	s.Form("/changes/:id/again", Editors, s.again)
	s.Form("/changes/:id/revert", Editors, s.revert)
	s.Form("/changes/:id/resume", Editors, s.resume)
	s.Form("/documents/:kind/:name/remove", Editors, s.remove)
	s.Form("/documents/:kind/:name/reapply", Editors, s.resolveDrift(false))
	s.Form("/documents/:kind/:name/accept", Editors, s.resolveDrift(true))
	s.Form("/documents/:kind/:name/end", Editors, s.end)
	for verb, act := range steerings {
		s.Post("/changes/:id/"+verb, Editors, s.steer(act))
		s.API("POST /changes/:id/"+verb, Editors, reply(s.apiSteer(act)))
	}

	s.API("POST /plans", Members, reply(s.apiPlan))
	s.API("POST /changes", Editors, s.apiApply)
	s.API("GET /changes", Members, reply(s.apiHistory))
	s.API("GET /changes/:id", Members, reply(s.changeOf))
	s.API("GET /changes/export", Auditors, s.exportChanges)
	s.API("GET /inbox", Members, reply(s.inboxOf))
	s.API("GET /object", Members, reply(s.apiObject))
}
