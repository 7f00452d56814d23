// Package source finds and opens input files where people keep them: on this machine, in S3 and in HDFS. Each place is
// an fs.FS, so globs, directories and side files work alike in all.
package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"profiled/internal/fault"
)

// File is one data file.
type File struct {
	// Name is where it is, without any credentials.
	Name string
	// Folders are the names of those that it was found in, which may be Hive partitions.
	Folders []string
	// Named says that the user named this very file, and not a directory or a glob.
	Named bool
	Open  func() (io.ReadCloser, error)
}

// Place is a path in a file system, and keeps that file system open until Close.
type Place struct {
	FS   fs.FS
	Path string
	// prefix and a path in FS make a name that users know.
	prefix string
	Close  func() error
}

var schemed = regexp.MustCompile(`^[a-z][a-z0-9+]*://`)

// IsURL reports whether a location is not a local path.
func IsURL(location string) bool { return schemed.MatchString(location) }

// IsDatabase reports whether a location is a PostgreSQL URL.
func IsDatabase(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

var parameters, plainHost = regexp.MustCompile(`\?[\w.-]+=`), regexp.MustCompile(`^[^@:/]*(:\d+)?(/|$)`)

// Redact removes what could be a credential from a URL: its parameters, and all before an @.
func Redact(location string) string {
	scheme := schemed.FindString(location)
	if scheme == "" {
		return location
	}
	rest := location[len(scheme):]
	if at := parameters.FindStringIndex(rest); at != nil {
		if !strings.Contains(rest[:at[0]], "@") && strings.Contains(rest[at[0]:], "@") {
			return scheme + "…" // either side could be part of a password
		}
		rest = rest[:at[0]]
	}
	if IsDatabase(location) || !plainHost.MatchString(rest) {
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
	}
	return scheme + rest
}

// Locate opens the file system of a location.
func Locate(ctx context.Context, location string, access Access) (*Place, error) {
	if !IsURL(location) {
		return access.local(location)
	}
	if err := access.Permits(location); err != nil {
		return nil, err
	}
	scheme, rest, _ := strings.Cut(location, "://")
	host, inside, _ := strings.Cut(rest, "/")
	if Redact(location) != location {
		return nil, fault.Invalid.Errorf("%s: credentials come from the environment, and cannot be part of the location", Redact(location))
	}
	place := &Place{Path: path.Clean("./" + inside), prefix: scheme + "://" + host + "/"}
	var err error
	switch scheme {
	case "s3", "s3a":
		place.FS, place.Close, err = openS3(ctx, host)
	case "hdfs":
		place.FS, place.Close, err = openHDFS(host)
	default:
		err = errors.New("sources can be local, or at s3://, hdfs:// or postgres://")
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", location, err)
	}
	return place, nil
}

// Name is how users know a path.
func (p *Place) Name(inside string) string {
	return p.prefix + strings.TrimPrefix(path.Clean("/"+inside), "/")
}

// Files lists the data files at the place: the file, those that the glob matches, and those in directories.
func (p *Place) Files() (files []File, err error) {
	matches, base := []string{p.Path}, p.Path
	info, err := fs.Stat(p.FS, p.Path)
	if first := strings.IndexAny(p.Path, "*?["); err != nil && first >= 0 {
		matches, _ = fs.Glob(p.FS, p.Path)
		base = path.Dir(p.Path[:first] + "x")
		matches = slices.DeleteFunc(matches, func(match string) bool {
			return slices.ContainsFunc(strings.Split(strings.TrimPrefix(match, base+"/"), "/"), sideFile)
		})
	} else if err != nil {
		return nil, p.explain(p.Path, err)
	}
	var walk func(at string, depth int) error
	walk = func(at string, depth int) error {
		info, err := fs.Stat(p.FS, at) // follows links, which ReadDir does not
		switch {
		case err != nil:
			return p.explain(at, err)
		case depth > 32:
			return p.explain(at, errors.New("its folders link to each other"))
		case !info.IsDir():
			files = append(files, p.file(at, base))
			return nil
		}
		entries, err := fs.ReadDir(p.FS, at)
		if err != nil {
			return p.explain(at, err)
		}
		for _, entry := range entries {
			if inner := path.Join(at, entry.Name()); sideFile(inner) {
				continue
			} else if entry.Type().IsRegular() {
				files = append(files, p.file(inner, base))
			} else if err := walk(inner, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	for _, match := range matches {
		if err := walk(match, 0); err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, fault.Invalid.Errorf("%s: there are no data files", p.Name(p.Path))
	}
	files[0].Named = info != nil && !info.IsDir()
	return files, nil
}

func (p *Place) file(at, base string) File {
	folders := strings.Split(path.Dir(at), "/")
	if base != "." {
		folders = folders[min(strings.Count(base, "/")+1, len(folders)):]
	}
	return File{Name: p.Name(at), Folders: folders, Open: func() (io.ReadCloser, error) {
		file, err := p.FS.Open(at)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		return file, err
	}}
}

func (p *Place) explain(at string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.Invalid.Errorf("%s: no such file or directory", p.Name(at))
	case strings.Contains(err.Error(), "escapes from parent"):
		return outside(p.Name(at))
	}
	return fault.Invalid.Errorf("%s: %w", p.Name(at), err)
}

// sideFile reports whether a path is hidden, or one that Spark, Hive or Excel write beside their data.
func sideFile(at string) bool {
	name := path.Base(at)
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") ||
		strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "_$folder$") || strings.HasSuffix(name, ".crc")
}
