package abswitch

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"profiled/column"
	"profiled/internal/fault"
)

// Generation is a set of tag versions that are queried together.
type Generation struct {
	// Name is DATE.N.
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Before is the generation that was live until this one was last switched in.
	Before string `json:"before,omitempty"`
	// Tags are in the order of their first load.
	Tags []Tag `json:"tags"`
}

// Staged is changes that wait for one switch.
type Staged struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Changes []Change  `json:"changes"`
}

// Change is what a load or a drop does to whichever generation is live when it is switched in.
type Change struct {
	Put  []Tag    `json:"put,omitempty"`
	Drop []string `json:"drop,omitempty"`
	// Replace drops every tag that is not in Put.
	Replace bool `json:"replace,omitempty"`
	// Bases has, for a merge, the file that each tag was built on, or "" if it was new.
	Bases map[string]string `json:"bases,omitempty"`
	Time  time.Time         `json:"time"`
}

// apply returns the tags after the change, and those whose newer data it would undo.
func (c *Change) apply(tags []Tag) (next []Tag, undone []string) {
	put := map[string]Tag{}
	for _, tag := range c.Put {
		put[column.Fold(tag.Name)] = tag
	}
	for _, tag := range tags {
		name := column.Fold(tag.Name)
		newer, replaced := put[name]
		if !replaced && !c.Replace && !slices.Contains(c.Drop, tag.Name) {
			next = append(next, tag)
			continue
		}
		if base, merged := c.Bases[newer.Name]; tag.Loaded.After(c.Time) || merged && base != tag.File {
			undone = append(undone, tag.Name)
		}
		if replaced {
			next = append(next, newer)
			delete(put, name)
		}
	}
	for _, tag := range c.Put {
		if _, added := put[column.Fold(tag.Name)]; added {
			if next = append(next, tag); c.Bases[tag.Name] != "" {
				undone = append(undone, tag.Name)
			}
		}
	}
	return next, undone
}

func (m *Manifest) index(name string) int {
	return slices.IndexFunc(m.Generations, func(g Generation) bool { return g.Name == name })
}

// Find returns a kept or staged generation; "" is the live one. Before the first load that has no name and no tags.
func (m *Manifest) Find(name string) (Generation, error) {
	switch i := m.index(name); {
	case i >= 0:
		return m.Generations[i], nil
	case name == "" && m.Live == "":
		return Generation{}, nil
	case name == "":
		return m.Find(m.Live)
	case name == m.Staged.Name:
		staged, _ := m.staged()
		return staged, nil
	}
	var kept []string
	for _, g := range m.Generations {
		kept = append(kept, g.Name)
	}
	return Generation{}, fault.NotFound.Errorf("there is no generation %q; the kept ones are [%s]", name, strings.Join(kept, ", "))
}

// staged is what a switch to the staged generation would give now.
func (m *Manifest) staged() (g Generation, undone []string) {
	g, _ = m.Find("")
	g.Name, g.Created = m.Staged.Name, m.Staged.Created
	for _, change := range m.Staged.Changes {
		var names []string
		g.Tags, names = change.apply(g.Tags)
		undone = append(undone, names...)
	}
	return g, undone
}

// Apply makes a change live in a new generation, or adds it to the staged one, and returns that generation's name.
// Now is in the store's zone.
func (m *Manifest) Apply(change Change, stage bool, now time.Time) (string, error) {
	change.Time, change.Put = now, slices.Clone(change.Put)
	for i := range change.Put {
		change.Put[i].Loaded = now
	}
	if stage {
		if m.Staged.Name == "" {
			m.Staged = Staged{Name: m.newName(now), Created: now}
		}
		m.Staged.Changes = append(m.Staged.Changes, change)
		return m.Staged.Name, nil
	}
	live, _ := m.Find("")
	tags, undone := change.apply(live.Tags)
	if len(undone) > 0 && change.Bases != nil {
		return "", fault.Conflict.Errorf("%s changed while the merge ran; run it again", strings.Join(undone, ", "))
	}
	m.add(Generation{Name: m.newName(now), Created: now, Tags: tags})
	return m.Live, nil
}

func (m *Manifest) newName(now time.Time) string {
	day, n := now.Format(time.DateOnly), 0
	if lastDay, number, _ := strings.Cut(m.LastName, "."); lastDay >= day { // a clock set back must not repeat a name
		day = lastDay
		n, _ = strconv.Atoi(number)
	}
	m.LastName = fmt.Sprintf("%s.%d", day, n+1)
	return m.LastName
}

// earlierDays is how many days before the live generation's keep their last generation.
const earlierDays = 2

// add makes a new generation live and lets go of those that are no longer kept.
func (m *Manifest) add(g Generation) {
	g.Before, m.Live = m.Live, g.Name
	today, _, _ := strings.Cut(m.LastName, ".") // not g's, which may have been staged days ago
	// A day's last generation is the one that was live when it ended, which after a rollback is not its newest.
	lastOf := map[string]string{}
	for _, old := range m.Generations {
		if day, _, _ := strings.Cut(old.Name, "."); day < today && (lastOf[day] == "" || lastOf[day] != g.Before) {
			lastOf[day] = old.Name
		}
	}
	kept := []string{g.Before}
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(lastOf))) {
		if len(kept) <= earlierDays {
			kept = append(kept, lastOf[day])
		}
	}
	m.Generations = append(slices.DeleteFunc(m.Generations, func(old Generation) bool { return !slices.Contains(kept, old.Name) }), g)
}

// Switch makes a kept generation live, or the staged one if name is its own or "". Unless forced, it refuses staged
// changes that would undo later ones.
func (m *Manifest) Switch(name string, force bool) error {
	if name == "" || name == m.Staged.Name {
		if m.Staged.Name == "" {
			return fault.Conflict.Errorf("nothing is staged; name the generation to switch to")
		}
		g, undone := m.staged()
		if len(undone) > 0 && !force {
			return fault.Conflict.Errorf("%s changed after %s was staged, and switching would undo that; "+
				"discard it and load again, or use --force", strings.Join(undone, ", "), g.Name)
		}
		m.Staged = Staged{}
		m.add(g)
		return nil
	}
	if _, err := m.Find(name); err != nil || name == m.Live {
		return err
	}
	m.Generations[m.index(name)].Before, m.Live = m.Live, name
	return nil
}

// Previous is where a rollback would go: to the generation that the live one replaced or, if that is no longer kept,
// to the next older one. It is "" if there is none.
func (m *Manifest) Previous() string {
	switch live := m.index(m.Live); {
	case live >= 0 && m.index(m.Generations[live].Before) >= 0:
		return m.Generations[live].Before
	case live > 0:
		return m.Generations[live-1].Name
	default:
		return ""
	}
}

// Rollback makes Previous live. The generation that it leaves is kept until the next new one.
func (m *Manifest) Rollback() error {
	previous := m.Previous()
	if previous == "" {
		return fault.Conflict.Errorf("there is no earlier generation to roll back to")
	}
	m.Live = previous
	return nil
}

// Discard forgets the staged changes.
func (m *Manifest) Discard() error {
	if m.Staged.Name == "" {
		return fault.Conflict.Errorf("nothing is staged")
	}
	m.Staged = Staged{}
	return nil
}
