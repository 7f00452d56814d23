package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func TestCopiesLeaveOutNoTable(t *testing.T) {
	c, err := OpenFile(t.Context(), filepath.Join(t.TempDir(), "catalog.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	tables, err := collect(t.Context(), c.db, func(name *string) []any { return []any{name} },
		"SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'profiled%' ORDER BY name")
	copied := slices.Concat(authoredTables, historyTables, []string{sizesTable, versionTable})
	if slices.Sort(copied); err != nil || fmt.Sprint(tables) != fmt.Sprint(copied) {
		t.Errorf("the tables are %v (%v), and a copy knows %v", tables, err, copied)
	}
}
