package words

import (
	"math"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// HoursAMonth is what the clouds' own calculators take.
const HoursAMonth = 730

var english = message.NewPrinter(language.English)

// Monthly writes an hourly price as that of a month, in three figures at most: "$2,490", "$61", "$4.20". Prices are not known better.
func Monthly(hourly float64) string {
	dollars := hourly * HoursAMonth
	if dollars > 0 && dollars < 9.995 {
		return english.Sprintf("$%.2f", dollars)
	}
	unit := math.Pow(10, max(0, math.Floor(math.Log10(max(dollars, 1)))-2))
	return english.Sprintf("$%d", int64(math.Round(dollars/unit)*unit))
}
