package site

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/gorilla/sessions"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/views"
)

const (
	cookieName = "berth"
	// The cookie outlives its session, so that a form left open still has a good CSRF token after signing in again.
	cookieSeconds = 30 * 24 * 60 * 60
)

func newCookieStore(keys [2][]byte, base string) *sessions.CookieStore {
	store := sessions.NewCookieStore(keys[0], keys[1])
	store.Options = &sessions.Options{Path: base + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	store.MaxAge(cookieSeconds)
	return store
}

// Visitor is who is behind a request.
type Visitor struct {
	Actor         auth.Actor // zero when signed out
	Session, CSRF string
}

const visitorKey = "visitor"

func VisitorOf(c echo.Context) Visitor {
	v, _ := c.Get(visitorKey).(Visitor)
	return v
}

var crossOrigin = http.NewCrossOriginProtection()

// browser reads the cookie, and refuses a forged form.
func (s *Site) browser(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		v, err := s.readCookie(c)
		if err == nil && v.CSRF == "" {
			v.CSRF = rand.Text()
			err = s.WriteCookie(c, v)
		}
		if err != nil {
			return err
		}
		c.Set(visitorKey, v)
		if c.Request().Method == http.MethodGet {
			return next(c)
		}
		return s.admit(c, genuineForm(next))
	}
}

func genuineForm(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := parseForm(c); err != nil {
			return err
		}
		// The origin check lets through what sends neither Origin nor Sec-Fetch-Site; the token does not.
		sent := c.Request().PostForm.Get(views.CSRFField)
		if crossOrigin.Check(c.Request()) != nil || subtle.ConstantTimeCompare([]byte(sent), []byte(VisitorOf(c).CSRF)) != 1 {
			return fault.New(fault.Forbidden, "This form did not come from a current page of Berth. Go back, reload the page and try again.")
		}
		return next(c)
	}
}

// Cookie returns a signed and encrypted one. One that cannot be read is as good as none.
func (s *Site) Cookie(c echo.Context, name string) *sessions.Session {
	cookie, _ := s.cookies.Get(c.Request(), name+s.Access.LocalPort)
	cookie.Options.Secure = s.Access.overTLS(c.Request())
	return cookie
}

func (s *Site) readCookie(c echo.Context) (v Visitor, err error) {
	cookie := s.Cookie(c, cookieName)
	v.Session, _ = cookie.Values["session"].(string)
	v.CSRF, _ = cookie.Values["csrf"].(string)
	if v.CSRF == "" {
		return Visitor{}, nil
	}
	v.Actor, err = s.Accounts.BySession(c.Request().Context(), v.Session)
	if fault.CodeOf(err) == fault.Unauthenticated {
		return Visitor{CSRF: v.CSRF}, nil
	}
	return v, err
}

func (s *Site) WriteCookie(c echo.Context, v Visitor) error {
	cookie := s.Cookie(c, cookieName)
	cookie.Values["session"], cookie.Values["csrf"] = v.Session, v.CSRF
	return cookie.Save(c.Request(), c.Response())
}

// bearer takes tokens only. With no cookie accepted, the API needs no CSRF protection.
func (s *Site) bearer(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		actor, err := s.Accounts.ByToken(c.Request().Context(), strings.TrimSpace(token))
		if err != nil {
			c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
			return err
		}
		c.Set(visitorKey, Visitor{Actor: actor})
		return s.admit(c, next)
	}
}
