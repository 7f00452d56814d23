package abswitch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"profiled/column"
	"profiled/internal/pieces"
	"profiled/internal/vfs"
)

// Image is a store's files at one moment, to be checked or copied. It reads them afresh, and changes nothing.
type Image struct {
	*Manifest
	dir vfs.Dir
	// growing is the file of the write-ahead log that was being appended to. Its size at the time is in Sealed.
	growing string
	// Release ends its use.
	Release func()
}

// ReadImage returns the image of a store that nobody has open.
func ReadImage(dir vfs.Dir) (*Image, error) {
	manifest, err := (&Store{dir: dir}).read()
	return &Image{Manifest: manifest, dir: dir, Release: func() {}}, err
}

// Image returns the image of an open store, with its open journal if it has one. No commit or Sync may be in progress.
func (s *Store) Image(open *Journal) *Image {
	pin := s.Pin()
	image := &Image{Manifest: pin.clone(), dir: s.dir, Release: pin.Release}
	if open != nil {
		image.growing = open.name
		image.seal(open)
	}
	return image
}

// CheckManifest reads the manifest from the disk again. No commit may be in progress.
func (s *Store) CheckManifest() error {
	_, err := s.read()
	return err
}

// Seal notes the size of a journal that is complete, after which a bad record at its end is damage and no torn write.
func (s *Store) Seal(j *Journal) error {
	return s.Commit(func(m *Manifest) error { m.seal(j); return nil })
}

func (m *Manifest) seal(j *Journal) {
	sealed := map[string]int{j.name: j.Size}
	maps.Copy(sealed, m.Sealed)
	maps.DeleteFunc(sealed, func(name string, _ int) bool { return !slices.Contains(m.Journals, name) })
	m.Sealed = sealed
}

// Read shows a file to do, under pieces.Blame.
func (i *Image) Read(name string, do func(path string, data []byte) error) error {
	mapping, err := i.Map(name)
	if err != nil {
		return err
	}
	return errors.Join(pieces.Blame(i.Path(name), func() error { return do(i.Path(name), mapping.Data) }), mapping.Close())
}

// Path names a file in messages.
func (i *Image) Path(name string) string { return i.dir.Path(name) }

// Map returns a file as it was at the image's moment.
func (i *Image) Map(name string) (*vfs.Mapping, error) {
	mapping, err := i.dir.Map(name)
	if err != nil || name != i.growing {
		return mapping, err
	}
	return &vfs.Mapping{Data: mapping.Data[:min(len(mapping.Data), i.Sealed[name])], Close: mapping.Close}, nil
}

// CheckSums checks all the checksums of one of the image's files. It needs a guard.
func (i *Image) CheckSums(name string, data []byte) error {
	if slices.Contains(i.Journals, name) {
		return i.Records(name, i.Path(name), data, func(path string, _ uint32, content []byte) error { return pieces.Check(path, content) })
	}
	return pieces.Check(i.Path(name), data)
}

// Copy gives add the manifest and each file, all of which must pass their checksums.
func (i *Image) Copy(add func(name string, data []byte) error) error {
	encoded, err := i.encode()
	if err == nil {
		err = add(ManifestName, encoded)
	}
	for _, name := range slices.Sorted(maps.Keys(i.Files())) {
		if err != nil {
			break
		}
		var adding error // it is no fault of the file
		err = i.Read(name, func(_ string, data []byte) error {
			damage := i.CheckSums(name, data)
			if damage == nil {
				adding = add(name, data)
			}
			return damage
		})
		err = errors.Join(err, adding)
	}
	return err
}

// IsFileName reports whether a store can have a file of this name.
func IsFileName(name string) bool { return name == ManifestName || dataFile.MatchString(name) }

// Check returns what is wrong with the manifest itself.
func (m *Manifest) Check() error {
	if _, err := time.LoadLocation(m.Zone); err != nil {
		return err
	}
	for name := range m.Files() {
		digits, _, _ := strings.Cut(name, ".")
		if number, err := strconv.Atoi(digits); err != nil || number > m.NextFile {
			return fmt.Errorf("it lists %s, and has numbered only %d files", name, m.NextFile)
		}
	}
	if m.index(m.Live) < 0 && (m.Live != "" || len(m.Generations) > 0) {
		return fmt.Errorf("its live generation, %q, is not among those kept", m.Live)
	}
	for i, g := range m.Generations {
		if g.Name == "" || m.index(g.Name) != i || g.Name == m.Staged.Name {
			return fmt.Errorf("the name of generation %q is not its own", g.Name)
		}
		for _, tag := range g.Tags {
			if first, _ := g.Tag(tag.Name); first.File != tag.File {
				return fmt.Errorf("generation %s has tag %s twice", g.Name, tag.Name)
			}
		}
	}
	return m.checkTypes()
}

func (m *Manifest) checkTypes() error {
	summaries := map[string]column.Summary{}
	for tag := range m.AllTags {
		if earlier, seen := summaries[tag.File]; seen && earlier != tag.Summary {
			return fmt.Errorf("it describes %s in two ways", tag.File)
		}
		summaries[tag.File] = tag.Summary
	}
	var fields []column.Field
	for _, log := range m.Logs {
		fields = append(fields, log.Fields...)
	}
	for _, view := range m.Views {
		fields = append(fields, view.Stamps...)
	}
	for _, lookup := range m.Lookups {
		fields = append(fields, lookup.Fields...)
	}
	return CheckFields(fields)
}

// CheckFields returns an error for a stored field whose type is impossible.
func CheckFields(fields []column.Field) error {
	for _, field := range fields {
		if !field.Type.Valid() {
			return fmt.Errorf("the type of %q is impossible", field.Name)
		}
	}
	return nil
}
