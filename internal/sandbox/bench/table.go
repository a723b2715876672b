package main

import (
	"fmt"
	"log"
	"slices"
	"time"
)

// table has a row for each measure, and a column for each size.
type table struct {
	columns []*column
	rows    []string
}

// column has, by row, what to print, and the times and memories of Berth's among that.
type column struct {
	table           *table
	name            string
	cells           map[string]string
	times, memories map[string]float64
}

func (t *table) add(name string) *column {
	c := &column{table: t, name: name, cells: map[string]string{}, times: map[string]float64{}, memories: map[string]float64{}}
	t.columns = append(t.columns, c)
	return c
}

func (c *column) note(row, format string, args ...any) {
	if !slices.Contains(c.table.rows, row) {
		c.table.rows = append(c.table.rows, row)
	}
	c.cells[row] = fmt.Sprintf(format, args...)
	log.Printf("%s: %s: %s", c.name, row, c.cells[row])
}

func (c *column) noteTime(row string, took time.Duration, remark string) {
	c.times[row] = took.Seconds()
	if took < 100*time.Millisecond {
		c.note(row, "%d ms, %s", took.Milliseconds(), remark)
	} else {
		c.note(row, "%.2f s, %s", took.Seconds(), remark)
	}
}

func (c *column) noteMemory(row string, bytes int64) {
	c.memories[row] = float64(bytes)
	c.note(row, "%d MB", bytes/1e6)
}

// noteGrowth compares the last size with the first.
func (t *table) noteGrowth() {
	if first, last := t.columns[0], t.columns[len(t.columns)-1]; first != last {
		last.note("Worst growth in time", "%s", steepest(first.times, last.times))
		last.note("Worst growth in memory", "%s", steepest(first.memories, last.memories))
	}
}

func steepest(small, large map[string]float64) (text string) {
	var worst float64
	for row, figure := range small {
		if factor := large[row] / figure; factor > worst {
			worst, text = factor, fmt.Sprintf("%.1f times: %s", factor, row)
		}
	}
	return text
}

func (t *table) print() {
	line := func(head string, cell func(*column) string) {
		fmt.Print("| ", head)
		for _, c := range t.columns {
			fmt.Print(" | ", cell(c))
		}
		fmt.Println(" |")
	}
	line("", func(c *column) string { return c.name })
	line("---", func(*column) string { return "---" })
	for _, row := range t.rows {
		line(row, func(c *column) string { return c.cells[row] })
	}
}
