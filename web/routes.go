package web

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

func (s *server) routePages(e *echo.Echo) {
	// A GET of a form's URL shows it, and changes nothing.
	form := []string{http.MethodGet, http.MethodPost}
	anyone := []echo.MiddlewareFunc{s.browser}
	e.Match(form, "/sign-in", s.signIn, anyone...)
	e.GET("/sign-in/link", s.redeemLink, anyone...)
	e.Match(form, "/setup", s.setup, anyone...)
	e.POST("/sign-out", s.signOut, anyone...)
	s.routeAccess(e)
	s.routeDocuments(e)
	s.routeInventory(e)

	readers := []echo.MiddlewareFunc{s.browser, signedIn, s.shareLive}
	e.GET("/", s.overview, readers...)
	e.GET("/pools/:name", s.pool, readers...)
	e.GET("/autoscaler", s.autoscaler, readers...)
	e.GET("/zones", s.zones, readers...)
	e.GET("/zones/layout", s.layout, readers...)
	e.GET("/runtime-classes", s.runtimeClasses, readers...)
	e.GET("/fleet", s.fleet, readers...)
	e.GET("/fleet/compare", s.compare, readers...)
	e.Match(form, "/preview", s.planManifests, readers...)
	e.GET("/inbox", s.inbox, readers...)
	e.GET("/changes", s.history, readers...)
	e.GET("/changes/object", s.object, readers...)
	e.GET("/changes/:id", s.change, readers...)

	editors := []echo.MiddlewareFunc{s.browser, signedIn, editorsOnly}
	e.Match(form, "/pools/:name/edit", s.editPool, editors...)
	e.Match(form, "/autoscaler/edit", s.editProfile, editors...)
	e.Match(form, "/runtime-classes/edit", s.editRuntimeClass, editors...)
	e.Match(form, "/settings", s.settings, editors...) // and only an admin may apply it
	e.Match(form, "/zones/edit", s.editZones, editors...)
	e.Match(form, "/new-pool", s.newPool, editors...)
	e.Match(form, "/freeze", s.freeze, editors...)
	e.Match(form, "/hold", s.hold, editors...)
	e.Match(form, "/release", s.release, editors...)
	e.Match(form, "/documents/:kind/:name/remove", s.remove, editors...)
	e.Match(form, "/fleet/catch-up", s.catchUp, editors...)
	e.Match(form, "/documents/:kind/:name/reapply", s.mend(false), editors...)
	e.Match(form, "/documents/:kind/:name/accept", s.mend(true), editors...)
	e.Match(form, "/documents/:kind/:name/end", s.end, editors...)
	e.Match(form, "/changes/:id/again", s.again, editors...)
	e.Match(form, "/changes/:id/revert", s.revert, editors...)
	e.Match(form, "/changes/:id/resume", s.resume, editors...)
	for verb, act := range steerings {
		e.POST("/changes/:id/"+verb, s.steer(act), editors...)
	}
}
