package clickhouse

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/internal/parallel"
)

// block is some rows on their way to or from ClickHouse.
type block struct {
	rows    int
	columns []column.Vector
}

// query passes on an answer, whose columns have these types, block by block. Each is valid only during its call.
func (c *conn) query(ctx context.Context, s statement, types []column.Type, each func(block) error) error {
	body, err := c.read(ctx, s)
	if err != nil {
		return err
	}
	defer body.Close()
	answer := bufio.NewReaderSize(body, 1<<16)
	reader, err := ipc.NewReader(answer, ipc.WithBodySizeLimit(0))
	if err != nil {
		return c.lost(ctx, err)
	}
	defer reader.Release()
	for b := (block{columns: make([]column.Vector, len(types))}); reader.Next(); {
		record := reader.RecordBatch()
		if b.rows = int(record.NumRows()); b.rows == 0 {
			continue
		}
		for i, t := range types {
			if err := decode(&b.columns[i], t, record.Column(i)); err != nil {
				return err
			}
		}
		if err := each(b); err != nil {
			return err
		}
	}
	// A query that fails after its first rows ends in the exception's text, and a broken connection.
	rest, err := io.ReadAll(io.LimitReader(answer, 1<<16))
	if at := exceptionCode.FindIndex(rest); at != nil {
		return s.refusal(0, string(rest[at[0]:]))
	} else if err = cmp.Or(err, reader.Err()); err != nil {
		return c.lost(ctx, err)
	}
	return nil
}

// rows returns a small answer whole. A missing value is the zero value.
func (c *conn) rows(ctx context.Context, s statement, types ...column.Type) (all [][]column.Value, err error) {
	err = c.query(ctx, s, types, func(b block) error {
		for row := range b.rows {
			values := make([]column.Value, len(types))
			for i := range values {
				values[i] = valueAt(&b.columns[i], row)
			}
			all = append(all, values)
		}
		return nil
	})
	return all, err
}

// row returns the one row of an aggregate.
func (c *conn) row(ctx context.Context, s statement, types ...column.Type) ([]column.Value, error) {
	all, err := c.rows(ctx, s, types...)
	if err == nil && len(all) != 1 {
		err = fmt.Errorf("ClickHouse sent %d rows for an aggregate", len(all))
	}
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// number returns the one number of an aggregate.
func (c *conn) number(ctx context.Context, s statement) (int, error) {
	row, err := c.row(ctx, s, integer)
	if err != nil {
		return 0, err
	}
	return int(row[0].Key), nil
}

// insert streams into some columns of a table all the blocks that fill sends. If it fails, some may have arrived.
func (c *conn) insert(ctx context.Context, table string, columns []column.Field, fill func(send func(block) error) error) error {
	names, fields := make([]string, len(columns)), make([]arrow.Field, len(columns))
	for i, f := range columns {
		names[i], fields[i] = chsql.Name(f.Name), arrow.Field{Name: f.Name, Type: arrowType(f.Type), Nullable: !f.Type.List}
	}
	data, pipe := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		err := parallel.Guard(func() error { return writeBlocks(pipe, arrow.NewSchema(fields, nil), fill) })
		pipe.CloseWithError(err)
		filled <- err
	}()
	err := c.execWith(ctx, statement{sql: fmt.Sprintf("INSERT INTO %s (%s) FORMAT ArrowStream", table, strings.Join(names, ", "))}, nil, data)
	data.Close()
	if own := <-filled; own != nil && (err == nil || !errors.Is(own, io.ErrClosedPipe)) {
		return own
	}
	return err
}

func writeBlocks(out io.Writer, schema *arrow.Schema, fill func(send func(block) error) error) error {
	buffered := bufio.NewWriterSize(out, 1<<16)
	writer := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	err := fill(func(b block) error {
		arrays := make([]arrow.Array, len(b.columns))
		for i := range arrays {
			arrays[i] = encode(&b.columns[i], b.rows)
		}
		return writer.Write(array.NewRecordBatch(schema, arrays, int64(b.rows)))
	})
	if err != nil {
		return err
	}
	return errors.Join(writer.Close(), buffered.Flush())
}
