// Package profiles serves the cluster-autoscaler and its profiles.
package web

import (
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/cache"
)

type profilesArea struct {
	*Editor
	scaleDowns cache.Cache[[2]string, plan.ScaleDown]
}

// profilesRoutes adds its pages and its part of the API.
func profilesRoutes(e *Editor) {
	s := &profilesArea{Editor: e}
	e.FormURLs = append(e.FormURLs, profilesURL)
	s.Live("/autoscaler", s.autoscaler)
	s.Form("/autoscaler/edit", Editors, s.editProfile)
	s.API("GET /autoscaler", Members, reply(s.apiAutoscaler))
}

func profilesURL(edit plan.Edit, from string) string {
	if edit.Kind != autoscaler.KindName {
		return ""
	}
	return views.In(edit.Clusters[0], "/autoscaler/edit", "profile", edit.Name, "from", from)
}
