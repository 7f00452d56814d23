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
	// Cleared has, by folded name, the Since of each tag that is gone: when it was dropped, or its own if a load left it out.
	Cleared map[string]time.Time `json:"cleared,omitempty"`
}

// Tag finds a tag. If there is none, the result has only its Since.
func (g *Generation) Tag(name string) (Tag, bool) {
	for _, tag := range g.Tags {
		if strings.EqualFold(tag.Name, name) {
			return tag, true
		}
	}
	return Tag{Since: g.Cleared[column.Fold(name)]}, false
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
	// Dated says that the load was told the time of its data.
	Dated bool      `json:"dated,omitempty"`
	Time  time.Time `json:"time"`
}

// apply returns the generation after the change, and the tags whose newer data it would undo.
func (c *Change) apply(g Generation) (_ Generation, undone []string) {
	put, cleared := map[string]Tag{}, map[string]time.Time{}
	maps.Copy(cleared, g.Cleared)
	for _, tag := range c.Put {
		if old, _ := g.Tag(tag.Name); !c.Dated || c.Bases != nil {
			tag.Since, tag.Cuts = old.Since, slices.Concat(old.Cuts[max(len(old.Cuts)-KeptCuts, 0):], tag.Cuts)
		} else {
			tag.Since = tag.AsOf
		}
		put[column.Fold(tag.Name)] = tag
		delete(cleared, column.Fold(tag.Name))
	}
	for _, name := range c.Drop {
		cleared[column.Fold(name)] = c.Time
	}
	var next []Tag
	for _, tag := range g.Tags {
		name := column.Fold(tag.Name)
		newer, replaced := put[name]
		if !replaced && !slices.Contains(c.Drop, tag.Name) {
			if !c.Replace {
				next = append(next, tag)
				continue
			} else if !tag.Since.IsZero() {
				cleared[name] = tag.Since
			}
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
		if tag, added := put[column.Fold(tag.Name)]; added {
			if next = append(next, tag); c.Bases[tag.Name] != "" {
				undone = append(undone, tag.Name)
			}
		}
	}
	g.Tags, g.Cleared = next, cleared
	return g, undone
}

// KeptCuts is how many of a tag's cuts pass to its next version. A load names again any older one that it needs.
const KeptCuts = 32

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

// Reachable returns the generations that are or could become live.
func (m *Manifest) Reachable() []Generation {
	staged, _ := m.staged()
	if m.Live == "" {
		return []Generation{{}, staged}
	}
	return append(slices.Clip(m.Generations), staged)
}

// staged is what a switch to the staged generation would give now.
func (m *Manifest) staged() (g Generation, undone []string) {
	g, _ = m.Find("")
	g.Name, g.Created = m.Staged.Name, m.Staged.Created
	for _, change := range m.Staged.Changes {
		var names []string
		g, names = change.apply(g)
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
	g, undone := change.apply(live)
	if len(undone) > 0 && change.Bases != nil {
		return "", fault.Conflict.Errorf("%s changed while the merge ran; run it again", strings.Join(undone, ", "))
	}
	g.Name, g.Created = m.newName(now), now
	m.add(g)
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
