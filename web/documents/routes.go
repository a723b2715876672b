// Package documents serves imports, exports and the preview of manifests, none of which changes anything by itself.
package documents

import (
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

type handlers struct {
	*editor.Editor
}

// Routes adds its pages and its part of the API.
func Routes(e *editor.Editor) {
	s := &handlers{Editor: e}
	s.Form("/import", site.Members, s.InCluster(s.importPage))
	s.Form("/preview", site.Members, s.planManifests)
	s.Get("/documents/export", site.Members, s.downloadDocuments)
	s.API("GET /documents", site.Members, site.Reply(s.apiDocuments))
	s.API("GET /documents/export", site.Members, site.Reply(s.apiBundle))
	s.API("POST /imports", site.Members, site.Reply(apiImport))
}
