package site

import (
	"path"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

// zones spares each request reading a file.
var zones sync.Map

// ReadersZone is what berth.js found, or UTC.
func ReadersZone(c echo.Context) *time.Location {
	if cookie, err := c.Cookie("berth_zone"); err == nil && cookie.Value != "Local" {
		if zone, known := zones.Load(cookie.Value); known {
			return zone.(*time.Location)
		} else if zone, err := time.LoadLocation(cookie.Value); err == nil && path.Clean(cookie.Value) == cookie.Value {
			zones.Store(cookie.Value, zone)
			return zone
		}
	}
	return time.UTC
}
