package tagstore

import (
	"io"
	"strings"
	"unsafe"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// storedOp is an op without its label.
type storedOp struct {
	Time, Key int64
	User      uint32
	Kind      engine.OpKind
	_         byte
	Type      uint16
}

// storedOps are in pieces of 65,536 from First on. Labels has a text for each, if any has one.
type storedOps struct {
	First  int                `json:"first"`
	Count  int                `json:"count"`
	Labels column.StoredTexts `json:"labels"`
}

func writeOps(w *pieces.Writer, n int, labelled bool, op func(i int) Op) storedOps {
	stored := storedOps{First: w.Len(), Count: n}
	for from := 0; from < n; from += bits.BlockRows {
		page := make([]storedOp, min(n-from, bits.BlockRows))
		for i := range page {
			o := op(from + i)
			page[i] = storedOp{Time: o.Time, Key: o.Value.Key, User: o.Ordinal, Kind: o.Kind, Type: o.Type}
		}
		w.Add(bits.Bytes(page))
	}
	if labelled {
		stored.Labels = column.WriteTexts(w, n, func(i int) string { return op(i).Value.Label })
	}
	return stored
}

// read copies the ops out of their file.
func (s *storedOps) read(file *pieces.File) []Op {
	if s.Labels.Bind(file); s.Count < 0 || s.Count > file.Size()/int(unsafe.Sizeof(storedOp{})) {
		file.Fail("it cannot have %d updates", s.Count)
	}
	ops := make([]Op, s.Count)
	for i := range ops {
		o := bits.Cast[storedOp](file.Piece(s.First + i/bits.BlockRows))[i%bits.BlockRows]
		if ops[i] = (Op{o.Time, column.Value{Key: o.Key}, o.User, o.Kind, o.Type}); s.Labels.Count > 0 {
			ops[i].Value.Label = strings.Clone(s.Labels.At(i))
		}
	}
	return ops
}

type patchHeader struct {
	Name  string        `json:"name"`
	Types []column.Type `json:"types"`
	Uses  []Use         `json:"uses"`
	Ops   storedOps     `json:"ops"`
}

// Write writes a patch file.
func (p *Patch) Write(out io.Writer) error {
	w, ops, labelled := pieces.NewWriter(out), mergeAll(p.Runs).Ops, false
	for _, t := range p.Types {
		labelled = labelled || t.Labelled()
	}
	return w.Finish(patchHeader{p.Name, p.Types, p.Uses, writeOps(w, len(ops), labelled, func(i int) Op { return ops[i] })})
}

// OpenPatch reads a patch file into memory of its own.
func OpenPatch(path string, data []byte) (*Patch, error) {
	var head patchHeader
	file, err := pieces.Open(path, data, &head)
	if err != nil {
		return nil, err
	}
	return &Patch{head.Name, head.Types, head.Uses, []*Run{{Ops: head.Ops.read(file)}}}, nil
}

// updatesHeader describes a request of updates as the write-ahead log has it: by ID, since new users' ordinals are
// not on disk yet.
type updatesHeader struct {
	Receipt *Receipt           `json:"receipt,omitempty"`
	IDs     column.StoredTexts `json:"ids"`
	Fields  []column.Field     `json:"fields"`
	Ops     []storedOps        `json:"ops"`
}

// WriteUpdates writes a record of the write-ahead log.
func WriteUpdates(out io.Writer, u *engine.Updates, receipt *Receipt) error {
	w := pieces.NewWriter(out)
	head := updatesHeader{Receipt: receipt, IDs: column.WriteTexts(w, len(u.IDs), func(i int) string { return u.IDs[i] })}
	for _, tag := range u.Tags {
		head.Fields = append(head.Fields, tag.Field)
		head.Ops = append(head.Ops, writeOps(w, len(tag.Ops), tag.Type.Labelled(), func(i int) Op {
			return Op{Time: tag.Ops[i].Time, Value: tag.Ops[i].Value, Ordinal: tag.Ops[i].User, Kind: tag.Ops[i].Kind}
		}))
	}
	return w.Finish(head)
}

// ReadUpdates undoes WriteUpdates.
func ReadUpdates(path string, data []byte) (*engine.Updates, *Receipt, error) {
	var head updatesHeader
	file, err := pieces.Open(path, data, &head)
	if err != nil {
		return nil, nil, err
	}
	head.IDs.Bind(file)
	u := &engine.Updates{IDs: make([]string, head.IDs.Count)}
	for i := range u.IDs {
		u.IDs[i] = head.IDs.At(i)
	}
	for i, field := range head.Fields {
		tag := engine.TagOps{Field: field}
		for _, op := range head.Ops[i].read(file) {
			tag.Ops = append(tag.Ops, engine.Op{Time: op.Time, Value: op.Value, User: op.Ordinal, Kind: op.Kind})
		}
		u.Tags = append(u.Tags, tag)
	}
	return u, head.Receipt, nil
}
