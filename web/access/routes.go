// Package access serves signing in, accounts, tokens and the audit trail.
package access

import "github.com/berth-dev/berth/web/site"

type handlers struct {
	*site.Site
	secrets secrets
}

// Routes adds its pages and its part of the API.
func Routes(base *site.Site) {
	s := &handlers{Site: base}
	s.Form("/sign-in", site.Anyone, s.signIn)
	s.Get("/sign-in/link", site.Anyone, s.redeemLink)
	s.Get("/sign-in/sso", site.Anyone, s.beginSSO)
	s.Get(site.CallbackPath, site.Anyone, s.finishSSO)
	s.Form("/setup", site.Anyone, s.setup)
	s.Post("/sign-out", site.Anyone, s.signOut)
	s.Form("/account", site.Members, s.account)
	s.Get("/audit", site.Auditors, s.audit)
	s.Get("/audit/report", site.Auditors, s.report)
	s.Get("/audit/chain", site.Auditors, s.exportChain)
	s.Get("/admin", site.Admins, s.users)
	s.Form("/admin/new-user", site.Admins, s.newUser)
	s.Form("/admin/users/:name", site.Admins, s.editUser)
	s.Form("/admin/tokens", site.Admins, s.tokens)
	s.Form("/admin/new-token", site.Admins, s.newToken)

	s.API("GET /me", site.Members, site.Reply(apiIdentity))
	s.API("GET /audit", site.Auditors, site.Reply(s.apiAudit))
	s.API("GET /audit/report", site.Auditors, site.Reply(s.apiReport))
	s.API("GET /audit/chain", site.Auditors, s.exportChain)
	s.API("GET /users", site.Admins, site.Reply(s.apiUsers))
	s.API("POST /users", site.Admins, s.apiNewUser)
	s.API("PATCH /users/:name", site.Admins, site.Reply(s.apiEditUser))
	s.API("POST /users/:name/password", site.Admins, site.Reply(s.apiResetPassword))
	s.API("GET /tokens", site.Admins, site.Reply(s.apiTokens))
	s.API("POST /tokens", site.Admins, s.apiNewToken)
	s.API("DELETE /tokens/:id", site.Admins, s.apiRevokeToken)
}
