package loader

import (
	"strings"

	"profiled/column"
	"profiled/loader/source"
)

// addPartitions makes a column of each folder like city=Beijing, unless the file has that column itself.
func (t *Table) addPartitions(file source.File, chunks []*chunk) {
	for _, folder := range file.Folders {
		name, value, ok := source.Partition(folder)
		if f := t.byName[column.Fold(name)]; !ok || f != nil && f.parts[len(f.parts)-1].chunk == chunks[len(chunks)-1] {
			continue
		}
		for _, c := range chunks {
			t.addPart(name, part{c, constant{value, c.rows}, int64(c.rows)})
		}
	}
}

// constant is one text in every row.
type constant struct {
	text string
	rows int
}

func (constant) form() form { return textForm }

func (c constant) read(_ *Reader, dst *column.Cells, first int) error {
	if c.text != "" {
		key, keys := dst.Labels.Intern(strings.ToValidUTF8(c.text, "\uFFFD")), dst.Extend(first, c.rows)
		for i := range keys {
			keys[i] = key
		}
	}
	return nil
}
