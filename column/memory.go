package column

import (
	"bytes"
	"sync"
)

var writers = sync.Pool{New: func() any { return new(Writer) }}

// Encode appends cells to a buffer as a column file. It uses up their keys.
func Encode(buffer *bytes.Buffer, cells *Cells, plain bool) error {
	writer := writers.Get().(*Writer)
	defer writers.Put(writer)
	writer.Plain = plain
	_, err := writer.Write(buffer, cells)
	return err
}

// InMemory makes a column of cells without a file. It uses up their keys.
func InMemory(cells *Cells) (*Column, error) {
	var data bytes.Buffer
	if err := Encode(&data, cells, false); err != nil {
		return nil, err
	}
	return Open("memory", data.Bytes())
}
