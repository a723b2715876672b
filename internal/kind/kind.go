// Package kind lists the kinds of document. Each has a package beneath this one, which gives it its meaning.
package kind

import (
	"strings"

	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
)

// All are those that Berth knows.
var All = []plan.Kind{pool.Kind{}, autoscaler.Kind{}, zone.Kind{}, runtimeclass.Kind{}, settings.Kind{}}

// ConverterOf returns the kind that makes documents of the manifests with an apiVersion, or nil.
func ConverterOf(apiVersion string) plan.Converter {
	for _, k := range All {
		if converter, converts := k.(plan.Converter); converts && strings.HasPrefix(apiVersion, converter.APIGroup()+"/") {
			return converter
		}
	}
	return nil
}
