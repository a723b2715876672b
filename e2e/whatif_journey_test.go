package e2e

import (
	"testing"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestWhatIfJourney(t *testing.T) {
	t.Parallel()
	s := serve(t, withCompany(t, 0).Kubeconfig())

	t.Log("a viewer goes from a workload to the limit that it needs")
	b := s.signIn(t, "viewer", true).withAxe()
	b.open("/workloads/payments/Deployment/api")
	b.follow("Three times the replicas")
	b.sees("#summary", "vCPU")
	b.fill("Replicas", "5x")
	b.press("Simulate")
	b.sees("main", "It does not fit")
	b.sees("#summary", "Pending: pool stable needs limits of")
	b.sees(".fix", "Ask an editor to apply this")
	b.picture("what-if")
	b.check("an answer")
	b.fits("what-if")
	address := b.URL()

	t.Log("scenarios combine")
	Check(t, b.field("eu-west-1c").Check())
	b.press("Simulate")
	b.sees("#fates", "is in the lost zone")
	b.fits("what-if-zone")
	b.follow("Upgrade readiness")
	b.sees("#readiness", "sandbox")
	b.check("the readiness")
	b.fits("upgrade")

	t.Log("an editor gets that address, and applies the fix")
	e := s.signIn(t, "editor", true)
	e.open(address)
	e.follow("Open the form of stable")
	e.press("Review the change")
	e.sees("main", "spec.limits.cpu")
	e.fill("Reason", "Room for five times the replicas")
	e.press("Apply to sandbox")
	e.sees("#status", "applied")
	b.open(address)
	b.sees("#summary", "Fits:")
	b.fits("what-if-fits")
}
