package plan

// RuntimeImpact is a change's effect on one runtime class.
type RuntimeImpact struct {
	Name string `json:"name"`
}

// runtimeClauses are their part of a plan's summary.
func runtimeClauses([]RuntimeImpact) []string { return nil }
