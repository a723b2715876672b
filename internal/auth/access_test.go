package auth_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
)

var root = auth.CommandLine

func TestSamePerson(t *testing.T) {
	account := func(name string) auth.Actor { return auth.Actor{Name: name, Via: auth.Browser} }
	token := func(name, owner string) auth.Actor { return auth.Actor{Name: name, Owner: owner, Via: auth.Token} }
	for pair, want := range map[[2]auth.Actor]bool{
		{account("a"), account("A")}:         true,
		{account("a"), token("ci", "a")}:     true,
		{account("a"), token("a", "")}:       true,
		{token("ci", "a"), token("cd", "a")}: true,
		{token("ci", "a"), token("ci", "b")}: true,
		{token("ci", "a"), token("a", "")}:   true,
		{account("a"), account("b")}:         false,
		{account("a"), token("ci", "b")}:     false,
		{token("ci", ""), token("cd", "")}:   false,
	} {
		if pair[0].SamePerson(pair[1]) != want || pair[1].SamePerson(pair[0]) != want {
			t.Errorf("%+v: want %v", pair, want)
		}
	}
}

func TestMayEditIn(t *testing.T) {
	for actor, want := range map[auth.Actor]bool{
		{Role: auth.Editor}: true,
		{Role: auth.Editor, Scope: "env in (dev,staging)"}: true,
		{Role: auth.Admin, Scope: "env=prod"}:              true,
		{Role: auth.Editor, Scope: "env=dev,team=data"}:    false,
		{Role: auth.Editor, Scope: "env in ("}:             false,
		{Role: auth.Auditor}:                               false,
	} {
		if actor.MayEditIn(map[string]string{"env": "dev"}) != want {
			t.Errorf("%+v: want %v", actor, want)
		}
	}
}

func TestATokenFollowsItsOwner(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	expect(t, r.AddUser(ctx, auth.CommandLine, "owner", password, auth.Grant{Role: auth.Editor}), "")
	expect(t, r.AddUser(ctx, auth.CommandLine, "other", password, auth.Grant{Role: auth.Editor}), "")
	expect(t, errOf(r.IssueToken(ctx, root, auth.TokenRequest{Name: "ci", Role: auth.Auditor, Owner: "owner"})), fault.Invalid)
	expect(t, errOf(r.IssueToken(ctx, root, auth.TokenRequest{Name: "ci", Role: auth.Viewer, Owner: "nobody"})), fault.NotFound)
	expect(t, errOf(r.IssueToken(ctx, root, auth.TokenRequest{Name: "other", Role: auth.Viewer, Owner: "owner"})), fault.Conflict)
	token, err := r.IssueToken(ctx, root, auth.TokenRequest{Name: "ci", Role: auth.Editor, Owner: "OWNER", Scope: "env=dev", Lifetime: time.Hour})
	expect(t, err, "")
	for owner, want := range map[auth.Grant]auth.Grant{
		{Role: auth.Admin}:                      {Role: auth.Editor, Scope: "env=dev"},
		{Role: auth.Editor, Scope: "team=data"}: {Role: auth.Editor, Scope: "env=dev,team=data"},
		{Role: auth.Auditor}:                    {Role: auth.Viewer},
	} {
		_ = r.AddUser(ctx, auth.CommandLine, "admin", password, auth.Grant{Role: auth.Admin}) // So that the owner is never the last one.
		expect(t, r.SetRole(ctx, root, "owner", owner.Role, owner.Scope), "")
		if got, err := r.ByToken(ctx, token); got != (auth.Actor{Name: "ci", Role: want.Role, Scope: want.Scope, Via: auth.Token, Owner: "owner"}) {
			t.Errorf("with an owner who is %s: %+v, %v", owner, got, err)
		}
	}

	session, _ := r.SignIn(ctx, "owner", password)
	link, _ := r.SignInLink(ctx, "owner")
	expect(t, r.SetDisabled(ctx, root, "owner", true), "")
	expect(t, errOf(r.ByToken(ctx, token)), fault.Unauthenticated)
	expect(t, errOf(r.SignIn(ctx, "owner", password)), fault.Unauthenticated)
	expect(t, errOf(r.Redeem(ctx, link)), fault.Unauthenticated)
	expect(t, r.SetDisabled(ctx, root, "owner", false), "")
	expect(t, errOf(r.BySession(ctx, session)), fault.Unauthenticated)
	expect(t, errOf(r.ByToken(ctx, token)), "")
	r.now = r.now.Add(time.Hour)
	expect(t, errOf(r.ByToken(ctx, token)), fault.Unauthenticated)
}

