package events

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"profiled/internal/pieces"
)

// The keys of live batches are remembered for this long, and up to this many for each log. Others stay for ever.
const (
	LiveKeysFor  = 7 * 24 * time.Hour
	MostLiveKeys = 100_000
)

// Receipt is what a log remembers of a batch.
type Receipt struct {
	Key int64 `json:"k"`
	// Digest is 0 once some of its events have been deleted.
	Digest uint64 `json:"d"`
	// Location is that of its file, if that is its key.
	Location string `json:"l,omitempty"`
	// Live is when a live batch came, in seconds since 1970.
	Live int64 `json:"t,omitempty"`
	// Its events are from FirstDay to LastDay, if it has any.
	FirstDay int64 `json:"f"`
	LastDay  int64 `json:"e"`
}

// KeyOf is a batch key as receipts and the Batch column have it.
func KeyOf(key string) int64 { return int64(xxh3.HashString(key) >> 2) }

// Receipts are a log's, by key.
type Receipts map[int64]Receipt

// Write writes those that are not too old.
func (r Receipts) Write(out io.Writer, now time.Time) error {
	all := slices.SortedFunc(maps.Values(r), func(a, b Receipt) int { return cmp.Compare(b.Live, a.Live) })
	seen, oldest := 0, now.Add(-LiveKeysFor).Unix()
	return pieces.NewWriter(out).Finish(slices.DeleteFunc(all, func(receipt Receipt) bool {
		seen++
		return receipt.Live != 0 && (receipt.Live < oldest || seen > MostLiveKeys)
	}))
}

// OpenReceipts undoes Write.
func OpenReceipts(path string, data []byte) (Receipts, error) {
	var all []Receipt
	_, err := pieces.Open(path, data, &all)
	r := make(Receipts, len(all))
	for _, receipt := range all {
		r[receipt.Key] = receipt
	}
	return r, err
}
