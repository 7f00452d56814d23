package source

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Folder is a dated folder whose job has finished.
type Folder struct {
	Location string
	// Date is like 2027-01-02.
	Date string
	// Finished is when its _SUCCESS file was written.
	Finished time.Time
}

var datedName = regexp.MustCompile(`^(?:[^=]+=)?(\d{4})-?(\d\d)-?(\d\d)$`)

// Finished lists, oldest first, the place's folders that are named like 2027-01-02, 20270102 or dt=2027-01-02, are
// later than a date, and have a _SUCCESS file.
func (p *Place) Finished(after string) (folders []Folder, err error) {
	entries, err := fs.ReadDir(p.FS, p.Path)
	if err != nil {
		return nil, p.explain(p.Path, err)
	}
	for _, entry := range entries {
		date, at := datedName.ReplaceAllString(entry.Name(), "$1-$2-$3"), path.Join(p.Path, entry.Name())
		if _, err := time.Parse(time.DateOnly, date); err != nil || date <= after {
			continue
		}
		if marker, err := fs.Stat(p.FS, path.Join(at, "_SUCCESS")); err == nil {
			folders = append(folders, Folder{p.Name(at), date, marker.ModTime()})
		} else if entry.IsDir() && !errors.Is(err, fs.ErrNotExist) {
			return nil, p.explain(at, err)
		}
	}
	slices.SortFunc(folders, func(a, b Folder) int { return strings.Compare(a.Date, b.Date) })
	return folders, nil
}
