package tagstore

import (
	"io"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// A request's idempotency key is remembered for ReceiptLife, unless mostReceipts newer ones have come.
const (
	ReceiptLife  = 24 * time.Hour
	mostReceipts = 1_000_000
)

// Receipt says that a request with a key has been applied. It is stored as it is.
type Receipt struct {
	Key    [2]uint64 `json:"key"`
	Digest uint64    `json:"digest"`
	Time   int64     `json:"time"`
}

// NewReceipt keeps only a hash of the key, which may have a user's ID in it.
func NewReceipt(key string, digest uint64, now time.Time) *Receipt {
	hash := xxh3.HashString128(key)
	return &Receipt{[2]uint64{hash.Hi, hash.Lo}, digest, now.UnixMicro()}
}

// Receipts are the remembered ones.
type Receipts struct {
	list  []Receipt
	byKey map[[2]uint64]Receipt
}

// Find returns the earlier receipt with the same key.
func (r *Receipts) Find(receipt *Receipt) (Receipt, bool) {
	earlier, ok := r.byKey[receipt.Key]
	return earlier, ok && receipt.Time-earlier.Time < ReceiptLife.Microseconds()
}

// Add remembers a receipt, and forgets those that are too old.
func (r *Receipts) Add(receipt Receipt) {
	if r.byKey == nil {
		r.byKey = map[[2]uint64]Receipt{}
	}
	r.list, r.byKey[receipt.Key] = append(r.list, receipt), receipt
	for ; len(r.list) > mostReceipts || receipt.Time-r.list[0].Time >= ReceiptLife.Microseconds(); r.list = r.list[1:] {
		if r.byKey[r.list[0].Key] == r.list[0] {
			delete(r.byKey, r.list[0].Key)
		}
	}
}

// AddAll remembers other receipts.
func (r *Receipts) AddAll(others *Receipts) {
	for _, receipt := range others.list {
		r.Add(receipt)
	}
}

// Len is how many there are.
func (r *Receipts) Len() int { return len(r.list) }

// Write writes a file of receipts: one piece.
func (r *Receipts) Write(out io.Writer) error {
	w := pieces.NewWriter(out)
	w.Add(bits.Bytes(r.list))
	return w.Finish(struct{}{})
}

// OpenReceipts reads a file of receipts into memory of its own.
func OpenReceipts(path string, data []byte) ([]Receipt, error) {
	file, err := pieces.Open(path, data, &struct{}{})
	if err != nil {
		return nil, err
	}
	return slices.Clone(bits.Cast[Receipt](file.Piece(0))), nil
}
