// Package abswitch is the store's one commit point. A manifest lists immutable files and the generations they make
// up; replacing it switches everything at once. Readers pin a snapshot of it, and a file is removed once neither the
// manifest nor a snapshot lists it. What is in the files is opaque here.
package abswitch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"profiled/column"
	"profiled/internal/pieces"
)

// Format is the version of the store's layout: the manifest and every file it lists.
const Format = 1

// ManifestName is the manifest's file.
const ManifestName = "MANIFEST"

const (
	formatWords  = "profiled format %d"
	manifestHead = formatWords + " crc32c %08x"
)

// Manifest is the state of a store. One that readers can see is never changed: a commit edits a copy, and replaces
// rather than edits any slice nested within it.
type Manifest struct {
	Zone string `json:"zone"`
	// NextFile numbers the next file, so that no name is ever used twice.
	NextFile int `json:"next_file"`
	// Dictionary lists the segments of the user dictionary, in the order of their ordinals.
	Dictionary []string `json:"dictionary"`
	// Generations are the kept ones, oldest first.
	Generations []Generation `json:"generations"`
	Live        string       `json:"live"`
	Staged      Staged       `json:"staged,omitzero"`
	// Patches have the real-time updates up to the last checkpoint, Receipts their idempotency keys, and Journals, the
	// write-ahead log, all since.
	Patches  []string `json:"patches,omitempty"`
	Receipts string   `json:"receipts,omitempty"`
	Journals []string `json:"journals,omitempty"`
	// Sealed has the size of each journal that was closed cleanly.
	Sealed map[string]int `json:"sealed,omitempty"`
	// Sets has the file of each stored set of users.
	Sets    map[string]string `json:"sets,omitempty"`
	Erased  string            `json:"erased,omitempty"`
	Logs    []Log             `json:"logs,omitempty"`
	Views   []View            `json:"views,omitempty"`
	Lookups []Lookup          `json:"lookups,omitempty"`
	// Purges counts the times that users have been given new ordinals.
	Purges int `json:"purges,omitempty"`
	// Fed has the last folder that each named source has loaded. A rollback leaves it, or the folder would come again.
	Fed map[string]string `json:"fed,omitempty"`
	// LastName is the newest name given to a generation.
	LastName string `json:"last_name"`
}

// Tag is one version of a tag.
type Tag struct {
	Name string `json:"name"`
	column.Summary
	File string `json:"file"`
	// Untyped says that it is text only because it has never had a value.
	Untyped bool `json:"untyped,omitempty"`
	// Members is the file with the users that had a row in the tag's source.
	Members string `json:"members"`
	// InputRows is how many rows its last full load had.
	InputRows int `json:"input_rows"`
	// AsOf is the time that the data describes.
	AsOf   time.Time `json:"as_of"`
	Loaded time.Time `json:"loaded"`
	// Source is the named source that owns it, and MaxAge how old that lets it get.
	Source string        `json:"source,omitempty"`
	MaxAge time.Duration `json:"max_age,omitempty"`
	// Since is the time from which real-time updates lie over it: the last as-of that a load was given. Cuts set a later
	// one for the users of each recent merge.
	Since time.Time `json:"since,omitzero"`
	Cuts  []Cut     `json:"cuts,omitempty"`
}

// Cut is the users of a merge, and the time that it described.
type Cut struct {
	Members string    `json:"members"`
	Since   time.Time `json:"since"`
}

func (m *Manifest) clone() *Manifest {
	next := *m
	next.Dictionary, next.Generations = slices.Clone(m.Dictionary), slices.Clone(m.Generations)
	next.Staged.Changes = slices.Clone(m.Staged.Changes)
	next.Journals, next.Fed, next.Sets = slices.Clip(m.Journals), map[string]string{}, map[string]string{}
	maps.Copy(next.Fed, m.Fed)
	maps.Copy(next.Sets, m.Sets)
	return &next
}

