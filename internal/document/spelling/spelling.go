// Package spelling turns values as people write them into the form that Kubernetes reads.
// What is unclear or ambiguous comes back as it is, less its outer spaces, for validation to refuse.
package spelling

import (
	"fmt"
	"regexp"
	"strings"
)

// amount is a number, and the unit after it. Spreadsheets and word processors put no-break spaces between them.
const amount = `(\d[\d.,]*|[.,]\d+)[\s\p{Zs}]*([A-Za-z%]*)`

var (
	oneAmount  = regexp.MustCompile(`^` + amount + `$`)
	nextAmount = regexp.MustCompile(`^[\s\p{Zs}]*` + amount)
	// grouped may be a thousand or one: 1,000.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// Switch reads true, yes or on, and their opposites, in any case.
func Switch(text string) string {
	text = strings.TrimSpace(text)
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return "true"
	case "false", "no", "off":
		return "false"
	default:
		return text
	}
}

// Number reads a decimal comma, and drops the space before a unit: 0,7 and 10 %.
func Number(text string) string {
	return withUnit(text, func(unit string) string { return unit })
}

// CPUs is Number that also takes the unit's name: 64 vCPU.
func CPUs(text string) string {
	return withUnit(text, func(unit string) string {
		switch strings.TrimSuffix(strings.ToLower(unit), "s") {
		case "cpu", "vcpu", "core":
			return ""
		default:
			return unit
		}
	})
}

var binaryUnit = regexp.MustCompile(`^(?i)[kmgtp]ib?$`)

// Size is Number that also takes binary units as they are printed: 16 GiB. It leaves GB, which people use for both kinds.
func Size(text string) string {
	return withUnit(text, func(unit string) string {
		if binaryUnit.MatchString(unit) {
			return strings.ToUpper(unit[:1]) + "i"
		}
		return unit
	})
}

// Quantity reads an amount of a Kubernetes resource.
func Quantity(resource, text string) string {
	if resource == "cpu" {
		return CPUs(text)
	}
	return Size(text)
}

var timeUnits = map[string]string{
	"s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s",
	"m": "m", "min": "m", "mins": "m", "minute": "m", "minutes": "m",
	"h": "h", "hr": "h", "hrs": "h", "hour": "h", "hours": "h",
}

// Duration reads units by their names: 10 min, 1 hour 30 minutes.
func Duration(text string) string {
	text = strings.TrimSpace(text)
	var clean strings.Builder
	for rest := text; rest != ""; {
		parts := nextAmount.FindStringSubmatch(rest)
		if parts == nil {
			return text
		}
		number, plain := decimal(parts[1])
		unit, known := timeUnits[strings.ToLower(parts[2])]
		if !plain || !known {
			return text
		}
		clean.WriteString(number + unit)
		rest = rest[len(parts[0]):]
	}
	return clean.String()
}

func withUnit(text string, respell func(unit string) string) string {
	text = strings.TrimSpace(text)
	if parts := oneAmount.FindStringSubmatch(text); parts != nil {
		if number, plain := decimal(parts[1]); plain {
			return number + respell(parts[2])
		}
	}
	return text
}

func decimal(number string) (_ string, plain bool) {
	pointed := strings.ReplaceAll(number, ",", ".")
	return pointed, strings.Count(pointed, ".") <= 1 && !grouped.MatchString(number)
}

var looseUnit = regexp.MustCompile(`^(?i)[kmgt]b$`)

// Choice names the two things that an amount may mean, as a clause. It is empty for one that is not ambiguous.
func Choice(text string) string {
	switch parts := oneAmount.FindStringSubmatch(text); {
	case parts == nil:
		return ""
	case grouped.MatchString(parts[1]):
		whole, rest, _ := strings.Cut(parts[1], ",")
		return fmt.Sprintf("write %s%s%s, or %[1]s.%[2]s%[3]s if the comma is a decimal one", whole, rest, parts[2])
	case looseUnit.MatchString(parts[2]):
		prefix := strings.ToUpper(parts[2][:1])
		return fmt.Sprintf("write %s%si, or %[1]s%[3]s for powers of 1000", parts[1], prefix, strings.Replace(prefix, "K", "k", 1))
	default:
		return ""
	}
}
