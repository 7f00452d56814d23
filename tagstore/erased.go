package tagstore

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"io"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/internal/bits"
	"profiled/internal/pieces"
)

// Erased is who must stay out of the store. It is immutable.
type Erased struct {
	// Ordinals are those of the erased users whom no purge has removed yet.
	Ordinals *roaring.Bitmap
	// hashes keep the IDs out without holding them. They are keyed, so that two stores' lists cannot be matched.
	key    [16]byte
	hashes map[idHash]bool
}

type idHash [16]byte

// NoneErased returns an empty list, with a key of its own.
func NoneErased() *Erased {
	e := &Erased{Ordinals: roaring.New()}
	_, _ = rand.Read(e.key[:]) // it never fails
	return e
}

func (e *Erased) hash(id string) idHash {
	var space [96]byte
	sum := sha256.Sum256(append(append(space[:0], e.key[:]...), id...))
	return idHash(sum[:16])
}

// Bars reports whether an ID has been erased.
func (e *Erased) Bars(id string) bool { return e.Len() > 0 && e.hashes[e.hash(id)] }

// Len counts the erased IDs.
func (e *Erased) Len() int { return len(e.hashes) }

// With returns the list with IDs barred or not, and other ordinals.
func (e *Erased) With(ids []string, barred bool, ordinals *roaring.Bitmap) *Erased {
	next := &Erased{ordinals, e.key, map[idHash]bool{}}
	maps.Copy(next.hashes, e.hashes)
	for _, id := range ids {
		if next.hashes[e.hash(id)] = true; !barred {
			delete(next.hashes, e.hash(id))
		}
	}
	return next
}

// Write writes three pieces: the ordinals, the key, and the hashes in order.
func (e *Erased) Write(out io.Writer) error {
	ordinals, err := e.Ordinals.ToBytes()
	if err != nil {
		return err
	}
	w := pieces.NewWriter(out)
	w.Add(ordinals)
	w.Add(e.key[:])
	w.Add(bits.Bytes(slices.SortedFunc(maps.Keys(e.hashes), func(a, b idHash) int { return bytes.Compare(a[:], b[:]) })))
	return w.Finish(struct{}{})
}

// OpenErased reads the list into memory of its own.
func OpenErased(path string, data []byte) (*Erased, error) {
	file, err := pieces.Open(path, data, &struct{}{})
	if err != nil {
		return nil, err
	}
	e := &Erased{roaring.New(), [16]byte(file.Piece(1)), map[idHash]bool{}}
	for _, hash := range bits.Cast[idHash](file.Piece(2)) {
		e.hashes[hash] = true
	}
	return e, e.Ordinals.UnmarshalBinary(file.Piece(0))
}
