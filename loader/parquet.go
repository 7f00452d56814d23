package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"profiled/column"
	"profiled/internal/parallel"
)

// openParquet adds a chunk for each row group.
func (t *Table) openParquet(_ context.Context, name string, data Sized) error {
	err := parallel.Guard(func() error { // arrow-go can panic on a damaged file
		properties := parquet.NewReaderProperties(pageBuffers{})
		properties.BufferedStreamEnabled, properties.BufferSize = true, 32<<10
		footer, err := readFooter(data)
		if err != nil {
			return err
		}
		reader, err := file.NewParquetReader(io.NewSectionReader(data, 0, data.Size()), file.WithReadProps(properties), file.WithMetadata(footer))
		if err != nil {
			return err
		}
		return t.addRowGroups(name, data, reader)
	})
	if err != nil {
		return fmt.Errorf("this is not a whole Parquet file: %w", err)
	}
	return nil
}

func (t *Table) addRowGroups(name string, data io.ReaderAt, reader *file.Reader) error {
	var leaves []*leaf
	for i, descriptor := range reader.MetaData().Schema.Columns() {
		leaves = append(leaves, newLeaf(i, descriptor))
	}
	rows, maps := 0, map[string]*sheet{}
	for group := range max(reader.NumRowGroups(), 1) { // a file without any still declares its columns
		before, n := rows, 0
		if group < reader.NumRowGroups() {
			n = int(reader.MetaData().RowGroup(group).NumRows())
		}
		c, err := t.addChunk(name, n, func(row int) string { return fmt.Sprint("row ", before+row+1) })
		if err != nil {
			return err
		}
		rows += n
		var keys *parquetPart
		for _, l := range leaves {
			source, size := &parquetPart{leaf: l, reader: reader, data: data, group: group, rows: n}, int64(0)
			if n > 0 {
				meta, err := reader.MetaData().RowGroup(group).ColumnChunk(l.index)
				if err != nil {
					return err
				}
				source.compressed = meta.TotalCompressedSize()
				source.levels, size = int(meta.NumValues()), meta.NumValues()*4+meta.TotalUncompressedSize()
			}
			switch {
			case l.inMap == nil:
				t.addPart(l.name, part{c, source, size})
			case l.inMap.Field(0) == l.descriptor.SchemaNode():
				keys = source
			case slices.ContainsFunc(t.input.Exclude, func(name string) bool { return strings.EqualFold(name, l.name) }):
				t.unread[column.Fold(l.name)] = true
			case l.err != "":
				t.addPart(l.name, part{c, source, size})
			default:
				if maps[l.name] == nil {
					maps[l.name] = t.newSheet(name, "row")
				}
				if err := t.NewReader().spoolMap(maps[l.name], c, keys, source); err != nil {
					return err
				}
			}
		}
	}
	for _, l := range leaves {
		if s := maps[l.name]; s != nil {
			s.finish()
			delete(maps, l.name)
		}
	}
	if claimed := int(reader.NumRows()); rows < claimed {
		return errors.New("its row groups have fewer rows than it claims")
	}
	return nil
}

// leaf is a column of a Parquet schema, and how to read it.
type leaf struct {
	index      int
	descriptor *schema.Column
	name       string
	decoding
	// inMap is the pair that it is the key or the value of, in a map from text to plain values.
	inMap *schema.GroupNode
}

// newLeaf names a column by its path, without the levels that only wrap a list's elements.
func newLeaf(index int, descriptor *schema.Column) *leaf {
	l := &leaf{index: index, descriptor: descriptor, decoding: decodingOf(descriptor)}
	var path []schema.Node
	for node := descriptor.SchemaNode(); node.Parent() != nil; node = node.Parent() {
		path = slices.Insert(path, 0, node)
	}
	named := len(path)
	if at := slices.IndexFunc(path, func(n schema.Node) bool { return n.RepetitionType() == parquet.Repetitions.Repeated }); at >= 0 {
		named, l.List = at+1, true
		repeated, below := path[at], len(path)-1-at
		wrapped := at > 0 && path[at-1].LogicalType().IsNested()
		if wrapped {
			named = at
		}
		// The standard form has one element below the repeated group. In the legacy ones that is the element.
		standard := wrapped && below == 1 && repeated.(*schema.GroupNode).NumFields() == 1 && path[at-1].ConvertedType() == schema.ConvertedTypes.List &&
			repeated.Name() != "array" && repeated.Name() != path[at-1].Name()+"_tuple"
		switch isMap := wrapped && path[at-1].ConvertedType() != schema.ConvertedTypes.List; {
		case isMap && below == 1 && plainMap(repeated.(*schema.GroupNode)):
			l.inMap, l.List = repeated.(*schema.GroupNode), false
		case isMap:
			l.err = "is a map, but not one from text to plain values"
		case descriptor.MaxRepetitionLevel() > 1 || below > 0 && !standard:
			l.err = tooDeep
		}
	}
	names := make([]string, named)
	for i := range names {
		names[i] = path[i].Name()
	}
	l.name = strings.Join(names, ".")
	return l
}

func plainMap(pair *schema.GroupNode) bool {
	if pair.NumFields() != 2 || pair.HasRepeatedFields() {
		return false
	}
	key, ok := pair.Field(0).(*schema.PrimitiveNode)
	return ok && key.PhysicalType() == parquet.Types.ByteArray && pair.Field(1).Type() == schema.Primitive
}
