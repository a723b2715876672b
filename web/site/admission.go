package site

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/backend/admission"
	"github.com/berth-dev/berth/internal/document"
)

// The limits on a body. Up to smallBody it is read at once, whoever sends it.
const (
	smallBody = 64 << 10
	formBody  = 1 << 20
)

// bulkRoutes take files. Nothing else is worth a queue, so Pause, cancel, comment and approve never meet one.
var bulkRoutes = map[string]bool{
	"/import": true, "/preview": true, "/what-if": true, api.Prefix + "/imports": true, api.Prefix + "/plans": true, applyRoute: true,
}

const applyRoute = api.Prefix + "/changes"

// gates are apart so that a small plan never waits behind a large one, nor a plan behind a write.
type gates struct{ small, large, largeApplies *admission.Gate }

func newGates() gates {
	// The wait leaves half of the minute in which a body has to be read.
	large := admission.Limits{Running: 2, Queued: 64, Patience: 30 * time.Second, Slow: 500 * time.Millisecond, PerCluster: 4}
	small := large
	small.Running, small.Queued, small.PerCluster = 8, 256, 32
	return gates{small: admission.NewGate(small), large: admission.NewGate(large), largeApplies: admission.NewGate(large)}
}

// bodyLimit is for the request's route, and for who has been found to be behind it.
func bodyLimit(c echo.Context) int64 {
	switch actor := VisitorOf(c).Actor; {
	case actor.Name == "":
		return smallBody
	case bulkRoutes[c.Path()]:
		return document.MaxBytes
	case actor.CanEdit() && !forAPI(c):
		return formBody
	default:
		return smallBody
	}
}

// admit limits a request's body, and has a costly request wait for its turn before that is read.
func (s *Site) admit(c echo.Context, next echo.HandlerFunc) error {
	request, limit := c.Request(), bodyLimit(c)
	if request.ContentLength > limit {
		return errBodyTooLarge(c)
	}
	request.Body = http.MaxBytesReader(c.Response(), request.Body, limit)
	if request.Method != http.MethodPost || !bulkRoutes[c.Path()] || VisitorOf(c).Actor.Name == "" {
		return next(c)
	}
	large, err := isLarge(request)
	if err != nil {
		return unreadable(c, err)
	}
	gate, err := s.gateFor(c, large)
	if err != nil {
		return err
	}
	if gate == nil {
		return next(c)
	}
	ctx, leave, err := gate.Enter(request.Context())
	if err != nil {
		c.Response().Header().Set(echo.HeaderRetryAfter, "60")
		return err
	}
	defer leave()
	c.SetRequest(request.WithContext(ctx))
	return next(c)
}

// gateFor is nil for an ordinary apply.
func (s *Site) gateFor(c echo.Context, large bool) (*admission.Gate, error) {
	switch {
	case c.Path() == applyRoute && large:
		return s.gates.largeApplies, nil
	case large:
		return s.gates.large, nil
	case c.Path() == applyRoute:
		return nil, nil
	case c.Path() == "/import" && VisitorOf(c).Actor.CanEdit():
		if err := parseForm(c); err != nil || Applying(Posted(c, "do")) {
			return nil, err
		}
	}
	return s.gates.small, nil
}
