package loader

// Footprint is a guess at the bytes that the table's fields take once they are stored: what they take in Parquet, or
// an eighth of their text. It errs low, so that a load that would fit is not refused.
func (t *Table) Footprint() (bytes int64) {
	for _, f := range t.Fields {
		for _, p := range f.parts {
			switch d := p.decoder.(type) {
			case *parquetPart:
				bytes += d.compressed
			case *spooled:
				bytes += p.size / 8
			}
		}
	}
	return bytes
}
