package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/lists"
)

// word is one of a command line. Its line is 0 where that is not known.
type word struct {
	text string
	line int
}

var (
	// commandStart is a flag, a pair or the program, after any comments.
	commandStart = regexp.MustCompile(`^(\s|#.*\n|---\s*\n)*(["']?(--\w|[\w-]+[ \t]*=)|(\$ +)?(az|[\w./]*cluster-autoscaler)\s)`)
	separator    = regexp.MustCompile(`(?m)^---\s*$`)
	// token is a comment, or a word with its quoted parts. What continues a line in sh, PowerShell and cmd is no part of either.
	token = regexp.MustCompile("#.*|(?:\"[^\"\n]*\"|'[^'\n]*'|[^\\s\\p{Zs}\\\\`^])+")
	// pair starts a key=value as az takes them: between spaces, or after a comma.
	pair     = regexp.MustCompile(`(?:^|[,\s])\s*([A-Za-z][\w-]*)\s*=`)
	flagWord = regexp.MustCompile(`^--?[A-Za-z]`)
	unquote  = strings.NewReplacer(`"`, "", `'`, "")
)

// cutCommandLine takes one off the start of an input, up to any ---. It is not YAML, even where it happens to parse.
// The rest keeps its line numbers.
func cutCommandLine(text []byte) (flags commandLine, rest []byte, err error) {
	start := commandStart.FindIndex(text[:min(len(text), maxFlagBytes)])
	if start == nil {
		return flags, text, nil
	}
	end := len(text)
	if found := separator.FindIndex(text[start[1]:]); found != nil {
		end = start[1] + found[0]
	}
	if end > maxFlagBytes {
		return flags, nil, errFlags
	}
	line := string(text[:end])
	err = flags.add(separator.ReplaceAllStringFunc(line, blank), 1)
	return flags, append([]byte(blank(line)), text[end:]...), err
}

func blank(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// commandLine collects an input's words.
type commandLine struct {
	words []word
	bytes int
}

func (c *commandLine) add(text string, line int) error {
	c.bytes += len(text)
	if c.bytes > maxFlagBytes {
		return errFlags
	}
	c.words = append(c.words, splitWords(text, line)...)
	return nil
}

func splitWords(text string, line int) (words []word) {
	for row := range strings.Lines(text) {
		for _, found := range token.FindAllString(row, -1) {
			if strings.HasPrefix(found, "#") {
				break
			}
			if last := len(words) - 1; strings.HasPrefix(found, "=") && last >= 0 && len(words[last].text) < document.MaxName { // key = value
				words[last].text += unquote.Replace(found)
			} else {
				words = append(words, word{strings.TrimSpace(unquote.Replace(found)), line})
			}
		}
		line++
	}
	return words
}

// argument is a flag or a pair, as it is written, with the words up to the next.
type argument struct {
	word
	// values start with what follows its = sign, if it has one.
	values  []string
	equated bool
}

func arguments(words []word) (found []argument) {
	for _, w := range words {
		pairs := pair.FindAllStringSubmatchIndex(w.text, -1)
		switch last := len(found) - 1; {
		case flagWord.MatchString(w.text):
			name, value, equated := strings.Cut(w.text, "=")
			if !equated {
				name, value, _ = strings.Cut(w.text, " ")
			}
			found = append(found, argument{word{strings.TrimSpace(name), w.line}, strings.Fields(value), equated})
		case len(pairs) > 0 && pairs[0][0] == 0:
			for i, at := range pairs {
				end := len(w.text)
				if i+1 < len(pairs) {
					end = pairs[i+1][0]
				}
				found = append(found, argument{word{w.text[at[2]:at[3]], w.line}, strings.Fields(w.text[at[1]:end]), true})
			}
		case last >= 0 && (found[last].line == w.line || len(found[last].values) == 0):
			found[last].values = append(found[last].values, w.text)
		default:
			found = append(found, argument{word: w})
		}
	}
	return found
}

// carriers are the words around the settings, which no one will miss.
var carriers = regexp.MustCompile(`^(\$|az|[\w./]*cluster-autoscaler|--cluster-autoscaler-profile|--ca-profile|)$`)

func (c *conversion) flags(words []word) error {
	var m mistakes
	settings := autoscaler.Settings{}
	for _, a := range arguments(words) {
		name, where := strings.TrimLeft(a.text, "-"), a.text
		if a.line > 0 {
			where = fmt.Sprintf("line %d: %s", a.line, a.text)
		}
		if carriers.MatchString(a.text) {
			continue
		}
		text, err := a.value(name)
		if err != nil {
			m.add(where, "%v", err)
			continue
		}
		key, value, err := c.setting(fmt.Sprintf("%.80s", a.text), name, text)
		if err != nil {
			m.add(where, "%v", err)
		} else if key != "" {
			if earlier, repeated := settings[key]; repeated && earlier != value {
				c.omit("given again, and the last one counts", key+"="+string(earlier))
			}
			settings[key] = value
		}
	}
	c.addProfile(settings)
	return m.err()
}

// value follows pflag, for which a switch without an = sign is on, whatever comes next.
func (a argument) value(name string) (string, error) {
	text := strings.TrimRight(strings.Join(a.values, " "), ",")
	if key, _ := autoscaler.KeyFor(name); key.Type != autoscaler.Boolean || a.equated {
		return text, nil
	}
	if on, _ := strconv.ParseBool(spelling.Switch(cmp.Or(text, "true"))); !on {
		return "", fmt.Errorf("without an = sign the autoscaler takes this as true, and ignores %q; write %s=false or %[2]s=true", text, a.text)
	}
	return "true", nil
}

type container struct {
	Command []string `json:"command"`
	Args    []string `json:"args"`
}

// isContainer is for flags that were copied out of a Deployment with the line above them.
func isContainer(_ string, members object) bool {
	return slices.ContainsFunc(append(members["command"].Items(), members["args"].Items()...), func(w tree.Value) bool {
		_, known := autoscaler.KeyFor(tree.FlagName(strings.TrimSpace(w.Text())))
		return known
	})
}

func (c *conversion) container(p part) error {
	if len(p.value.At("command"))+len(p.value.At("args")) > maxFlagBytes {
		return errFlags
	}
	in, err := read[container](c, p)
	if err != nil {
		return err
	}
	words := lists.Map(append(in.Command, in.Args...), func(text string) word { return word{text: text} })
	return c.flags(words)
}
