package tagstore

import (
	"io"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/internal/pieces"
)

// WriteMembers writes a set of ordinals: one piece, a portable roaring bitmap.
func WriteMembers(out io.Writer, members *roaring.Bitmap) error {
	data, err := members.ToBytes()
	if err != nil {
		return err
	}
	w := pieces.NewWriter(out)
	w.Add(data)
	return w.Finish(struct{}{})
}

// OpenMembers reads a set of ordinals into memory of its own. Callers share it, and must not change it.
func OpenMembers(path string, data []byte) (*roaring.Bitmap, error) {
	file, err := pieces.Open(path, data, &struct{}{})
	if err != nil {
		return nil, err
	}
	members := roaring.New()
	return members, members.UnmarshalBinary(file.Piece(0))
}
