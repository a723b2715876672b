package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/plan"
)

func printed(t *testing.T, target plan.Target) (text, comment string) {
	t.Helper()
	var a, b strings.Builder
	p := plan.Plan{Targets: []plan.Target{target}}
	if err := printText(&a, p, false); err != nil {
		t.Fatal(err)
	}
	if err := printMarkdown(&b, p); err != nil {
		t.Fatal(err)
	}
	return a.String(), b.String()
}

func TestPodsWithOneCauseArePrintedOnce(t *testing.T) {
	target := plan.Target{Cluster: "prod"}
	for i := range 15 {
		target.Impact.Pods = append(target.Impact.Pods, plan.PodImpact{
			Name: fmt.Sprint("shop/p", i), Workload: "shop/Deployment/" + []string{"web", "api"}[i%2], Node: fmt.Sprint("n", i), Fate: plan.Stranded,
			Reason: "No zone is left.", Consequence: "It stalls.", NodeExpires: time.Date(2027, 1, 20-i, 0, 0, 0, 0, time.UTC),
		})
	}
	text, comment := printed(t, target)
	for _, got := range []string{text, comment} {
		const row = "8 pods of shop/Deployment/web (stranded): No zone is left. It stalls. The first node expires on Wed 6 Jan"
		if strings.Count(got, "No zone is left.") != 2 || !strings.Contains(got, row) {
			t.Errorf("want two rows, got:\n%s", got)
		}
	}
	if !strings.Contains(text, "shop/p6, shop/p8 and 3 more") {
		t.Errorf("the text does not cut the names short:\n%s", text)
	}
	if shown, folded, _ := strings.Cut(comment, "<details>"); strings.Contains(shown, "shop/p") || strings.Count(folded, "shop/p") != 15 {
		t.Errorf("the comment does not fold the names:\n%s", comment)
	}
}

func TestErrorsArePrintedBeforeTheForecast(t *testing.T) {
	target := plan.Target{Cluster: "prod", Forecast: &plan.Forecast{}}
	target.Findings.Add(plan.Error, "volumes-deleted", "Data is lost.").DocumentAdvice = "Add `keep`."
	text, comment := printed(t, target)
	for _, got := range []string{text, comment} {
		if before, _, found := strings.Cut(got, "Stays at"); !found || !strings.Contains(before, "Data is lost. Add `keep`.") {
			t.Errorf("want the error first, got:\n%s", got)
		}
	}
}
