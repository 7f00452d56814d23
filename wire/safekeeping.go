package wire

// Checks and backups.
var (
	Verify = route[Nothing, VerifyReply](Admin, "POST /v1/verify", "Check every file of the store, and the catalog")
	Backup = route[Nothing, Stream](Admin, "POST /v1/backup", "Download a consistent copy of the store and the catalog, as a tar archive")
)

// VerifyReply says what is wrong with a store. It is sound if Damaged is empty.
type VerifyReply struct {
	Files   int      `json:"files" doc:"How many files were read."`
	Bytes   int64    `json:"bytes"`
	Damaged []Damage `json:"damaged" doc:"Empty if all is well."`
}

// Damage is a file that is not as it should be.
type Damage struct {
	File    string `json:"file"`
	Of      string `json:"of" doc:"What the file belongs to."`
	Problem string `json:"problem"`
}
