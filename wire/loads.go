package wire

import "time"

// LoadRequest is the request of Load.
type LoadRequest struct {
	Input
	Replace bool     `json:"replace,omitempty" xor:"mode" doc:"Keep only the input's tags."`
	Merge   bool     `json:"merge,omitempty" xor:"mode" doc:"Change only the input's users."`
	Stage   bool     `json:"stage,omitempty" doc:"Build, but leave the switch for later."`
	Force   bool     `json:"force,omitempty" doc:"Load even an input that is empty, much smaller than the last, or of other users."`
	MinRows *float64 `json:"min_rows,omitempty" placeholder:"0.75" doc:"Refuse an input with under this share of the rows that its tags last came with."`
	AsOf    string   `json:"as_of,omitempty" placeholder:"TIME" doc:"The time that the data describes. The default is now."`
	DryRun  bool     `json:"dry_run,omitempty" doc:"Change nothing, and show the tags as they would be, with samples."`
}

// LoadReport is what a load did.
type LoadReport struct {
	Generation string      `json:"generation"`
	DryRun     bool        `json:"dry_run,omitempty"`
	Staged     bool        `json:"staged"`
	Files      int         `json:"files"`
	IDColumn   string      `json:"id_column"`
	Rows       int         `json:"rows"`
	Skipped    int         `json:"skipped" doc:"Bad rows."`
	Erased     int         `json:"erased" doc:"Rows of erased users, which were skipped."`
	Duplicates int         `json:"duplicates" doc:"Rows that repeated a user."`
	Users      int         `json:"users"`
	NewUsers   int         `json:"new_users" doc:"Users who were not in the live population."`
	Total      int         `json:"total" doc:"The generation's population."`
	Tags       []LoadedTag `json:"tags"`
	Dropped    []string    `json:"dropped,omitempty"`
	Timezone   string      `json:"timezone"`
	Bytes      int64       `json:"bytes" doc:"The size of the new files."`
	Seconds    float64     `json:"seconds"`
	Warnings   []string    `json:"warnings"`
}

// LoadedTag is one tag of a load.
type LoadedTag struct {
	Tag
	Before  *Tag    `json:"before,omitempty" doc:"The version that it replaces."`
	Samples []Value `json:"samples,omitempty" doc:"In a dry run, the first few values."`
}

// The states of a job.
const (
	Running   = "running"
	Done      = "done"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Job is work that goes on after its request.
type Job struct {
	ID       string        `json:"id"`
	Kind     string        `json:"kind"`
	Subject  string        `json:"subject" doc:"What it works on."`
	Actor    string        `json:"actor"`
	State    string        `json:"state" enum:"running,done,failed,cancelled"`
	Progress float64       `json:"progress" doc:"From 0 to 1."`
	Started  time.Time     `json:"started"`
	Ended    time.Time     `json:"ended,omitzero"`
	Report   *LoadReport   `json:"report,omitempty"`
	Ingest   *IngestReport `json:"ingest,omitempty"`
	Purge    *PurgeReport  `json:"purge,omitempty"`
	Error    *Problem      `json:"error,omitempty"`
}

// JobRequest is the request of GetJob and CancelJob.
type JobRequest struct {
	ID   string  `json:"id"`
	Wait float64 `json:"wait,omitempty" doc:"Wait up to this many seconds, at most 60, for the job to end."`
}

// JobsRequest is the request of Jobs.
type JobsRequest struct {
	Limit int `json:"limit,omitempty" placeholder:"100" doc:"How many to list."`
}

// JobsReply is the reply of Jobs.
type JobsReply struct {
	Jobs []Job `json:"jobs" doc:"The newest first."`
}

// DropRequest is the request of Drop.
type DropRequest struct {
	Tags  []string `json:"tags" arg:"" name:"tag" doc:"The tags to drop."`
	Stage bool     `json:"stage,omitempty" doc:"Leave the switch for later."`
}

// SwitchRequest is the request of Switch.
type SwitchRequest struct {
	Generation string `json:"generation,omitempty" arg:"" optional:"" name:"name" doc:"A kept generation. The default is the staged one."`
	Force      bool   `json:"force,omitempty" doc:"Switch to the staged generation even if that undoes later loads."`
}

// GenerationsReply is the reply of all that lists or changes generations.
type GenerationsReply struct {
	Live        string       `json:"live"`
	Staged      string       `json:"staged,omitempty"`
	Generations []Generation `json:"generations" doc:"The newest first."`
}

// Generation describes a generation.
type Generation struct {
	Name    string    `json:"name"`
	State   string    `json:"state" enum:"live,staged,previous,kept" doc:"A rollback makes the previous one live."`
	Created time.Time `json:"created"`
	Total   int       `json:"total" doc:"The population."`
	Tags    int       `json:"tags"`
	Changed []string  `json:"changed" doc:"The tags that are new or loaded anew since the generation listed after it."`
	Dropped []string  `json:"dropped"`
}
