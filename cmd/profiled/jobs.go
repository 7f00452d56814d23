package main

import (
	"fmt"

	"profiled/host"
	"profiled/wire"
)

type jobsCommand struct{ wire.JobsRequest }

func (c *jobsCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Jobs, c.JobsRequest, func(reply *wire.JobsReply) {
		var rows table
		rows.add("JOB", "STARTED", "KIND", "STATE", "SUBJECT", "OUTCOME")
		for _, job := range reply.Jobs {
			outcome := ""
			switch {
			case job.Error != nil:
				outcome = job.Error.Detail
			case job.Report != nil:
				outcome = fmt.Sprintf("%s in generation %s", counted(job.Report.Users, "user"), job.Report.Generation)
			case job.State == wire.Running:
				outcome = fmt.Sprintf("%.0f%%", 100*job.Progress)
			}
			rows.add(job.ID, job.Started.Format(minuteLayout), job.Kind, job.State, job.Subject, outcome)
		}
		rows.print()
	})
}

type cancelCommand struct {
	ID string `arg:"" name:"job" help:"The job, as jobs lists it."`
}

func (c *cancelCommand) Run(g *globals) error {
	return call(g, host.Read, wire.CancelJob, wire.JobRequest{ID: c.ID}, func(job *wire.Job) { out("Job %s is %s.", job.ID, job.State) })
}
