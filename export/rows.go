package export

import (
	"encoding/csv"
	"encoding/json"
	"io"
)

// WriteRows writes a query's answer, whose values are JSON, as CSV. A missing value is an empty cell.
func WriteRows(out io.Writer, columns []string, rows [][]json.RawMessage) error {
	w, record := csv.NewWriter(out), make([]string, len(columns))
	for i, name := range columns {
		record[i] = asText(name)
	}
	_ = w.Write(record) // Error has it
	for _, row := range rows {
		for i, value := range row {
			if record[i] = string(value); value[0] == '"' && json.Unmarshal(value, &record[i]) == nil {
				record[i] = asText(record[i])
			} else if record[i] == "null" {
				record[i] = ""
			}
		}
		_ = w.Write(record)
	}
	w.Flush()
	return w.Error()
}
