package loader

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"
)

// Fields of a PageHeader, as parquet.thrift numbers them.
const (
	compressedSizeField = 3
	checksumField       = 4
)

// verifyChecksums checks the pages of a column that has checksums, as Spark's do. arrow-go does not, and a changed
// byte often still decodes.
func (p *parquetPart) verifyChecksums(group *file.RowGroupReader) error {
	meta, err := group.MetaData().ColumnChunk(p.index)
	if err != nil {
		return err
	}
	start := meta.DataPageOffset()
	if offset := meta.DictionaryPageOffset(); meta.HasDictionaryPage() && offset > 0 {
		start = min(start, offset)
	}
	pages := bufio.NewReader(io.NewSectionReader(p.data, start, meta.TotalCompressedSize()))
	protocol := thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: pages}, nil)
	sum, buffer := crc32.NewIEEE(), []byte(nil)
	for {
		fields := readIntFields(protocol)
		want, ok := fields[checksumField]
		if !ok { // the end, no checksums, or damage that decoding will report
			return nil
		}
		if sum.Reset(); buffer == nil {
			buffer = make([]byte, 64<<10)
		}
		if _, err := io.CopyBuffer(sum, io.LimitReader(pages, int64(fields[compressedSizeField])), buffer); err != nil {
			return err
		}
		if sum.Sum32() != uint32(want) {
			return errors.New("the file is damaged: a page fails its checksum")
		}
	}
}

// readIntFields reads a Thrift struct and returns its 32-bit fields, or nil.
func readIntFields(protocol *thrift.TCompactProtocol) map[int16]int32 {
	ctx, fields := context.Background(), map[int16]int32{}
	_, err := protocol.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		switch _, kind, id, err = protocol.ReadFieldBegin(ctx); {
		case err != nil:
		case kind == thrift.STOP && protocol.ReadStructEnd(ctx) == nil:
			return fields
		case kind == thrift.I32:
			fields[id], err = protocol.ReadI32(ctx)
		default:
			err = protocol.Skip(ctx, kind)
		}
	}
	return nil
}
