package source

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Partition reads a Hive partition's folder. A missing value is "".
func Partition(folder string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(folder, "=")
	if value == "__HIVE_DEFAULT_PARTITION__" {
		value = ""
	}
	return unescape(name), unescape(value), ok && name != ""
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Siblings adds to files the folders in which their sources differ, as those of a glob would: the shell turns
// city=*/ into several sources.
func Siblings(sources [][]File) {
	if len(sources) < 2 {
		return
	}
	above := make([][]string, len(sources))
	shared := 1 << 30
	for i, files := range sources {
		parts := strings.Split(files[0].Name, "/")
		above[i] = parts[:max(len(parts)-1-len(files[0].Folders), 0)]
		n := 0
		for n < min(shared, len(above[i]), len(above[0])) && above[i][n] == above[0][n] {
			n++
		}
		shared = n
	}
	key := func(i int) string {
		var names []string
		for _, folder := range above[i][shared:] {
			name, _, ok := Partition(folder)
			names = append(names, fmt.Sprint(name, ok))
		}
		return strings.Join(names, "/")
	}
	for i := range sources {
		if key(i) != key(0) {
			return // they are different tables, and not partitions of one
		}
	}
	for i, files := range sources {
		for j := range files {
			files[j].Folders = slices.Concat(above[i][shared:], files[j].Folders)
		}
	}
}
