package wire

// Feature is something that not every engine does.
type Feature string

// The features.
const (
	RealTimeUpdates Feature = "real-time updates"
	Funnels         Feature = "funnels"
	RetentionTables Feature = "retention"
	Sequences       Feature = "sequence()"
)

// MeReply is the reply of Me.
type MeReply struct {
	Token
	Lacks []Feature `json:"lacks,omitempty" enum:"real-time updates,funnels,retention,sequence()" doc:"What this server's engine answers with 501."`
}
