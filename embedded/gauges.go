package embedded

import "profiled/engine"

// Gauges implements engine.Gauged. It never waits for a writer.
func (e *Engine) Gauges() []engine.Gauge {
	st := e.pin()
	defer st.pin.Release()
	var runs, parts, pending int
	for _, patch := range st.patches {
		runs += len(patch.Runs)
	}
	for _, log := range st.logs {
		parts += len(log.parts)
		for _, p := range log.parts {
			if len(p.memory) > 0 {
				pending++
			}
		}
	}
	e.journal.mu.Lock()
	defer e.journal.mu.Unlock()
	return []engine.Gauge{
		{Name: "pending_writes", Help: "Updates and batches of events that wait for the write-ahead log.", Value: float64(len(e.journal.queue))},
		{Name: "patch_runs", Help: "Runs of real-time updates that lie over the tags.", Value: float64(runs)},
		{Name: "parts", Help: "Parts of all logs.", Value: float64(parts)},
		{Name: "pending_parts", Help: "Parts that are only in memory and in the write-ahead log.", Value: float64(pending)},
	}
}
