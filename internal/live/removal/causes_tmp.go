package removal

// Causes lists them.
var Causes = []Cause{Drift, Consolidation, Emptiness, Expiry, Interruption, Autoscaler, Unknown}