// AllTags yields every version of every tag, some more than once.
func (m *Manifest) AllTags(yield func(Tag) bool) {
	more := true
	m.clone().EditTags(func(tag *Tag) { more = more && yield(*tag) })
}

// EditTags lets a commit change every version of every tag.
func (m *Manifest) EditTags(edit func(*Tag)) {
	each := func(tags []Tag) []Tag {
		tags = slices.Clone(tags)
		for i := range tags {
			tags[i].Cuts = slices.Clone(tags[i].Cuts)
			edit(&tags[i])
		}
		return tags
	}
	for i := range m.Generations {
		m.Generations[i].Tags = each(m.Generations[i].Tags)
	}
	for i := range m.Staged.Changes {
		m.Staged.Changes[i].Put = each(m.Staged.Changes[i].Put)
	}
}

// RenameFiles puts rewritten files of tags and sets in the place of the old ones.
func (m *Manifest) RenameFiles(renamed map[string]string) {
	m.EditTags(func(tag *Tag) {
		tag.File, tag.Members = renamed[tag.File], renamed[tag.Members]
		for i := range tag.Cuts {
			tag.Cuts[i].Members = renamed[tag.Cuts[i].Members]
		}
	})
	for name, file := range m.Sets {
		m.Sets[name] = renamed[file]
	}
	for i := range m.Staged.Changes {
		bases := maps.Clone(m.Staged.Changes[i].Bases)
		for tag, file := range bases {
			bases[tag] = cmp.Or(renamed[file], file)
		}
		m.Staged.Changes[i].Bases = bases
	}
}

// Files returns the names of all the files that the manifest needs.
func (m *Manifest) Files() map[string]bool {
	names := map[string]bool{}
	for _, name := range slices.Concat(m.Dictionary, m.Patches, m.Journals, slices.Collect(maps.Values(m.Sets)), []string{m.Receipts, m.Erased}) {
		names[name] = true
	}
	for tag := range m.AllTags {
		names[tag.File], names[tag.Members] = true, true
		for _, cut := range tag.Cuts {
			names[cut.Members] = true
		}
	}
	m.addEventFiles(names)
	delete(names, "")
	return names
}

func (m *Manifest) encode() ([]byte, error) {
	body, err := json.MarshalIndent(m, "", " ")
	return append(fmt.Appendf(nil, manifestHead+"\n", Format, pieces.Checksum(body)), body...), err
}

// NewerFormat is the error for a store that a later version of the program wrote.
type NewerFormat struct {
	Path   string
	Format int
}

func (e *NewerFormat) Error() string {
	return fmt.Sprintf("%s has format %d, and this version of profiled reads format %d; upgrade profiled", e.Path, e.Format, Format)
}

// CheckFormat returns a *NewerFormat if a manifest starts as one. Nothing after the version need be as it is today.
func CheckFormat(path string, manifest []byte) error {
	var format int
	if _, _ = fmt.Fscanf(bytes.NewReader(manifest), formatWords, &format); format > Format {
		return &NewerFormat{path, format}
	}
	return nil
}

func decodeManifest(path string, data []byte) (*Manifest, error) {
	if err := CheckFormat(path, data); err != nil {
		return nil, err
	}
	head, body, _ := bytes.Cut(data, []byte("\n"))
	if string(head) != fmt.Sprintf(manifestHead, Format, pieces.Checksum(body)) {
		return nil, &pieces.Damage{Path: path, Cause: "it fails its checksum"}
	}
	m := new(Manifest)
	if err := json.Unmarshal(body, m); err != nil {
		return nil, &pieces.Damage{Path: path, Cause: err.Error()}
	}
	for name := range m.Files() {
		if !dataFile.MatchString(name) { // a path would lead out of the store
			return nil, &pieces.Damage{Path: path, Cause: fmt.Sprintf("it lists %.60q, which is no data file", name)}
		}
	}
	return m, nil
}