func TestOnlyAdminsManageAndOneRemains(t *testing.T) {
	r, ctx, editor := newRig(t), t.Context(), auth.Actor{Name: "editor", Role: auth.Editor, Via: auth.Browser}
	expect(t, r.AddUser(ctx, auth.CommandLine, "first", password, auth.Grant{Role: auth.Admin}), "")
	for _, err := range []error{
		r.AddUser(ctx, editor, "x", password, auth.Grant{Role: auth.Admin}), r.SetRole(ctx, editor, "first", auth.Viewer, ""),
		r.SetDisabled(ctx, editor, "first", true), errOf(r.ResetPassword(ctx, editor, "first")), errOf(r.Users(ctx, editor)),
		errOf(r.User(ctx, editor, "first")), errOf(r.Tokens(ctx, editor)), r.RevokeToken(ctx, editor, "x"),
		errOf(r.IssueToken(ctx, editor, auth.TokenRequest{Name: "x", Role: auth.Viewer})),
		errOf(r.Audit(ctx, editor, auth.AuditFilter{})), errOf(r.Chain(ctx, editor, true)),
	} {
		expect(t, err, fault.Forbidden)
	}
	expect(t, r.AddUser(ctx, auth.CommandLine, "second", password, auth.Grant{Role: auth.Admin}), "")
	expect(t, r.SetDisabled(ctx, root, "second", true), "")
	expect(t, r.SetDisabled(ctx, root, "first", true), fault.Conflict)
	expect(t, r.SetRole(ctx, root, "first", auth.Editor, ""), fault.Conflict)
}

func TestWithoutLocalSignInOnlyRecoveryWorks(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	setup, _ := r.SetupLink(ctx)
	expect(t, r.AddUser(ctx, auth.CommandLine, "local", password, auth.Grant{Role: auth.Viewer}), "")
	earlier, _ := r.SignIn(ctx, "local", password)
	link, _ := r.SignInLink(ctx, "local")
	r.SSOOnly = true
	expect(t, errOf(r.BySession(ctx, earlier)), fault.Unauthenticated)
	expect(t, errOf(r.SignIn(ctx, "local", password)), fault.Unauthenticated)
	expect(t, errOf(r.Redeem(ctx, link)), fault.Unauthenticated)
	expect(t, errOf(r.Setup(ctx, setup, "admin", password)), fault.Unauthenticated)
	if again, err := r.SetupLink(ctx); again != "" || err != nil {
		t.Errorf("there must be no setup link; got %q, %v", again, err)
	}

	expect(t, r.SetDisabled(ctx, root, "local", true), "")
	link, _ = r.Recover(ctx, "local")
	session, err := r.Redeem(ctx, link)
	expect(t, err, "")
	if actor, err := r.BySession(ctx, session); actor.Role != auth.Admin {
		t.Errorf("got %+v, %v", actor, err)
	}
	expect(t, errOf(r.Redeem(ctx, link)), fault.Unauthenticated)
}

func TestRoleHolders(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	start := r.now.Truncate(time.Second)
	at := func(hour int) time.Time { return start.Add(time.Duration(hour) * time.Hour) }
	for hour, step := range []func() error{
		func() error { return r.AddUser(ctx, auth.CommandLine, "user", password, auth.Grant{Role: auth.Editor}) },
		func() error {
			return errOf(r.IssueToken(ctx, root, auth.TokenRequest{Name: "own", Role: auth.Editor, Owner: "user", Lifetime: 5 * time.Hour}))
		},
		func() error {
			return errOf(r.IssueToken(ctx, auth.CommandLine, auth.TokenRequest{Name: "ci", Role: auth.Auditor}))
		},
		func() error { return r.SetRole(ctx, root, "user", auth.Editor, "env=dev") },
		func() error { return r.SetDisabled(ctx, root, "user", true) },
		func() error { return r.SetDisabled(ctx, root, "user", false) },
		func() error { return nil },
		func() error { return r.RevokeTokens(ctx, "ci") },
	} {
		r.now = at(hour)
		expect(t, step(), "")
	}
	tenures, err := r.RoleHolders(ctx, at(3), at(8))
	expect(t, err, "")
	var got []string
	for _, held := range tenures {
		got = append(got, fmt.Sprintf("%s %s %s[%s] %v-%v",
			held.Via, held.Name, held.Role, held.Scope, held.From.Sub(start).Hours(), max(0, held.To.Sub(start).Hours())))
	}
	if diff := cmp.Diff([]string{
		"token ci auditor[] 2-7", "browser user editor[env=dev] 3-4", "token own editor[env=dev] 3-4",
		"browser user editor[env=dev] 5-0", "token own editor[env=dev] 5-6",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusalsCannotFloodHistory(t *testing.T) {
	r, ctx, viewer := newRig(t), t.Context(), auth.Actor{Name: "viewer", Role: auth.Viewer}
	count := func(want int) []auth.Entry {
		t.Helper()
		entries, err := r.Audit(ctx, root, auth.AuditFilter{Category: auth.Denials})
		if err != nil || len(entries) != want {
			t.Fatalf("want %d entries; got %d, %v", want, len(entries), err)
		}
		return entries
	}
	for range 50 {
		expect(t, r.RecordDenial(ctx, viewer, "the same"), "")
	}
	count(1)
	for i := range 50 {
		expect(t, r.RecordDenial(ctx, viewer, fmt.Sprint(i)), "")
		expect(t, errOf(r.Redeem(ctx, fmt.Sprint(i))), fault.Unauthenticated)
	}
	if entries := count(60); !entries[0].Last || entries[59].Last {
		t.Errorf("only the last of an allowance must say so: %+v", entries)
	}
	r.now = r.now.Add(time.Hour + time.Second)
	expect(t, r.RecordDenial(ctx, viewer, "the same"), "")
	count(61)
}
