package loader

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"profiled/internal/fault"
)

// expand lists the data files that sources name, each once.
func expand(sources []string) (paths []string, err error) {
	for _, source := range sources {
		matches := []string{source}
		if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
			matches, _ = filepath.Glob(source)
			matches = slices.DeleteFunc(matches, sideFile)
		}
		before := len(paths)
		for _, match := range matches {
			if paths, err = walk(paths, match); err != nil {
				return nil, fault.Invalid.Errorf("%w", err)
			}
		}
		if len(matches) == 0 {
			return nil, fault.Invalid.Errorf("%s: no such file", source)
		} else if len(paths) == before {
			return nil, fault.Invalid.Errorf("%s has no data files", source)
		}
	}
	return paths, nil
}

// sideFile reports whether a path is one that Spark and Hive write beside their data, or is hidden.
func sideFile(path string) bool {
	name := filepath.Base(path)
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")
}

func walk(paths []string, path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return append(paths, path), err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !sideFile(entry.Name()) {
			paths, err = walk(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths, err
}

func (t *Table) openFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, file.Close)
	return t.openParquet(path, file)
}
