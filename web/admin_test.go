package web_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func (s *site) signInAs(t *testing.T, name, password string) *page {
	return s.as(t, "").get("/sign-in").set("username", name).set("password", password).press("Sign in")
}

func (p *page) secret() string { return p.is(http.StatusOK, "Copy it now").doc.Find("#secret").Text() }

func TestAccounts(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))

	t.Run("an admin's changes reach a user's next request", func(t *testing.T) {
		admin := s.as(t, auth.Admin)
		admin.get(admin.get("/admin").labelled("#users a", "admin-").AttrOr("href", "")).
			set("role", "viewer").press("Save").is(http.StatusConflict, "last enabled admin")
		form := admin.get("/admin").follow("New user").set("name", "<b>").set("role", "editor").set("scope", "env in (").press("Create")
		form.is(http.StatusUnprocessableEntity, `"<b>" is not a valid name`, "not a label selector")
		password := form.set("name", "éditeur+1@example.com").set("scope", "env=dev").press("Create").secret()
		user := s.signInAs(t, "éditeur+1@example.com", password).visitor
		user.get("/account").is(http.StatusOK, "env=dev")
		user.get("/nowhere").is(http.StatusNotFound, "Sign out")

		edit := func() *page { return admin.get("/admin").follow("éditeur") }
		edit().set("role", "viewer").set("scope", "env=prod").press("Save").is(http.StatusUnprocessableEntity, "Only an editor")
		edit().set("role", "viewer").press("Save").is(http.StatusOK, "Users")
		user.get("/new-pool").is(http.StatusForbidden, "role viewer")
		edit().press("Disable").is(http.StatusOK, "disabled")
		user.get("/account").is(http.StatusOK, "Sign in")
		edit().press("Enable")
		fresh := edit().press("Reset").secret()
		s.signInAs(t, "éditeur+1@example.com", password).is(http.StatusUnauthorized, "is wrong")
		s.signInAs(t, "éditeur+1@example.com", fresh).is(http.StatusOK, "Sign out")
		edit().follow("audit trail").is(http.StatusOK, "From editor where env=dev to viewer", "GET /new-pool", "Password reset", "Sign-in failed")
	})

	t.Run("changing a password ends the other sessions", func(t *testing.T) {
		Check(t, s.Accounts.AddUser(t.Context(), auth.CommandLine, "mover", "the old password", auth.Grant{Role: auth.Viewer}))
		here, there := s.signInAs(t, "mover", "the old password"), s.signInAs(t, "mover", "the old password")
		change := func(present, again string) *page {
			return here.get("/account").set("present", present).set("password", "the new password").set("again", again).press("Change")
		}
		change("wrong", "the new password").is(http.StatusUnprocessableEntity, "not your current password")
		change("the old password", "a slip").is(http.StatusUnprocessableEntity, "The passwords differ")
		change("the old password", "the new password").is(http.StatusOK, "Your password is changed")
		there.get("/account").is(http.StatusOK, "Sign in")
		s.signInAs(t, "mover", "the new password").is(http.StatusOK, "Sign out")
	})

	t.Run("tokens of one name are revoked one by one", func(t *testing.T) {
		admin := s.as(t, auth.Admin)
		create := func() string { return admin.get("/admin/new-token").set("name", "ci").press("Create").secret() }
		first, second := create(), create()
		admin.get("/admin/tokens").press("Revoke").is(http.StatusOK, "ci")
		_, ended := s.Accounts.ByToken(t.Context(), first)
		if actor, err := s.Accounts.ByToken(t.Context(), second); ended == nil || err != nil || actor.Owner == "" {
			t.Errorf("the first: %v; the second: %+v, %v", ended, actor, err)
		}
	})

	t.Run("a secret's page makes no other when it is reloaded, nor its form when it is sent again", func(t *testing.T) {
		admin := s.as(t, auth.Admin)
		once := func(form *page, button string) string {
			shown := form.press(button)
			secret := shown.secret()
			for _, again := range []*page{admin.get(shown.Request.URL.RequestURI()), form.press(button)} {
				again.is(http.StatusOK, "shown only once")
				if strings.Contains(again.body, secret) {
					t.Error("the secret is shown again")
				}
			}
			return secret
		}
		token := once(admin.get("/admin/new-token").set("name", "single"), "Create")
		if _, err := s.Accounts.ByToken(t.Context(), token); err != nil || strings.Count(admin.get("/admin/tokens").text(), "Revoke single") != 1 {
			t.Errorf("%v: %s", err, admin.get("/admin/tokens").text())
		}
		s.signInAs(t, "lone", once(admin.get("/admin/new-user").set("name", "lone"), "Create")).is(http.StatusOK, "Sign out")
		s.signInAs(t, "lone", once(admin.get("/admin/users/lone"), "Reset")).is(http.StatusOK, "Sign out")

		own := admin.get("/account").doc.Find("h1").Text()
		s.signInAs(t, own, admin.get("/admin/users/"+own).press("Reset").secret()).is(http.StatusOK, "Sign out")
	})

	t.Run("a selector that matches no cluster says so", func(t *testing.T) {
		const miss = "matches no cluster"
		admin := s.as(t, auth.Admin)
		for _, form := range []string{"/admin/new-user", "/admin/new-token"} {
			admin.get(form).set("name", "lost"+path.Base(form)).set("role", "editor").set("scope", "env=prdo").press("Create").is(http.StatusOK, miss)
		}
		for _, address := range []string{"/admin", "/admin/tokens", "/admin/users/lostnew-user"} {
			admin.get(address).is(http.StatusOK, "env=prdo "+miss)
		}

		token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "root", Role: auth.Admin})
		Check(t, err)
		admin.header.Set("Authorization", "Bearer "+token)
		admin.send(http.MethodPost, "/api/v1/users", `{"name": "astray", "role": "editor", "scope": "a=b"}`).is(http.StatusCreated, miss)
		admin.get("/api/v1/tokens").is(http.StatusOK, miss)
		patch := func(body string) *page { return admin.send(http.MethodPatch, "/api/v1/users/astray", body) }
		if got := patch(`{"scope": "a!=b"}`).is(http.StatusOK, "a!=b").body; strings.Contains(got, miss) {
			t.Errorf("a selector that matches: %s", got)
		}
		patch(`{"scope": "a=c"}`).is(http.StatusOK, miss)
		patch(`{"role": "viewer"}`).is(http.StatusOK, `{"name":"astray","role":"viewer"}`)
	})

	t.Run("guessing is limited, and recorded with the client's address", func(t *testing.T) {
		Check(t, s.Accounts.AddUser(t.Context(), auth.CommandLine, "target", "the right password", auth.Grant{Role: auth.Viewer}))
		v := s.as(t, "")
		v.header.Set("X-Forwarded-For", "192.0.2.7")
		p := v.get("/sign-in").set("username", "target")
		for range 10 {
			p.set("password", "wrong").press("Sign in").is(http.StatusUnauthorized, "is wrong")
		}
		p.set("password", "the right password").press("Sign in").is(http.StatusTooManyRequests, "Wait 15 minutes")
		s.as(t, auth.Auditor).get("/audit?person=TARGET&type=sign-ins").is(http.StatusOK, "rate-limited", "192.0.2.7")
		fresh := s.as(t, auth.Admin).get("/admin/users/target").press("Reset").secret()
		p.set("password", fresh).press("Sign in").is(http.StatusOK, "Sign out")
	})

	t.Run("the audit page filters and pages", func(t *testing.T) {
		for i := range 60 {
			Check(t, s.Accounts.RecordDenial(t.Context(), auth.Actor{Name: fmt.Sprint("t", i), Owner: "busy"}, fmt.Sprintf("<i>%d</i>", i)))
		}
		auditor, day := s.as(t, auth.Auditor), func(offset int) string { return time.Now().UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
		first := auditor.get("/audit?person=busy&from="+day(-1)+"&to="+day(0)).is(http.StatusOK, "<i>59</i>", "has not been checked")
		second := first.follow("Older entries").is(http.StatusOK, "<i>9</i>", "<i>0</i>")
		if a, b := first.doc.Find("#audit tbody tr").Length(), second.doc.Find("#audit tbody tr").Length(); a != 50 || b != 10 {
			t.Errorf("pages of %d and %d", a, b)
		}
		first.follow("Verify the chain").is(http.StatusOK, "History is intact")
		for _, query := range []string{"person=busy&type=changes", "from=" + day(2), "to=" + day(-2)} {
			auditor.get("/audit?"+query).is(http.StatusOK, "Nothing matches")
		}
		auditor.get("/audit?from=yesterday").is(http.StatusUnprocessableEntity, "Write a date")
		auditor.get("/audit?type=other").is(http.StatusUnprocessableEntity, "Use sign-ins")
	})
}
