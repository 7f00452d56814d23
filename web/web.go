// Package web is the console, as static files. They are built from src by `npm run build` and committed, so that
// installing the server needs no Node.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var bundle embed.FS

// Files returns index.html and its assets.
func Files() fs.FS {
	files, _ := fs.Sub(bundle, "dist") // it fails only on an invalid path
	return files
}
