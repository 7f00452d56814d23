package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"profiled/wire"
)

// stdout keeps its first error for Flush.
var stdout = bufio.NewWriter(os.Stdout)

// out prints a line of results, and say a message.
func out(format string, args ...any) { _, _ = fmt.Fprintf(stdout, format+"\n", args...) }
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func warn(warnings []string) {
	for _, warning := range warnings {
		say("warning: %s", printable(warning))
	}
}

// printable quotes text with control characters, which a terminal would obey.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func widthOf(text string) int { return runewidth.StringWidth(text) }

func commas(n int) string { return humanize.Comma(int64(n)) }

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return commas(n) + " " + noun
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

// plain shows a JSON value without the quotes of a string.
func plain(value wire.Value) string {
	var items []wire.Value
	if len(value) > 0 && value[0] == '[' && json.Unmarshal(value, &items) == nil {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = plain(item)
		}
		return strings.Join(texts, ", ")
	}
	var text string
	if json.Unmarshal(value, &text) != nil || text == "" {
		return string(value)
	}
	return text
}

// table prints aligned columns. In layout, r marks a column that is aligned to the right.
type table struct {
	indent, layout string
	rows           [][]string
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	t.rows = append(t.rows, cells)
}

func (t *table) print() {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], widthOf(cell))
		}
	}
	for _, row := range t.rows {
		for i, cell := range row {
			if row[i] = runewidth.FillRight(cell, widths[i]); i < len(t.layout) && t.layout[i] == 'r' {
				row[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		out("%s", strings.TrimRight(t.indent+strings.Join(row, "  "), " "))
	}
}

// progressBar returns what moves a bar and what removes it. Without a terminal the first is nil.
func progressBar(title string) (move func(share float64), remove func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	const steps = 1000
	display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(50))
	bar := display.AddBar(steps, mpb.PrependDecorators(decor.Name(title+" ")), mpb.AppendDecorators(decor.Percentage()))
	return func(share float64) { bar.SetCurrent(min(int64(share*steps), steps-1)) }, func() {
		bar.Abort(true)
		display.Wait()
	}
}
