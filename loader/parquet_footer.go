package loader

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"profiled/internal/parallel"
)

// readFooter reads a file's metadata. A logical type that is newer than arrow-go makes it panic; such a column is read
// as its physical type instead.
func readFooter(data Sized) (footer *metadata.FileMetaData, err error) {
	var tail [8]byte
	if n, _ := data.ReadAt(tail[:], data.Size()-8); n < len(tail) || string(tail[4:]) != "PAR1" {
		return nil, errors.New("it does not end as one does, so it is cut off or encrypted")
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > data.Size()-8 {
		return nil, errors.New("its footer is damaged")
	}
	raw := make([]byte, size)
	if _, err := data.ReadAt(raw, data.Size()-8-size); err != nil {
		return nil, err
	}
	parse := func() (err error) { footer, err = metadata.NewFileMetaData(raw, nil); return err }
	if err = parallel.Guard(parse); err != nil {
		if raw, err = withoutUnknownTypes(raw); err == nil {
			err = parse()
		}
	}
	if err != nil {
		return nil, err
	}
	footer.SetSourceFileSize(data.Size())
	return footer, nil
}

func withoutUnknownTypes(raw []byte) ([]byte, error) {
	var footer metadata.FileMetaData
	footer.FileMetaData = zeroOf(footer.FileMetaData)
	buffer := thrift.NewTMemoryBuffer()
	buffer.Write(raw)
	if err := footer.Read(context.Background(), thrift.NewTCompactProtocolConf(buffer, nil)); err != nil {
		return nil, err
	}
	for _, element := range footer.FileMetaData.Schema {
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil
		}
	}
	return footer.Serialize(context.Background())
}

// zeroOf allocates a type that arrow-go does not export.
func zeroOf[T any](*T) *T { return new(T) }
