package spelling_test

import (
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/document/spelling"
)

func TestCleanForms(t *testing.T) {
	for _, tc := range []struct{ got, want string }{
		{spelling.Duration(" 1 hour 30 Mins "), "1h30m"},
		{spelling.Duration("1,5 h"), "1.5h"},
		{spelling.Duration("500ms"), "500ms"},
		{spelling.Duration("1h 30"), "1h 30"},
		{spelling.Duration("1,000 s"), "1,000 s"},
		{spelling.Duration("2 months"), "2 months"},
		{spelling.Size("1,5 gib"), "1.5Gi"},
		{spelling.Size("16 G"), "16G"},
		{spelling.Size("16 GB"), "16GB"},
		{spelling.Size("512m"), "512m"},
		{spelling.CPUs("64 vCPUs"), "64"},
		{spelling.CPUs("64 s"), "64s"},
		{spelling.Number("0,750"), "0.750"},
		{spelling.Number("1,750"), "1,750"},
		{spelling.Number("1.000,5"), "1.000,5"},
		{spelling.Switch(" Off"), "false"},
		{spelling.Choice("16gb"), "write 16Gi, or 16G for powers of 1000"},
		{spelling.Choice("1,024 Mi"), "write 1024Mi, or 1.024Mi if the comma is a decimal one"},
		{spelling.Choice("16Gi"), ""},
	} {
		if tc.got != tc.want {
			t.Errorf("got %q, want %q", tc.got, tc.want)
		}
	}
}

func FuzzSpelling(f *testing.F) {
	for _, seed := range []string{"1 hour 30 min", "1h0.5m", "16 GiB", "0,7", "70 %", "64 vCPU"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, respell := range []func(string) string{spelling.Duration, spelling.Size, spelling.CPUs, spelling.Number, spelling.Switch} {
			if once := respell(text); respell(once) != once {
				t.Errorf("%q is not clean: it becomes %q", once, respell(once))
			}
		}
		if want, err := time.ParseDuration(text); err == nil {
			if got, _ := time.ParseDuration(spelling.Duration(text)); got != want {
				t.Errorf("%s became %s", want, got)
			}
		}
		if choice := spelling.Choice(text); choice != "" && !strings.HasPrefix(choice, "write ") {
			t.Errorf("%q names no fix", choice)
		}
	})
}
