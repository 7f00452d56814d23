package wire

// Feature is something that not every engine does.
type Feature string

// RealTimeUpdates is the feature of Update.
const RealTimeUpdates Feature = "real-time updates"

// MeReply is the reply of Me.
type MeReply struct {
	Token
	Lacks []Feature `json:"lacks,omitempty" enum:"real-time updates" doc:"What this server's engine answers with 501."`
}
