package auth_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

const password = "a long enough password"

type rig struct {
	auth.Accounts
	dir string
	now time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{dir: t.TempDir(), now: time.Now()}
	db, err := store.Open(t.Context(), r.dir)
	expect(t, err, "")
	t.Cleanup(func() { _ = db.Close() })
	r.Accounts = auth.Accounts{Store: db, Now: func() time.Time { return r.now }}
	return r
}

func expect(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if fault.CodeOf(err) != code {
		t.Fatalf("got %v, want the code %q", err, code)
	}
}

func errOf[T any](_ T, err error) error { return err }

func TestSessions(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	expect(t, r.AddUser(ctx, auth.CommandLine, "editor", password, auth.Grant{Role: auth.Editor}), "")
	expect(t, r.AddUser(ctx, auth.CommandLine, "EDITOR", password, auth.Grant{Role: auth.Admin}), fault.Conflict)
	expect(t, r.AddUser(ctx, auth.CommandLine, "berth", password, auth.Grant{Role: auth.Admin}), fault.Invalid)
	expect(t, r.AddUser(ctx, auth.CommandLine, "other", "short", auth.Grant{Role: auth.Admin}), fault.Invalid)
	expect(t, errOf(r.SignIn(ctx, "editor", "wrong")), fault.Unauthenticated)
	expect(t, errOf(r.SignIn(ctx, "nobody", "")), fault.Unauthenticated)

	first, err := r.SignIn(ctx, "editor", password)
	expect(t, err, "")
	second, err := r.SignIn(ctx, "editor", password)
	expect(t, err, "")
	if actor, err := r.BySession(ctx, first); err != nil || actor != (auth.Actor{Name: "editor", Role: auth.Editor, Via: auth.Browser}) {
		t.Errorf("got %+v, %v", actor, err)
	}
	expect(t, errOf(r.ByToken(ctx, first)), fault.Unauthenticated)

	expect(t, r.SignOut(ctx, first), "")
	expect(t, errOf(r.BySession(ctx, first)), fault.Unauthenticated)
	expect(t, errOf(r.BySession(ctx, second)), "")
	r.now = r.now.Add(auth.SessionLifetime)
	expect(t, errOf(r.BySession(ctx, second)), fault.Unauthenticated)
}

func TestLinksWorkOnce(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	earlier, _ := r.SetupLink(ctx)
	setup, _ := r.SetupLink(ctx)
	expect(t, errOf(r.Setup(ctx, earlier, "admin", password)), fault.Unauthenticated)
	expect(t, errOf(r.Setup(ctx, setup, "admin", "short")), fault.Invalid)
	expect(t, errOf(r.Setup(ctx, setup, "admin", password)), "")
	expect(t, errOf(r.Setup(ctx, setup, "second", password)), fault.Unauthenticated)
	if again, err := r.SetupLink(ctx); again != "" || err != nil {
		t.Errorf("with an admin there must be no setup link; got %q, %v", again, err)
	}

	link, _ := r.SignInLink(ctx, "admin")
	expect(t, errOf(r.Redeem(ctx, link)), "")
	expect(t, errOf(r.Redeem(ctx, link)), fault.Unauthenticated)
}

func TestNoSecretIsStored(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	expect(t, r.AddUser(ctx, auth.CommandLine, "viewer", password, auth.Grant{Role: auth.Viewer}), "")
	session, _ := r.SignIn(ctx, "viewer", password)
	token, _ := r.IssueToken(ctx, auth.CommandLine, auth.TokenRequest{Name: "ci", Role: auth.Viewer})
	files, _ := filepath.Glob(filepath.Join(r.dir, store.File+"*"))
	var stored string
	for _, file := range files {
		content, _ := os.ReadFile(file)
		stored += string(content)
	}
	for secret, wanted := range map[string]bool{password: false, session: false, token: false, "$argon2id$v=19$m=19456,t=2,p=1$": true} {
		if strings.Contains(stored, secret) != wanted {
			t.Errorf("%q in the database: want %v", secret, wanted)
		}
	}
	expect(t, errOf(r.ByToken(ctx, token)), "")
	expect(t, r.RevokeTokens(ctx, "ci"), "")
	expect(t, errOf(r.ByToken(ctx, token)), fault.Unauthenticated)
}
