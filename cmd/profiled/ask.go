package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"profiled/host"
	"profiled/wire"
)

type countCommand struct{ wire.CountRequest }

func (c *countCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Count, c.CountRequest, func(reply *wire.CountReply) {
		warn(reply.Warnings)
		if out("%d", reply.Count); reply.DoNotContact != nil && *reply.DoNotContact > 0 {
			say("%s of them are not to be contacted, and exports leave them out.", commas(*reply.DoNotContact))
		}
	}))
}

type profileCommand struct{ wire.ProfileRequest }

func (c *profileCommand) Run(g *globals) error {
	return pointAt(c.Expr, call(g, host.Read, wire.Profile, c.ProfileRequest, func(reply *wire.ProfileReply) {
		warn(reply.Warnings)
		out("%s of %s (%s) in generation %s", commas(reply.Count), counted(reply.Total, "user"), percent(reply.Count, reply.Total), reply.Generation)
		for _, tag := range reply.Tags {
			showProfile(tag)
		}
	}))
}

func showProfile(tag wire.TagProfile) {
	var facts []string
	if tag.Missing > 0 {
		facts = append(facts, commas(tag.Missing)+" missing")
	}
	if mean, err := strconv.ParseFloat(string(tag.Mean), 64); err == nil {
		facts = append(facts, fmt.Sprintf("min %s, mean %.6g, max %s, sum %s", plain(tag.Min), mean, plain(tag.Max), plain(tag.Sum)))
	} else if tag.Min != nil {
		facts = append(facts, fmt.Sprintf("from %s to %s", plain(tag.Min), plain(tag.Max)))
	}
	out("\n%s", strings.TrimSuffix(printable(tag.Tag)+"  ("+strings.Join(facts, "; ")+")", "  ()"))
	rows := table{indent: "  ", layout: "lrrl"}
	labels, shares := labelsOf(tag)
	for i, s := range shares {
		if s.Count > 0 {
			rows.add(labels[i], commas(s.Count), fmt.Sprintf("%.1f%%", 100*s.Share), fmt.Sprintf("TGI %.0f", s.TGI), strings.Repeat("█", int(s.Share*30+0.5)))
		}
	}
	if rows.print(); tag.Others > 0 {
		out("  and %s", counted(tag.Others, "other value"))
	}
}

// labelsOf names a profile's values or buckets.
func labelsOf(tag wire.TagProfile) (labels []string, shares []wire.Share) {
	for _, v := range tag.Values {
		labels, shares = append(labels, plain(v.Value)), append(shares, v.Share)
	}
	for i, b := range tag.Buckets {
		label := plain(b.From) + " to <" + plain(b.To)
		if i == 0 {
			label = "below " + plain(b.To)
		} else if i == len(tag.Buckets)-1 {
			label = plain(b.From) + " and up"
		}
		labels, shares = append(labels, label), append(shares, b.Share)
	}
	return labels, shares
}

type tagsCommand struct{ wire.At }

func (c *tagsCommand) Run(g *globals) error {
	return call(g, host.Read, wire.Tags, c.At, func(reply *wire.TagsReply) {
		rows := table{layout: "llrr"}
		rows.add("TAG", "TYPE", "USERS", "COVERAGE", "AS OF", "TITLE")
		for _, tag := range reply.Tags {
			asOf := tag.AsOf.Format(minuteLayout)
			if tag.AsOf.IsZero() {
				asOf = "real time"
			} else if tag.Stale {
				asOf += " (stale)"
			}
			rows.add(tag.Name, typeOf(tag), commas(tag.Users), percent(tag.Users, reply.Total), asOf, tag.Title)
		}
		rows.print()
	})
}

const minuteLayout = "2006-01-02 15:04"

func typeOf(tag wire.Tag) string {
	if tag.List {
		return tag.Type + "[]"
	}
	return tag.Type
}

type userCommand struct{ wire.UserRequest }

func (c *userCommand) Run(g *globals) error {
	return call(g, host.Read, wire.User, c.UserRequest, func(reply *wire.UserReply) {
		var rows table
		for _, name := range slices.Sorted(maps.Keys(reply.Tags)) {
			rows.add(name, plain(reply.Tags[name]))
		}
		rows.print()
	})
}
