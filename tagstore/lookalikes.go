package tagstore

import (
	"context"
	"strings"
	"sync"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// Lookalikes are new IDs that differ from known ones only by leading zeros or case, which mostly means that a
// spreadsheet or a change of type has been at them.
type Lookalikes struct {
	// Count is among the first LookalikeSample new IDs.
	Count      int
	New, Known string
}

// LookalikeSample is how many new IDs are compared.
const LookalikeSample = 1 << 16

// FoldID gives lookalikes the same text.
func FoldID(id string) string { return strings.ToLower(strings.TrimLeft(id, "0")) }

// Lookalikes compares the new IDs with those of the users that known reports.
func (a *Assignment) Lookalikes(ctx context.Context, known func(ordinal uint32) bool) (found Lookalikes, err error) {
	t, d := a.added, a.dictionary
	if len(d) == 0 || t.count == 0 || d.Integers() && t.ids.Type.Kind == column.Int {
		return found, nil
	}
	added, filter := map[string]string{}, new(bits.Block)
	for i := range min(t.count, LookalikeSample) {
		id := t.ids.Type.Text(t.ids.Value(t.row(i)), nil)
		added[FoldID(id)] = id
		filter.Add(uint16(textKey(FoldID(id)).hash()))
	}
	var mu sync.Mutex
	matched := map[string]bool{}
	err = parallel.Each(ctx, bits.Blocks(d.Len()), func(_, block int) error {
		var ids column.Vector
		digits, rows := make([]byte, 0, 32), bits.FirstRows(min(d.Len()-block*bits.BlockRows, bits.BlockRows)).Rows(new(bits.RowList))
		new(IDReader).Fill(&ids, d, block, rows)
		for i := range rows {
			id := bits.Text(ids.Type.AppendText(digits, ids.Value(i), nil))
			if folded := FoldID(id); filter.Has(uint16(textKey(folded).hash())) && added[folded] != "" && known(uint32(block*bits.BlockRows+i)) {
				mu.Lock()
				if matched[added[folded]] = true; found.New == "" || added[folded] < found.New {
					found.New, found.Known = added[folded], strings.Clone(id)
				}
				mu.Unlock()
			}
		}
		return nil
	})
	found.Count = len(matched)
	return found, err
}
