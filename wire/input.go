package wire

// Input names files and says what they cannot say themselves. The command line's flags are these fields.
type Input struct {
	Sources []string `json:"sources" minItems:"1" arg:"" name:"source" doc:"A file, a glob or a directory."`
	ID      string   `json:"id,omitempty" placeholder:"COLUMN" xor:"id" doc:"The column with the user ID. Not needed if exactly one has a usual name, like user_id."`
	RowIDs  bool     `json:"row_ids,omitempty" name:"row-ids" xor:"id" doc:"Number the rows from 1 and use that as the ID."`

	Include []string `json:"include,omitempty" placeholder:"COLUMN" doc:"Read only these columns."`
	Exclude []string `json:"exclude,omitempty" placeholder:"COLUMN" doc:"Leave these columns out."`
	Rename  []string `json:"rename,omitempty" placeholder:"OLD=NEW" doc:"Give columns other names."`
	Types   []string `json:"types,omitempty" name:"type" placeholder:"COLUMN=TYPE" doc:"Set types: string, int, decimal, float, bool, date or timestamp, with [] after it for a list."`

	SkipBadRows bool `json:"skip_bad_rows,omitempty" doc:"Skip and count the rows without an ID."`
}
