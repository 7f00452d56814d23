package loader

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"profiled/column"
	"profiled/internal/bits"
)

// parquetPart is one column of one row group.
type parquetPart struct {
	*leaf
	reader              *file.Reader
	data                io.ReaderAt
	group, rows, levels int
	// compressed is its size in the file.
	compressed int64
}

func (p *parquetPart) form() form  { return p.leaf.form }
func (p *parquetPart) values() int { return p.levels }

// batchLevels is how many levels are decoded at a time, so that they stay in the cache.
const batchLevels = 4096

type parquetScratch struct {
	definitions, repetitions [batchLevels]int16
	rows                     [batchLevels + 1]uint32
	keys                     [batchLevels]int64
	// fixed is for values without pointers, of up to 12 bytes.
	fixed  [batchLevels * 12 / 8]int64
	arrays [batchLevels]parquet.ByteArray
	sized  [batchLevels]parquet.FixedLenByteArray
}

func (p *parquetPart) read(r *Reader, dst *column.Cells, first int) error {
	definition, repetition, row := p.descriptor.MaxDefinitionLevel(), p.descriptor.MaxRepetitionLevel(), first
	err := p.decode(r, dst, func(levels int, keys []int64) { row = r.parquet.place(dst, row, levels, keys, definition, repetition) })
	if err == nil && (row != first+p.rows || len(dst.Rows) > 0 && dst.Rows[len(dst.Rows)-1] >= uint32(row)) {
		return fmt.Errorf("the file is damaged: a row group has %d of its %d rows", row-first, p.rows)
	}
	return err
}

// readEntries reads a map's values with each entry as a row. An entry is a level that is defined as far as its key.
func (p *parquetPart) readEntries(r *Reader, dst *column.Cells, keyLevel int16, entries int) error {
	if p.inMap.Field(0).RepetitionType() == parquet.Repetitions.Optional {
		keyLevel--
	}
	entry := 0
	err := p.decode(r, dst, func(levels int, keys []int64) {
		for _, level := range r.parquet.definitions[:levels] {
			if level == p.descriptor.MaxDefinitionLevel() {
				dst.Extend(entry, 1)[0], keys = keys[0], keys[1:]
			}
			entry += int(bits.Bit(level >= keyLevel))
		}
	})
	if err == nil && entry != entries {
		return errors.New("the map does not have a key for each value")
	}
	return err
}

// decode goes page by page, with two of arrow-go's readers. One takes the pages that hold values. The other takes
// those that hold dictionary indices: it is given a dictionary of finished keys, so that text is looked up, and
// anything converted, once for each entry and not for each row.
func (p *parquetPart) decode(r *Reader, dst *column.Cells, take func(levels int, keys []int64)) error {
	if p.rows == 0 {
		return nil
	}
	group := p.reader.RowGroup(p.group)
	if err := p.verifyChecksums(group); err != nil {
		return err
	}
	pages, err := group.GetColumnPageReader(p.index)
	if err != nil {
		return err
	}
	defer pages.Close()
	definition, repetition := p.descriptor.MaxDefinitionLevel(), p.descriptor.MaxRepetitionLevel()
	plain := newPageDecoder(p.descriptor, p.decoding)
	indexed := newPageDecoder(schema.NewColumn(schema.NewInt64Node("key", parquet.Repetitions.Required, -1), definition, repetition), decoding{})
	for pages.Next() {
		page, decoder := pages.Page(), plain
		if page.Type() == file.PageTypeDictionaryPage {
			if indexed.page, err = p.dictionaryOfKeys(r, dst, page); err != nil {
				return err
			}
			indexed.reader.HasNext() // takes the dictionary
			continue
		}
		if encoding := parquet.Encoding(page.Encoding()); encoding == parquet.Encodings.RLEDict || encoding == parquet.Encodings.PlainDict {
			decoder = indexed
		}
		if err := decoder.decode(r, dst, page, take); err != nil {
			return err
		}
	}
	return pages.Err()
}

func (p *parquetPart) dictionaryOfKeys(r *Reader, dst *column.Cells, page file.Page) (file.Page, error) {
	required := schema.NewColumn(p.descriptor.SchemaNode().(*schema.PrimitiveNode), 0, 0)
	entries := file.NewDataPageV1(memory.NewBufferBytes(page.Data()), page.NumValues(),
		parquet.Encodings.Plain, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(page.Data())))
	var all []int64
	err := newPageDecoder(required, p.decoding).decode(r, dst, entries, func(_ int, keys []int64) { all = append(all, keys...) })
	return file.NewDictionaryPage(memory.NewBufferBytes(bits.Bytes(all)), int32(len(all)), parquet.Encodings.Plain), err
}

