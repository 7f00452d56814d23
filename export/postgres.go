package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"profiled/column"
	"profiled/internal/postgres"
)

// Table is a PostgreSQL table to export into.
type Table struct {
	URL string
	// Name may have a schema before a dot.
	Name string
	// IfExists is append, replace or "", which makes an existing table an error.
	IfExists string
}

const duplicateTable = "42P07"

var postgresTypes = map[column.Kind]string{
	column.String: "text", column.Int: "bigint", column.Decimal: "numeric", column.Float: "double precision",
	column.Bool: "boolean", column.Date: "date", column.Timestamp: "timestamptz",
}

// Copy creates the table if need be, and fills it with what fill writes, in one transaction.
func (t Table) Copy(ctx context.Context, layout Layout, fill func(Writer) error) error {
	conn, err := postgres.Connect(ctx, t.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	id := column.Field{Name: layout.idName(), Type: column.Type{Kind: column.String}}
	var names, definitions []string
	for _, field := range append([]column.Field{id}, layout.Columns...) {
		name, sqlType := pgx.Identifier{field.Name}.Sanitize(), postgresTypes[field.Type.Kind]
		if field.Type.Wide {
			sqlType = "numeric"
		}
		if field.Type.List {
			sqlType += "[]"
		}
		names, definitions = append(names, name), append(definitions, name+" "+sqlType)
	}
	table := pgx.Identifier(strings.SplitN(t.Name, ".", 2)).Sanitize()
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", table, strings.Join(definitions, ", "))
	switch t.IfExists {
	case "":
		create = strings.Replace(create, " IF NOT EXISTS", "", 1)
	case "replace":
		create += "; DELETE FROM " + table // unlike TRUNCATE, it lets readers see the old rows until the commit
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, create); err != nil {
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == duplicateTable {
				return fmt.Errorf("the table %s exists, so choose with --if-exists append or replace", table)
			}
			return err
		}
		reader, writer := io.Pipe()
		filled := make(chan error, 1)
		go func() {
			err := fill(&lines{out: writer, layout: layout, print: printCopy})
			writer.CloseWithError(err)
			filled <- err
		}()
		_, err := conn.PgConn().CopyFrom(ctx, reader, fmt.Sprintf("COPY %s (%s) FROM STDIN", table, strings.Join(names, ", ")))
		reader.Close()
		if cause := <-filled; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
			return cause
		}
		return err
	})
}

var (
	copyEscapes  = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// printCopy writes COPY's text format.
func printCopy(dst []byte, batch *column.Batch, clock *column.Clock) ([]byte, error) {
	vectors := append([]column.Vector{batch.IDs}, batch.Columns...)
	for user := range batch.Len() {
		for i := range vectors {
			v := &vectors[i]
			switch from, to := v.Span(user); {
			case from == to:
				dst = append(dst, `\N`...)
			case v.Type.List:
				for at, mark := from, byte('{'); at < to; at, mark = at+1, ',' {
					dst = append(append(append(dst, mark, '"'), copyEscapes.Replace(arrayEscapes.Replace(v.Type.Text(v.Value(at), clock)))...), '"')
				}
				dst = append(dst, '}')
			case v.Type.Kind == column.String:
				dst = append(dst, copyEscapes.Replace(v.Labels[from])...)
			default:
				dst = v.Type.AppendText(dst, v.Value(from), clock)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst, nil
}
