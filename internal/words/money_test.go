package words_test

import (
	"testing"

	"github.com/berth-dev/berth/internal/words"
)

func TestMonthlyHasThreeFiguresAtMost(t *testing.T) {
	for dollars, want := range map[float64]string{
		0: "$0", 0.014: "$0.01", 4.2: "$4.20", 9.994: "$9.99", 9.996: "$10", 61.4: "$61", 146: "$146", 999.6: "$1,000",
		2494: "$2,490", 2496: "$2,500", 99_960: "$100,000", 1_234_567: "$1,230,000",
	} {
		if got := words.Monthly(dollars / words.HoursAMonth); got != want {
			t.Errorf("%v a month is %s, want %s", dollars, got, want)
		}
	}
	if got := words.Monthly(1); got != "$730" {
		t.Errorf("$1 an hour is %s a month", got)
	}
}
