package loader

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"profiled/column"
	"profiled/internal/bits"
	"profiled/internal/postgres"
	"profiled/loader/source"
)

var postgresKinds = map[uint32]column.Kind{
	pgtype.Int2OID: column.Int, pgtype.Int4OID: column.Int, pgtype.Int8OID: column.Int, pgtype.NumericOID: column.Decimal,
	pgtype.Float4OID: column.Float, pgtype.Float8OID: column.Float, pgtype.BoolOID: column.Bool,
	pgtype.DateOID: column.Date, pgtype.TimestampOID: column.Timestamp, pgtype.TimestamptzOID: column.Timestamp,
}

// openQuery spools the result of a query, which runs in a transaction that cannot write.
func (t *Table) openQuery(ctx context.Context, url string) error {
	conn, err := postgres.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "BEGIN READ ONLY; SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3"); err != nil {
		return err
	}
	rows, err := conn.Query(ctx, t.input.Query, pgx.QueryExecModeDescribeExec, pgx.QueryResultFormats{pgx.TextFormatCode})
	if err != nil {
		return err
	}
	defer rows.Close()
	s, p := t.newSheet(source.Redact(url), "row"), new(page)
	for i, field := range rows.FieldDescriptions() {
		c, oid := p.column(field.Name), field.DataTypeOID
		if len(p.columns) != i+1 {
			return fmt.Errorf("the query has two columns named %s", field.Name)
		}
		if known, ok := conn.TypeMap().TypeForOID(oid); ok {
			if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
				c.list, oid = true, array.ElementType.OID
			}
		}
		c.declared = max(postgresKinds[oid], column.String)
	}
	for rows.Next() && err == nil {
		for i, value := range rows.RawValues() {
			if c := p.columns[i]; value != nil && c.list {
				err = errors.Join(err, addArray(conn.TypeMap(), c, p.rows, value))
			} else if value != nil {
				c.add(p.rows, bits.Text(value))
			}
		}
		p.endRow(p.rows)
		if p.lines = p.rows; p.rows == pageRows {
			err = errors.Join(err, s.flush(p))
		}
	}
	err = errors.Join(err, rows.Err(), s.flush(p))
	s.finish()
	return err
}

func addArray(types *pgtype.Map, c *textColumn, row int, value []byte) error {
	if strings.HasPrefix(bits.Text(value), "{{") {
		c.problem = tooDeep
		return nil
	}
	var items []pgtype.Text
	err := types.Scan(pgtype.TextArrayOID, pgx.TextFormatCode, value, &items)
	for _, item := range items {
		if item.Valid {
			c.add(row, item.String)
		}
	}
	return err
}
