package cost

import (
	"cmp"

	"github.com/berth-dev/berth/internal/words"
)

// Amount is in US dollars. One that is not known is nil, and is left out of JSON.
type Amount struct {
	Hourly float64 `json:"hourly"`
	// Monthly is for 730 hours.
	Monthly float64 `json:"monthly"`
}

func amountOf(hourly float64) *Amount {
	return &Amount{Hourly: hourly, Monthly: hourly * words.HoursAMonth}
}

// String is that of a month: "$2,490", or "unknown".
func (a *Amount) String() string {
	if a == nil {
		return "unknown"
	}
	return words.Monthly(a.Hourly)
}

// Compare puts an unknown amount before every other.
func (a *Amount) Compare(other *Amount) int { return cmp.Compare(a.rank(), other.rank()) }

func (a *Amount) rank() float64 {
	if a == nil {
		return -1
	}
	return a.Hourly
}

// ShareOf is 0 if either is unknown.
func (a *Amount) ShareOf(whole *Amount) float64 {
	if a == nil || whole == nil || whole.Hourly == 0 {
		return 0
	}
	return a.Hourly / whole.Hourly
}
