// Package access serves signing in, accounts, tokens and the audit trail.
package web

type accessArea struct {
	*server
	secrets secrets
}

// accessRoutes adds its pages and its part of the API.
func accessRoutes(base *server) {
	s := &accessArea{server: base}
	s.Form("/sign-in", Anyone, s.signIn)
	s.Get("/sign-in/link", Anyone, s.redeemLink)
	s.Get("/sign-in/sso", Anyone, s.beginSSO)
	s.Get(CallbackPath, Anyone, s.finishSSO)
	s.Form("/setup", Anyone, s.setup)
	s.Post("/sign-out", Anyone, s.signOut)
	s.Form("/account", Members, s.account)
	s.Get("/audit", Auditors, s.audit)
	s.Get("/audit/report", Auditors, s.report)
	s.Get("/audit/chain", Auditors, s.exportChain)
	s.Get("/admin", Admins, s.users)
	s.Form("/admin/new-user", Admins, s.newUser)
	s.Form("/admin/users/:name", Admins, s.editUser)
	s.Form("/admin/tokens", Admins, s.tokens)
	s.Form("/admin/new-token", Admins, s.newToken)

	s.API("GET /me", Members, reply(apiIdentity))
	s.API("GET /audit", Auditors, reply(s.apiAudit))
	s.API("GET /audit/report", Auditors, reply(s.apiReport))
	s.API("GET /audit/chain", Auditors, s.exportChain)
	s.API("GET /users", Admins, reply(s.apiUsers))
	s.API("POST /users", Admins, s.apiNewUser)
	s.API("PATCH /users/:name", Admins, reply(s.apiEditUser))
	s.API("POST /users/:name/password", Admins, reply(s.apiResetPassword))
	s.API("GET /tokens", Admins, reply(s.apiTokens))
	s.API("POST /tokens", Admins, s.apiNewToken)
	s.API("DELETE /tokens/:id", Admins, s.apiRevokeToken)
}
