package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Flag is a command-line flag in a container's command and args, as pflag reads them.
type Flag struct {
	Name string `json:"name"`
	// Switch is set for a boolean, which never takes the next word as its value.
	Switch bool `json:"switch,omitempty"`
	// Removed is set where the program no longer has the flag, so that no value of it is worth keeping.
	Removed bool `json:"-"`
}

// FlagName returns the flag that a word starts, or "". Underscores count as hyphens.
func FlagName(word string) string {
	name, isFlag := strings.CutPrefix(word, "--")
	if end := strings.IndexAny(name, "= "); end >= 0 {
		name = name[:end]
	}
	if !isFlag {
		return ""
	}
	return strings.ReplaceAll(name, "_", "-")
}

// CommandLine returns a container's command, then its args.
func CommandLine(container Value) (words []string) {
	for _, word := range append(container.At("command").Items(), container.At("args").Items()...) {
		words = append(words, word.Text())
	}
	return words
}

// length is how many words the flag takes up at words[i]; 0 if it is not there.
func (f Flag) length(words []string, i int) int {
	switch {
	case FlagName(words[i]) != f.Name:
		return 0
	case f.Switch || strings.Contains(words[i], "=") || i+1 == len(words):
		return 1
	default:
		return 2
	}
}

// Occurrences returns the words of each time that the flag is given.
func (f Flag) Occurrences(words []string) (found [][]string) {
	for i := range words {
		if n := f.length(words, i); n > 0 {
			found = append(found, words[i:i+n:i+n])
		}
	}
	return found
}

func (f Flag) get(container Value) Value { return Of(f.Occurrences(CommandLine(container))) }

// set replaces the occurrences one for one, where they stand. Further ones go at the end.
func (f Flag) set(container, value Value) Value {
	occurrences, _ := As[[][]string](value) // It is what get returned, or of that shape.
	words, inCommand := CommandLine(container), len(container.At("command").Items())
	var command, args []string
	put := func(at int, words ...string) {
		if at < inCommand {
			command = append(command, words...)
		} else {
			args = append(args, words...)
		}
	}
	for i := 0; i < len(words); i++ {
		n := f.length(words, i)
		if n == 0 {
			put(i, words[i])
			continue
		}
		if len(occurrences) > 0 {
			for j, word := range occurrences[0] {
				put(i+min(j, n-1), word)
			}
			occurrences = occurrences[1:]
		}
		i += n - 1
	}
	put(len(words)-1, slices.Concat(occurrences...)...)
	return Member("args").Set(Member("command").Set(container, Of(command)), Of(args))
}

// joinFlags makes one item of `--name value`, so that a diff shows the value with its flag.
func joinFlags(words []Value) (joined []Value) {
	for _, word := range words {
		if last := len(joined) - 1; last >= 0 && belongsTo(joined[last].Text(), word.Text()) {
			joined[last] = Of(joined[last].Text() + " " + word.Text())
			continue
		}
		joined = append(joined, word)
	}
	return joined
}

// belongsTo also holds for the false in `--switch=false false`, which is left over from `--switch false`.
func belongsTo(flag, word string) bool {
	if FlagName(flag) == "" || strings.Contains(flag, " ") || strings.HasPrefix(word, "-") {
		return false
	}
	_, err := strconv.ParseBool(word)
	return err == nil || !strings.Contains(flag, "=")
}
