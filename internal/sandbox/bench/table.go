package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

// table has a row for each measure, and a column for each size.
type table struct {
	columns, rows []string
	cells         map[[2]string]string
	// times and memories have, by row, Berth's own figure at each size.
	times, memories series
}

func (t *table) column(name string) { t.columns = append(t.columns, name) }

func (t *table) note(row, format string, args ...any) {
	if t.cells == nil {
		t.cells = map[[2]string]string{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	cell := fmt.Sprintf(format, args...)
	t.cells[[2]string{row, t.columns[len(t.columns)-1]}] = cell
	log.Printf("%s: %s", row, cell)
}

func (t *table) noteTime(row string, took time.Duration, remark string) {
	t.times.add(row, took.Seconds())
	if took < 100*time.Millisecond {
		t.note(row, "%d ms, %s", took.Milliseconds(), remark)
	} else {
		t.note(row, "%.2f s, %s", took.Seconds(), remark)
	}
}

func (t *table) noteMemory(row string, bytes int64) {
	t.memories.add(row, float64(bytes))
	t.note(row, "%d MB", bytes/1e6)
}

// noteGrowth compares the last size with the first.
func (t *table) noteGrowth() {
	for i, s := range []series{t.times, t.memories} {
		if row, factor := s.steepest(); row != "" {
			t.note("Worst growth in "+[]string{"time", "memory"}[i], "%.1f times: %s", factor, row)
		}
	}
}

type series map[string][]float64

func (s *series) add(row string, figure float64) {
	if *s == nil {
		*s = series{}
	}
	(*s)[row] = append((*s)[row], figure)
}

func (s series) steepest() (row string, factor float64) {
	for name, figures := range s {
		if growth := figures[len(figures)-1] / figures[0]; len(figures) > 1 && growth > factor {
			row, factor = name, growth
		}
	}
	return row, factor
}

func (t *table) print() {
	fmt.Printf("| | %s |\n|---%s|\n", strings.Join(t.columns, " | "), strings.Repeat("|---", len(t.columns)))
	for _, row := range t.rows {
		fmt.Print("| ", row)
		for _, column := range t.columns {
			fmt.Print(" | ", t.cells[[2]string{row, column}])
		}
		fmt.Println(" |")
	}
}
