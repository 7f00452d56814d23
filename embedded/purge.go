package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
	"profiled/internal/parallel"
	"profiled/tagstore"
)

// purge rewrites every file with ordinals, without the users who are erased or whom nothing refers to.
type purge struct {
	*state
	draft  *abswitch.Draft
	erased *tagstore.Erased
	// place has each ordinal's new one. The order stays.
	place []uint32
	kept  *roaring.Bitmap

	mu      sync.Mutex
	renamed map[string]string
	rows    map[string]int
	// traces has the erased users' telling values, and true for those that someone else has too.
	traces map[string]bool
}

// Purge implements engine.Engine. Queries go on meanwhile, and writers wait.
func (e *Engine) Purge(ctx context.Context, scrub func([]string) error) (result engine.Purged, err error) {
	release, err := e.startLoading(ctx)
	if err != nil {
		return result, err
	}
	e.writing.Lock()
	p := &purge{state: e.next(), draft: e.store.Begin(), renamed: map[string]string{}, rows: map[string]int{}, traces: map[string]bool{}}
	err = parallel.Guard(func() error { return e.purge(ctx, p, scrub, &result) })
	e.writing.Unlock()
	p.draft.Abandon()
	release() // a load need not wait for a slow download of the old files
	if err != nil {
		return result, err
	}
	if err := e.store.AwaitRemovals(ctx); err != nil {
		return result, fmt.Errorf("the purge has taken effect, but old files remain; run it again: %w", err)
	}
	return result, nil
}

func (e *Engine) purge(ctx context.Context, p *purge, scrub func([]string) error, result *engine.Purged) (err error) {
	if p.erased, err = p.state.erased(); err != nil {
		return err
	}
	dictionary, err := p.dictionary()
	if err != nil {
		return err
	}
	sets, tags, err := p.survey(dictionary.Len())
	result.Users = int(p.erased.Ordinals.GetCardinality())
	if result.Reclaimed = dictionary.Len() - int(p.kept.GetCardinality()) - result.Users; err != nil || result.Users+result.Reclaimed == 0 {
		return err
	}
	workers := make([]loadWorker, parallel.Workers())
	err = parallel.Each(ctx, len(tags)+len(sets), func(worker, i int) error {
		if i < len(tags) {
			return p.rewriteTag(&workers[worker], tags[i])
		}
		return p.rewriteSet(sets[i-len(tags)])
	})
	if err != nil {
		return err
	}
	s, err := e.editing(p.state)
	if err == nil {
		err = p.rewriteEvents(ctx, s)
	}
	if err != nil {
		return err
	}
	p.rewritePatches()
	result.Traces = dictionary.IDs(p.erased.Ordinals)
	for text, shared := range p.traces {
		if !shared {
			result.Traces = append(result.Traces, text)
		}
	}
	if err := scrub(result.Traces); err != nil {
		return err
	}
	saved := map[*tagstore.Patch]string{}
	err = e.commitLocked(p.draft, p.state, func(m *abswitch.Manifest, next *state) error {
		m.EditTags(func(tag *abswitch.Tag) { tag.Rows = p.rows[tag.File] })
		m.RenameFiles(p.renamed)
		m.Purges++
		return errors.Join(ctx.Err(), s.saveLogs(m, p.draft), p.rewriteUsers(m, dictionary), e.saveJournaled(m, next, p.draft, saved))
	})
	if err == nil {
		e.emptied(saved)
	}
	return err
}

// survey chooses who stays, and lists the files of sets and of tags.
func (p *purge) survey(users int) (sets, tags []string, err error) {
	p.kept = roaring.New()
	setFiles, tagFiles := map[string]bool{}, map[string]bool{}
	for _, file := range p.pin.Sets {
		setFiles[file] = true
	}
	for tag := range p.pin.AllTags {
		setFiles[tag.Members], tagFiles[tag.File] = true, true
		for _, cut := range tag.Cuts {
			setFiles[cut.Members] = true
		}
	}
	for file := range setFiles {
		members, err := p.users(file)
		if err != nil {
			return nil, nil, err
		}
		p.kept.Or(members.Bitmap)
	}
	patches := map[string]*tagstore.Patch{}
	for name, patch := range p.patches {
		if patch, err = p.withoutSuperseded(patch); err != nil {
			return nil, nil, err
		} else if patch != nil {
			for op := range patch.All {
				p.kept.Add(op.Ordinal)
			}
			patches[name] = patch
		}
	}
	if err := p.surveyEvents(); err != nil {
		return nil, nil, err
	}
	p.kept.AndNot(p.erased.Ordinals)
	p.patches, p.place = patches, slices.Repeat([]uint32{column.Nowhere}, users)
	next := uint32(0)
	for ordinal := range roaring.Values(p.kept) {
		p.place[ordinal], next = next, next+1
	}
	return slices.Collect(maps.Keys(setFiles)), slices.Collect(maps.Keys(tagFiles)), nil
}

