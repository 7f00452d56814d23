// Package abswitch is the store's one commit point. A manifest lists immutable files and the generations they make
// up; replacing it switches everything at once. Readers pin a snapshot of it, and a file is removed once neither the
// manifest nor a snapshot lists it. What is in the files is opaque here.
package abswitch

import (
	"bytes"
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

const (
	manifestName = "MANIFEST"
	manifestHead = "profiled format %d crc32c %08x"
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
}

func (m *Manifest) clone() *Manifest {
	next := *m
	next.Dictionary, next.Generations = slices.Clone(m.Dictionary), slices.Clone(m.Generations)
	next.Staged.Changes = slices.Clone(m.Staged.Changes)
	next.Fed = map[string]string{}
	maps.Copy(next.Fed, m.Fed)
	return &next
}

// files returns the names of all the files that the manifest needs.
func (m *Manifest) files() map[string]bool {
	names := map[string]bool{}
	add := func(tags []Tag) {
		for _, tag := range tags {
			names[tag.File], names[tag.Members] = true, true
		}
	}
	for _, name := range m.Dictionary {
		names[name] = true
	}
	for _, generation := range m.Generations {
		add(generation.Tags)
	}
	for _, change := range m.Staged.Changes {
		add(change.Put)
	}
	return names
}

func (m *Manifest) encode() ([]byte, error) {
	body, err := json.MarshalIndent(m, "", " ")
	return append(fmt.Appendf(nil, manifestHead+"\n", Format, pieces.Checksum(body)), body...), err
}

func decodeManifest(path string, data []byte) (*Manifest, error) {
	head, body, _ := bytes.Cut(data, []byte("\n"))
	var format int
	var checksum uint32
	if _, err := fmt.Sscanf(string(head), manifestHead, &format, &checksum); err != nil || checksum != pieces.Checksum(body) {
		return nil, &pieces.Damage{Path: path, Cause: "it fails its checksum"}
	}
	if format != Format {
		return nil, fmt.Errorf("%s has format %d, and this version of profiled reads format %d; upgrade profiled", path, format, Format)
	}
	m := new(Manifest)
	return m, json.Unmarshal(body, m)
}