// place adds keys to their rows, which the levels tell, and returns the next row.
func (s *parquetScratch) place(dst *column.Cells, row, levels int, keys []int64, definition, repetition int16) int {
	if len(keys) == levels && repetition == 0 {
		copy(dst.Extend(row, levels), keys)
		return row + levels
	}
	n := 0
	if repetition == 0 {
		for i, level := range s.definitions[:levels] {
			s.rows[n] = uint32(row + i)
			n += int(bits.Bit(level == definition))
		}
		row += levels
	} else {
		for i, level := range s.definitions[:levels] {
			row += int(bits.Bit(s.repetitions[i] == 0))
			s.rows[n] = uint32(row - 1)
			n += int(bits.Bit(level == definition))
		}
	}
	copy(dst.ExtendRows(s.rows[:n]), keys)
	return row
}

// pageDecoder is a column reader that is handed one page at a time: it is that reader's file.PageReader too.
type pageDecoder struct {
	file.PageReader
	decoding
	reader        file.ColumnChunkReader
	page, current file.Page
}

var decoderBuffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

func newPageDecoder(c *schema.Column, how decoding) *pageDecoder {
	d := &pageDecoder{decoding: how}
	d.reader = file.NewColumnReader(c, d, memory.DefaultAllocator, &decoderBuffers) //nolint:staticcheck // no other reader can be handed its pages
	return d
}

func (d *pageDecoder) Next() bool {
	d.current, d.page = d.page, nil
	return d.current != nil
}

func (d *pageDecoder) Page() file.Page { return d.current }
func (d *pageDecoder) Err() error      { return nil }

func (d *pageDecoder) GetDictionaryPage() (*file.DictionaryPage, error) {
	return nil, errors.New("the file is damaged: a dictionary is missing")
}

// decode passes on the page's keys in batches. Their levels are in r's scratch space.
func (d *pageDecoder) decode(r *Reader, dst *column.Cells, page file.Page, take func(levels int, keys []int64)) error {
	d.page = page
	for left := int(page.NumValues()); left > 0; {
		levels, keys, err := d.batch(r, dst)
		if err != nil {
			return err
		}
		present := levels
		if most := d.reader.Descriptor().MaxDefinitionLevel(); most > 0 && len(keys) < levels {
			present = 0
			for _, level := range r.parquet.definitions[:levels] {
				present += int(bits.Bit(level == most))
			}
		}
		if levels == 0 || len(keys) != present {
			return errors.New("the file is damaged: a page has too few values")
		}
		take(levels, keys)
		left -= levels
	}
	return nil
}

type batchReader[T any] interface {
	ReadBatchInPage(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
}

func readBatch[T any](s *parquetScratch, reader batchReader[T], values []T) (levels int, _ []T, err error) {
	total, n, err := reader.ReadBatchInPage(batchLevels, values[:batchLevels], s.definitions[:], s.repetitions[:])
	return int(total), values[:n], err
}

func (d *pageDecoder) batch(r *Reader, dst *column.Cells) (levels int, keys []int64, err error) {
	s := &r.parquet
	var arrays []parquet.ByteArray
	switch reader := d.reader.(type) {
	case *file.Int64ColumnChunkReader:
		levels, keys, err = readBatch(s, reader, s.keys[:])
	case *file.Int32ColumnChunkReader:
		var values []int32
		levels, values, err = readBatch(s, reader, bits.Cast[int32](s.fixed[:]))
		keys = widen(s.keys[:], values)
	case *file.BooleanColumnChunkReader:
		var values []bool
		levels, values, err = readBatch(s, reader, bits.Cast[bool](s.fixed[:]))
		keys = widen(s.keys[:], bits.Bytes(values))
	case *file.Float32ColumnChunkReader:
		var values []float32
		levels, values, err = readBatch(s, reader, bits.Cast[float32](s.fixed[:]))
		keys = floatKeys(s.keys[:], values)
	case *file.Float64ColumnChunkReader:
		var values []float64
		levels, values, err = readBatch(s, reader, bits.Cast[float64](s.fixed[:]))
		keys = floatKeys(s.keys[:], values)
	case *file.Int96ColumnChunkReader:
		var values []parquet.Int96
		levels, values, err = readBatch(s, reader, bits.Cast[parquet.Int96](s.fixed[:]))
		for i := range values {
			arrays = append(s.arrays[:i], values[i][:])
		}
	case *file.FixedLenByteArrayColumnChunkReader:
		var values []parquet.FixedLenByteArray
		levels, values, err = readBatch(s, reader, s.sized[:])
		for i := range values {
			arrays = append(s.arrays[:i], parquet.ByteArray(values[i]))
		}
	case *file.ByteArrayColumnChunkReader:
		levels, arrays, err = readBatch(s, reader, s.arrays[:])
	}
	if err == nil && d.ints != nil {
		err = d.ints(r, dst, keys)
	}
	for i := 0; i < len(arrays) && err == nil; i++ {
		keys = s.keys[:i+1]
		keys[i], err = d.bytes(r, dst, arrays[i])
	}
	return levels, keys, err
}

func widen[T int32 | byte](keys []int64, values []T) []int64 {
	keys = keys[:len(values)]
	for i, v := range values {
		keys[i] = int64(v)
	}
	return keys
}

func floatKeys[T float32 | float64](keys []int64, values []T) []int64 {
	keys = keys[:len(values)]
	for i, v := range values {
		keys[i] = column.FloatKey(float64(v))
	}
	return keys
}
