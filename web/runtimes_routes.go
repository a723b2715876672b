// Package runtimes serves runtime classes.
package web

import (
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/cache"
)

type runtimesArea struct {
	*Editor
	users cache.Cache[string, map[string][]*runtimeclass.User]
}

// runtimesRoutes adds its pages and its part of the API.
func runtimesRoutes(e *Editor) {
	s := &runtimesArea{Editor: e}
	e.FormURLs = append(e.FormURLs, runtimesURL)
	s.Live("/runtime-classes", s.runtimeClasses)
	s.Form("/runtime-classes/edit", Editors, s.editRuntimeClass)
	s.API("GET /runtime-classes", Members, reply(s.apiRuntimeClasses))
}

func runtimesURL(edit plan.Edit, from string) string {
	if edit.Kind != runtimeclass.KindName {
		return ""
	}
	return views.In(edit.Clusters[0], "/runtime-classes/edit", "class", edit.Name, "from", from)
}
