package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// block is a titled run of lines. A plan is a list of them, as text and as Markdown.
type block struct {
	title string
	lines []string
	// brief, if set, stands for the lines in a terminal, which cannot fold them.
	brief []string
	diff  bool
	// first blocks are what a reviewer has to read. The others are folded in Markdown.
	first bool
}

// colourful follows no-color.org.
func colourful(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func (b block) colourOf(line string) string {
	switch {
	case b.diff && strings.HasPrefix(line, "+"):
		return green
	case b.diff && strings.HasPrefix(line, "-"), b.first && strings.HasPrefix(line, "error"):
		return red
	case b.first && strings.HasPrefix(line, "warning"):
		return yellow
	default:
		return ""
	}
}

func (b block) text(out io.Writer, cluster string, colour bool) {
	paint := func(code, text string) string {
		if !colour || code == "" {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	fmt.Fprintf(out, "\n%s\n", paint(bold, b.title+" in "+oneLine(cluster)))
	lines := b.lines
	if len(b.brief) > 0 {
		lines = b.brief
	}
	for _, line := range lines {
		fmt.Fprintln(out, " ", paint(b.colourOf(line), oneLine(line)))
	}
}

// markdown fences everything that comes from a cluster or a user, so that it stays text. It keeps to room bytes of lines.
func (b block) markdown(out io.Writer, cluster string, room int) {
	body := "# " + oneLine(cluster)
	for i, line := range b.lines {
		if len(body)+len(line) > room {
			body += fmt.Sprintf("\n… and %d more lines; `berth plan` prints them all", len(b.lines)-i)
			break
		}
		body += "\n" + oneLine(line)
	}
	fence, language := "```", "text"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	if b.diff {
		language = "diff"
	}
	if b.first {
		fmt.Fprintf(out, "\n### %s\n\n%s%s\n%s\n%[2]s\n", b.title, fence, language, body)
	} else {
		fmt.Fprintf(out, "\n<details><summary>%s (%d)</summary>\n\n%s%s\n%s\n%[3]s\n\n</details>\n", b.title, len(b.lines), fence, language, body)
	}
}
