package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"profiled/host"
	"profiled/wire"
)

var stepPattern = regexp.MustCompile(`(?is)^\s*(.*?)(?:\s+where\s(.*))?$`)

// stepOf reads "log" or "log WHERE condition".
func stepOf(text string) wire.Step {
	match := stepPattern.FindStringSubmatch(text)
	return wire.Step{Log: strings.Trim(match[1], " `"), Where: match[2]}
}

type funnelCommand struct {
	Step []string `arg:"" sep:"none" help:"Each step: a log, or 'log WHERE condition'."`
	wire.FunnelRequest
}

func (c *funnelCommand) Run(g *globals) error {
	for _, text := range c.Step {
		c.Steps = append(c.Steps, stepOf(text))
	}
	return call(g, host.Read, wire.Funnel, c.FunnelRequest, func(reply *wire.FunnelReply) {
		warn(reply.Warnings)
		c.show(reply.Steps)
		for _, group := range reply.Groups {
			out("\n%s = %s", printable(c.GroupBy[0]), printable(plain(group.Value)))
			c.show(group.Steps)
		}
	})
}

func (c *funnelCommand) show(steps []wire.FunnelStep) {
	rows := table{layout: "lrrrr"}
	rows.add("STEP", "USERS", "OF LAST", "OF FIRST", "MEDIAN TIME")
	for i, step := range steps {
		median := ""
		if step.MedianSeconds != nil {
			median = time.Duration(*step.MedianSeconds * float64(time.Second)).Round(time.Second).String()
		}
		rows.add(c.Step[i], commas(step.Users), percent(step.Users, steps[max(i-1, 0)].Users), percent(step.Users, steps[0].Users), median)
	}
	rows.print()
}

type retentionCommand struct {
	StartStep  string `arg:"" name:"start" help:"What puts a user in a cohort: a log, or 'log WHERE condition'."`
	ReturnStep string `arg:"" name:"return" optional:"" help:"What counts as a return. The default is the same."`
	Lifecycle  bool   `help:"Show new, retained, returning and churned users instead."`
	Periods    int    `default:"12" help:"How many later periods to show."`
	wire.RetentionRequest
}

func (c *retentionCommand) Run(g *globals) error {
	if c.Start = stepOf(c.StartStep); c.ReturnStep != "" {
		c.Return = new(stepOf(c.ReturnStep))
	}
	return call(g, host.Read, wire.Retention, c.RetentionRequest, func(reply *wire.RetentionReply) {
		warn(reply.Warnings)
		rows := table{layout: "lrrrrr" + strings.Repeat("r", max(c.Periods, 0))}
		for i, cohort := range reply.Cohorts {
			head, cells := []string{"COHORT", "USERS"}, []string{cohort.Period, commas(cohort.Users)}
			if l := cohort.Lifecycle; c.Lifecycle && l != nil {
				head = append(head, "NEW", "RETAINED", "RETURNING", "CHURNED")
				cells = append(cells, commas(l.New.Users), commas(l.Retained.Users), commas(l.Returning.Users), commas(l.Churned.Users))
			}
			for k := 0; !c.Lifecycle && k < min(len(cohort.Retained), c.Periods); k++ {
				if head, cells = append(head, fmt.Sprint("+", k+1)), append(cells, ""); cohort.Retained[k] != nil {
					cells[len(cells)-1] = percent(*cohort.Retained[k], cohort.Users)
				}
			}
			if i == 0 {
				rows.add(head...)
			}
			rows.add(cells...)
		}
		rows.print()
	})
}