func (p *purge) replace(file string, fill func(io.Writer) error) error {
	_, kind, _ := strings.Cut(file, ".")
	name, err := p.draft.Write(kind, fill)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.renamed[file] = name
	return err
}

func (p *purge) rewriteSet(file string) error {
	old, err := p.users(file)
	if err != nil {
		return err
	}
	members := roaring.New()
	for ordinal := range roaring.Values(old.Bitmap) {
		if p.place[ordinal] != column.Nowhere {
			members.Add(p.place[ordinal])
		}
	}
	members.RunOptimize()
	return p.replace(file, func(out io.Writer) error { return tagstore.WriteMembers(out, members) })
}

func (p *purge) rewriteTag(w *loadWorker, file string) error {
	old, err := abswitch.Read(p.pin, file, column.Open)
	if err != nil {
		return err
	}
	cells := &w.cells
	old.ReadAll(cells, func(int) *bits.Block { return bits.Empty })
	p.trace(cells)
	cells.Move(p.place)
	return p.replace(file, func(out io.Writer) error {
		summary, err := w.writer.Write(out, cells)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rows[file] = summary.Rows
		return err
	})
}

func (p *purge) note(t column.Type, v column.Value, shared bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := t.Text(v, nil)
	p.traces[text] = p.traces[text] || shared
}

// trace notes the erased users' values in a tag.
func (p *purge) trace(cells *column.Cells) {
	theirs, filter := map[int64]int{}, new(bits.Block)
	for ordinal := range roaring.Values(p.erased.Ordinals) {
		for i := cells.Search(int(ordinal)); i < len(cells.Keys) && cells.Row(i) == ordinal; i++ {
			if cells.Type.Telling(cells.Value(i)) {
				theirs[cells.Keys[i]] = i
				filter.Add(uint16(cells.Keys[i]))
				p.note(cells.Type, cells.Value(i), false)
			}
		}
	}
	for i := 0; i < len(cells.Keys) && len(theirs) > 0; i++ {
		if key := cells.Keys[i]; filter.Has(uint16(key)) && p.place[cells.Row(i)] != column.Nowhere {
			if _, ok := theirs[key]; ok {
				p.note(cells.Type, cells.Value(i), true)
				delete(theirs, key)
			}
		}
	}
}

func (p *purge) rewritePatches() {
	for name, patch := range p.patches {
		kept := patch.Rewritten(func(op *tagstore.Op) bool {
			op.Ordinal = p.place[op.Ordinal]
			if t := patch.Types[op.Type]; op.HasValue() && t.Telling(op.Value) {
				p.note(t, op.Value, op.Ordinal != column.Nowhere)
			}
			return op.Ordinal != column.Nowhere
		})
		if p.patches[name] = kept; kept == nil {
			delete(p.patches, name)
		}
	}
}

// rewriteUsers writes the dictionary as one segment, and the erased list without ordinals.
func (p *purge) rewriteUsers(m *abswitch.Manifest, dictionary tagstore.Dictionary) (err error) {
	if m.Dictionary = nil; !p.kept.IsEmpty() {
		name, err := p.draft.Write("ids", func(out io.Writer) error { return dictionary.WriteOnly(out, p.kept) })
		if m.Dictionary = []string{name}; err != nil {
			return err
		}
	}
	if p.state.kept, p.tail = len(m.Dictionary), nil; m.Erased != "" {
		m.Erased, err = p.draft.Write("erased", p.erased.With(nil, true, roaring.New()).Write)
	}
	return err
}
