// Package documents serves imports, exports and the preview of manifests, none of which changes anything by itself.
package web

type documentsArea struct {
	*Editor
}

// documentsRoutes adds its pages and its part of the API.
func documentsRoutes(e *Editor) {
	s := &documentsArea{Editor: e}
	s.Form("/import", Members, s.importPage)
	s.Form("/preview", Members, s.planManifests)
	s.Get("/documents/export", Members, s.downloadDocuments)
	s.API("GET /documents", Members, reply(s.apiDocuments))
	s.API("GET /documents/export", Members, s.apiBundle)
	s.API("POST /imports", Members, s.apiImport)
}
