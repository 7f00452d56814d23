package wire

// Input names files and says what they cannot say themselves. The command line's flags are these fields.
type Input struct {
	Sources []string `json:"sources" arg:"" name:"source" doc:"A file, a glob or a directory, here or at s3:// or hdfs://; a postgres:// URL; or - for standard input."`
	Query   string   `json:"query,omitempty" group:"Reading" placeholder:"SQL" doc:"The query for a postgres:// source."`
	ID      string   `json:"id,omitempty" placeholder:"COLUMN" xor:"id" doc:"The column with the user ID. Not needed if exactly one has a usual name, like user_id."`
	RowIDs  bool     `json:"row_ids,omitempty" name:"row-ids" xor:"id" doc:"Number the rows from 1 and use that as the ID."`
	Long    []string `json:"long,omitempty" group:"Reading" placeholder:"NAME,VALUE" doc:"The input has a row for each user and tag: these columns have the tag's name and its value."`

	Include []string `json:"include,omitempty" group:"Reading" placeholder:"COLUMN" doc:"Read only these columns."`
	Exclude []string `json:"exclude,omitempty" group:"Reading" placeholder:"COLUMN" doc:"Leave these columns out."`
	Rename  []string `json:"rename,omitempty" group:"Reading" placeholder:"OLD=NEW" doc:"Give columns other names."`
	Types   []string `json:"types,omitempty" group:"Reading" name:"type" placeholder:"COLUMN=TYPE" doc:"Set types: string, int, decimal, float, bool, date or timestamp, with [] after it for a list."`
	Null    []string `json:"null,omitempty" group:"Reading" sep:"none" placeholder:"[COLUMN=]TEXT" doc:"Read this as missing, like ? or age=-1. Can be repeated."`

	Columns       []string `json:"columns,omitempty" group:"Reading" placeholder:"NAME" doc:"Name the columns of a file without a header."`
	SkipRows      int      `json:"skip_rows,omitempty" group:"Reading" placeholder:"N" doc:"Pass over the first lines of each text file or sheet."`
	Delimiter     string   `json:"delimiter,omitempty" group:"Reading" placeholder:"TEXT" doc:"What stands between cells, if not a comma, semicolon, tab, pipe or spaces. Escapes like \\x01 work."`
	Encoding      string   `json:"encoding,omitempty" group:"Reading" placeholder:"NAME" doc:"The encoding of text that is not UTF-8, like gbk or windows-1252."`
	Sheet         string   `json:"sheet,omitempty" group:"Reading" placeholder:"NAME" doc:"The sheet of a workbook that has several."`
	ListSeparator []string `json:"list_separator,omitempty" group:"Reading" sep:"none" placeholder:"[COLUMN=]TEXT" doc:"Split cells into lists at this text. Can be repeated."`
	DateFormat    []string `json:"date_format,omitempty" group:"Reading" sep:"none" placeholder:"[COLUMN=]ORDER" doc:"The order of a date's parts: dmy, mdy or ymd, or a pattern like DD/MM/YYYY. Can be repeated."`
	DecimalMark   string   `json:"decimal_mark,omitempty" group:"Reading" placeholder:".|," doc:"The mark before a number's fraction."`

	OnDuplicate string `json:"on_duplicate,omitempty" group:"Reading" placeholder:"first|last" doc:"Which row to keep of a user whose rows differ."`
	SkipBadRows bool   `json:"skip_bad_rows,omitempty" group:"Reading" doc:"Skip and count the rows without an ID, or with the wrong number of cells."`
}

// UploadRequest is the query of Upload, whose body is the file.
type UploadRequest struct {
	Name string `json:"name,omitempty" doc:"The file's name, for messages. Folders like city=Beijing/ in it become tags."`
}

// UploadReply is the reply of Upload.
type UploadReply struct {
	Source string `json:"source" doc:"Stands for the file among an input's sources, until it has been loaded or for an hour."`
	Bytes  int64  `json:"bytes"`
}
