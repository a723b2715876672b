package access

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/access"
	"github.com/berth-dev/berth/web/site"
)

const (
	shownParameter = "shown"
	// collectWithin is how long a secret waits for the browser to follow its redirect.
	collectWithin = time.Minute
)

// secrets hands a new password or token from the form that made it to the page that shows it.
// That page is a GET, so reloading it makes nothing; and a form that is sent twice finds what it made the first time.
type secrets struct {
	mu   sync.Mutex
	made map[secretKey]madeSecret
}

type secretKey struct{ session, form string }

type madeSecret struct {
	pages.Secret
	at time.Time
}

// once calls create, unless the form has made its secret already. The lock is held meanwhile, for the sake of a double click.
func (s *secrets) once(key secretKey, now time.Time, create func() (pages.Secret, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.made, func(_ secretKey, m madeSecret) bool { return now.Sub(m.at) > auth.SessionLifetime })
	if _, repeated := s.made[key]; repeated {
		return nil
	}
	secret, err := create()
	if err != nil {
		return err
	}
	if s.made == nil {
		s.made = map[secretKey]madeSecret{}
	}
	s.made[key] = madeSecret{Secret: secret, at: now}
	time.AfterFunc(collectWithin, func() { s.take(key) })
	return nil
}

// take returns a secret, and forgets its value.
func (s *secrets) take(key secretKey) pages.Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	made, known := s.made[key]
	secret := made.Secret
	if known {
		made.Value = ""
		s.made[key] = made
	}
	return secret
}

// formKey tells one showing of a form from another.
func formKey(c echo.Context) string {
	return cmp.Or(site.Posted(c, pages.FormKeyField), rand.Text())
}

// makeSecret answers a form that creates one with a redirect to the page that shows it.
func (s *handlers) makeSecret(c echo.Context, create func() (pages.Secret, error)) error {
	request := c.Request()
	// With the fields, so that a form which is changed after Back counts as a new one.
	form := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, formKey(c), request.URL.Path, request.PostForm.Encode())))
	if err := s.secrets.once(secretKey{site.VisitorOf(c).Session, form}, s.Now(), create); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, request.URL.EscapedPath()+"?"+shownParameter+"="+form)
}

// serveSecretForm shows a form that makes a named password or token, and makes that once the form is sent without a mistake.
func (s *handlers) serveSecretForm(c echo.Context, form views.SimpleForm, name *views.Control, create func() (pages.Secret, error)) error {
	if c.Request().Method == http.MethodGet {
		name.Focus = true
		return s.Render(c, http.StatusOK, pages.SecretForm(form, formKey(c)))
	}
	name.Errors = site.Messages(auth.CheckName(name.Value))
	if faultless(form.Controls...) {
		err := s.makeSecret(c, create)
		if fault.CodeOf(err) != fault.Conflict {
			return err
		}
		name.Errors = site.Messages(err)
	}
	views.FocusFirstError(form.Controls...)
	return s.Render(c, http.StatusUnprocessableEntity, pages.SecretForm(form, formKey(c)))
}

// showingSecret reports whether a request follows the redirect of makeSecret.
func showingSecret(c echo.Context) bool {
	return c.Request().Method == http.MethodGet && c.QueryParam(shownParameter) != ""
}

func (s *handlers) takeSecret(c echo.Context) pages.Secret {
	return s.secrets.take(secretKey{site.VisitorOf(c).Session, c.QueryParam(shownParameter)})
}
