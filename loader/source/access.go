package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"profiled/internal/fault"
)

// Access is where a caller may read.
type Access struct {
	// Anywhere is for the owner of the process.
	Anywhere bool
	// Roots are directories and URL prefixes. A database's URL admits only itself.
	Roots []string
}

func outside(location string) error {
	return fault.Forbidden.Errorf("%s is not under one of the server's --import-root prefixes; upload the file instead", Redact(location))
}

// Permits checks a location by its text. Links are checked as they are followed.
func (a Access) Permits(location string) error {
	if a.Anywhere || slices.ContainsFunc(a.Roots, func(root string) bool { return under(location, root) }) {
		return nil
	}
	return outside(location)
}

func under(location, root string) bool {
	switch {
	case IsDatabase(location): // its parameters could name any other host
		return location == root
	case IsURL(location):
		return !slices.Contains(strings.Split(location, "/"), "..") && strings.HasPrefix(location+"/", strings.TrimSuffix(root, "/")+"/")
	}
	inside, err := filepath.Rel(absolute(root), location)
	return !IsURL(root) && err == nil && filepath.IsLocal(inside)
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path) // without a working directory, "" is under no root and has no files
	return abs
}

func (a Access) local(location string) (*Place, error) {
	if a.Anywhere {
		return &Place{FS: os.DirFS("/"), Path: filepath.Clean("." + absolute(location)), prefix: "/", Close: func() error { return nil }}, nil
	}
	if err := a.Permits(location); err != nil {
		return nil, err
	}
	// os.Root keeps every later step inside, whatever changes meanwhile. It refuses links to absolute paths, so the
	// location's own are resolved first.
	target, err := filepath.EvalSymlinks(location)
	for _, name := range a.Roots {
		root, rootErr := filepath.EvalSymlinks(absolute(name))
		if err != nil && under(location, name) {
			inside, _ := filepath.Rel(absolute(name), location)
			target = filepath.Join(root, inside)
		}
		if rootErr != nil || !under(target, root) {
			continue
		}
		dir, err := os.OpenRoot(root)
		if err != nil {
			return nil, err
		}
		inside, _ := filepath.Rel(root, target)
		return &Place{FS: dir.FS(), Path: inside, prefix: strings.TrimSuffix(absolute(name), "/") + "/", Close: dir.Close}, nil
	}
	return nil, outside(location)
}
