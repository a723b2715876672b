package e2e

import (
	"strings"
	"testing"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestSavingsJourney(t *testing.T) {
	t.Parallel()
	box := withCompany(t, 10)
	s := serve(t, installEditing(t, box))
	b, prices := s.signIn(t, "editor", true), awsPrices()
	before := realBill(t, box, prices)

	b.open("/savings")
	b.sees("#summary", "Together these changes save")
	b.picture("savings")
	top := b.texts("#savings tbody th a")[0]
	s.berth(s.client.Token, "", "savings").exits(0, top)

	t.Log("the top saving opens its form, filled in:", top)
	b.follow(top)
	b.sees(".forecast", "→ about $")
	b.picture("saving-form")
	b.press("Review the change")
	b.sees(".forecast", "→ about $")
	b.picture("saving-review")
	b.fill("Reason", "Take the top saving")
	b.press("Apply to sandbox")

	t.Log("Karpenter takes it up, and the real cost lands in the range")
	Eventually(t, func() error {
		nudge(t, box) // Else it may not look again for five minutes after the nodes have waited out consolidateAfter.
		return Unless(realBill(t, box, prices).Hourly < before.Hourly, "Karpenter has not begun")
	})
	b.sees(".verdict", "settled")
	b.picture("saving-change")
	c, err := s.client.Change(t.Context(), 1)
	Check(t, err)
	after, forecast := realBill(t, box, prices), c.Targets[0].Forecast
	verdict := b.texts(".verdict")[0]
	if !forecast.After.Hourly.Holds(after.Hourly) || after.Hourly > 0.9*before.Hourly || !strings.Contains(verdict, "in the range") {
		t.Errorf("from %+v to %+v, and the page says %q. The forecast was %+v", before, after, verdict, forecast.After)
	}
	b.open("/savings")
	b.sees("#summary", "a month")
	if rows := strings.Join(b.texts("main th a"), "\n"); strings.Contains(rows, top) {
		t.Errorf("the saving is still offered:\n%s", rows)
	}
}
