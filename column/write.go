package column

import (
	"io"
	"slices"

	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// Below denseRows, a block's work follows its values: it gets no cumulative bitmaps and no pass over all its rows.
// Up to fewBins, one vector comparison for each bin is faster than a counting sort.
const (
	denseRows = 2 * MaxArray
	fewBins   = 24
)

// Writer writes column files. It keeps its scratch space from one to the next.
type Writer struct {
	// Plain leaves out the bitmaps, for a column that is only read and never tested.
	Plain bool

	out    *pieces.Writer
	head   header
	bins   []Bin
	binner *Binner

	rows, codes, sorted []uint16
	ends                []int64
	cursors             [][2]uint32
	buffer              []byte
	codeOfRow           bits.Codes
	words               bits.Block
	list                bits.RowList
	below               [maxCuts]bits.Block
	bitmaps             bitmapsBuilder
}

// Write writes cells, whose rows are in order, as a column file. It uses up their keys.
func (w *Writer) Write(out io.Writer, cells *Cells) (Summary, error) {
	w.out, w.head, w.bins = pieces.NewWriter(out), header{Summary: Summary{Type: cells.Type}}, nil
	var labels, rank []uint32
	if cells.Type.Labelled() {
		labels, rank = cells.rankLabels()
	}
	var blocks []blockInfo
	if n := len(cells.Keys); n > 0 {
		if !w.Plain {
			w.chooseIndex(cells.Keys, rank, len(labels))
		}
		blocks = make([]blockInfo, cells.Row(n-1)/bits.BlockRows+1)
	}
	for block, from := 0, 0; block < len(blocks); block++ {
		to := cells.Search((block + 1) * bits.BlockRows)
		rows := allRows[:min(to-from, bits.BlockRows)]
		if len(cells.Rows) > 0 {
			w.rows = bits.Resize(w.rows, to-from)
			rows = w.rows
			for i, row := range cells.Rows[from:to] {
				rows[i] = uint16(row)
			}
		}
		blocks[block] = w.writeBlock(rows, ranked(cells.Keys[from:to], rank))
		w.head.Rows += int(blocks[block].Rows)
		from = to
	}
	for i := 1; i < len(w.bins); i++ {
		w.bins[i].Upto += w.bins[i-1].Upto
	}
	w.head.Blocks, w.head.Bins = w.out.Add(bits.Bytes(blocks)), w.out.Add(bits.Bytes(w.bins))
	w.head.Labels = WriteTexts(w.out, len(labels), func(i int) string { return cells.Labels.At(int(labels[i])) })
	return w.head.Summary, w.out.Finish(&w.head)
}

var allRows = bits.Full.Rows(new(bits.RowList))

// ranked turns the numbers of labels into their ranks, in place. Without ranks it leaves the keys as they are.
func ranked(keys []int64, rank []uint32) []int64 {
	if rank != nil {
		for i, key := range keys {
			keys[i] = int64(rank[key])
		}
	}
	return keys
}

func (w *Writer) chooseIndex(keys []int64, rank []uint32, labels int) {
	sample := ranked(sampleOf(keys), rank)
	if rank != nil {
		w.bins = labelBins(labels, sample)
	} else {
		w.bins = valueBins(keys, sample)
	}
	w.binner = binnerOf(w.bins, len(keys))
	if t := w.head.Type; !t.List && t.Kind != String && len(keys) >= denseRows {
		w.codes = bits.Resize(w.codes, len(sample))
		w.binner.Codes(w.codes, sample)
		w.head.Cuts = chooseCuts(len(w.bins), w.codes)
	}
}

// writeBlock writes a block's pieces in the order of their constants.
func (w *Writer) writeBlock(rows []uint16, keys []int64) blockInfo {
	if len(keys) == 0 {
		for range piecesPerBlock {
			w.out.Add(nil)
		}
		return blockInfo{}
	}
	present := rows
	if w.head.Type.List {
		present = w.groupLists(rows)
	}
	info := blockInfo{Keys: bits.FrameOf(keys), Rows: uint64(len(present))}

	if w.buffer = w.buffer[:0]; len(present) < bits.BlockRows {
		w.buffer = appendContainer(w.buffer, present)
	}
	w.out.Add(w.buffer)

	w.buffer = info.Keys.Pack(w.buffer[:0], keys)
	w.out.Add(w.buffer)

	if w.buffer = w.buffer[:0]; w.head.Type.List {
		info.Ends = bits.FrameOf(w.ends)
		w.buffer = info.Ends.Pack(w.buffer, w.ends)
	}
	w.out.Add(w.buffer)

	if w.Plain {
		w.out.Add(nil)
		w.out.Add(nil)
	} else {
		w.writeIndex(rows, keys)
	}
	return info
}

// groupLists returns the distinct rows, and leaves in w.ends a zero and then where each row's values end.
func (w *Writer) groupLists(rows []uint16) []uint16 {
	w.ends = bits.Resize(w.ends, bits.BlockRows+1)
	ends, present, n, last := w.ends, &w.list, 0, -1
	ends[0] = 0
	for i, row := range rows {
		n += int(bits.Bit(int(row) != last))
		present[n-1], ends[n], last = row, int64(i+1), int(row)
	}
	w.ends = ends[:n+1]
	return present[:n]
}

func (w *Writer) writeIndex(rows []uint16, keys []int64) {
	dense := !w.head.Type.List && len(rows) >= denseRows
	codes := w.codeOfRow[:]
	if !dense || len(rows) < bits.BlockRows {
		w.codes = bits.Resize(w.codes, len(keys))
		codes = w.codes
	}
	w.binner.Codes(codes, keys)
	if dense && len(rows) < bits.BlockRows && (len(w.bins) <= fewBins || len(w.head.Cuts) > 0) {
		w.codeOfRow = noCodes
		for i, row := range rows {
			w.codeOfRow[row] = codes[i]
		}
	}

	w.bitmaps.reset(len(w.bins))
	if dense && len(w.bins) <= fewBins {
		w.compareEachBin()
	} else {
		w.sortByBin(rows, codes)
	}
	for _, h := range w.bitmaps.headers {
		w.bins[h.bin].Upto += int64(h.lastIndex) + 1
	}
	w.out.Add(w.bitmaps.finish())

	below := w.below[:0]
	if dense {
		below = w.below[:len(w.head.Cuts)]
	}
	for i := range below {
		w.codeOfRow.Between(&below[i], 0, uint16(w.head.Cuts[i]-1))
	}
	w.out.Add(bits.Bytes(below))
}

var noCodes = func() (codes bits.Codes) {
	for i := range codes {
		codes[i] = 1<<16 - 1
	}
	return codes
}()

func (w *Writer) compareEachBin() {
	b := &w.bitmaps
	for bin := range w.bins {
		w.codeOfRow.Between(&w.words, uint16(bin), uint16(bin))
		if n := w.words.Count(); n > MaxArray {
			b.start(bin, n)
			b.data = append(b.data, bits.Bytes(w.words[:])...)
		} else if n > 0 {
			b.start(bin, n)
			b.data = appendContainer(b.data, w.words.Rows(&w.list))
		}
	}
}

// sortByBin is a counting sort. It goes through both halves of the rows at once, each with its own cursors, because
// on a common label every step of one half waits for the last.
func (w *Writer) sortByBin(rows, codes []uint16) {
	w.cursors, w.sorted = bits.Resize(w.cursors, len(w.bins)), bits.Resize(w.sorted, len(rows))
	cursors, sorted, half := w.cursors, w.sorted, len(rows)/2
	early, late, odd := codes[:half], codes[half:][:half], codes[2*half:len(rows)]
	clear(cursors)
	for i, code := range early {
		cursors[code][0]++
		cursors[late[i]][1]++
	}
	for _, code := range odd {
		cursors[code][1]++
	}
	var start uint32
	for bin, n := range cursors {
		cursors[bin], start = [2]uint32{start, start + n[0]}, start+n[0]+n[1]
	}
	earlyRows, lateRows := rows[:half], rows[half:][:half]
	for i, code := range early {
		first, second := &cursors[code][0], &cursors[late[i]][1]
		a, b := *first, *second
		*first, *second = a+1, b+1
		sorted[a], sorted[b] = earlyRows[i], lateRows[i]
	}
	for _, code := range odd {
		sorted[cursors[code][1]] = rows[2*half]
		cursors[code][1]++
	}
	start = 0
	for bin := range cursors {
		end := cursors[bin][1]
		inBin := sorted[start:end]
		if w.head.Type.List {
			inBin = slices.Compact(inBin)
		}
		if start = end; len(inBin) > 0 {
			w.bitmaps.start(bin, len(inBin))
			w.bitmaps.data = appendContainer(w.bitmaps.data, inBin)
		}
	}
}
