package embedded

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/aggregate"
	"profiled/column"
	"profiled/events"
	"profiled/intake"
	"profiled/internal/bits"
	"profiled/internal/pieces"
	"profiled/views"
)

func (v *verifier) addEvents(sets func(name string) *roaring.Bitmap) {
	for _, log := range v.Logs {
		v.add(log.Batches, "batches?", "the batch keys of log "+log.Name, func(path string, data []byte) error {
			_, err := events.OpenReceipts(path, data)
			return err
		})
		for _, p := range log.Parts {
			owner := fmt.Sprintf("log %s on %s", log.Name, views.DayText(p.Day))
			v.add(p.File, "events?", owner, v.partCheck(log, p, sets(log.Users)))
			for view, cells := range p.Views {
				v.add(cells.Stamps, "stamps?", "view "+view+", for "+owner, tableCheck(p.Rows, events.Tested, anyKeys))
				v.add(cells.File, "cells", "view "+view+", for "+owner, tableCheck(cells.Rows, views.Indexed, v.checkCells, views.CellTime.Of.Name))
			}
		}
	}
	for _, lookup := range v.Lookups {
		v.add(lookup.File, "lookup", "lookup table "+lookup.Name, func(path string, data []byte) error {
			file, err := events.OpenFile(path, data)
			if err != nil {
				return err
			}
			if file.Check(unindexed, anyKeys); !file.Has(intake.LookupKeys) || file.Column(intake.LookupKeys).Rows != lookup.Rows {
				return fmt.Errorf("it does not have the %d keys that the manifest says", lookup.Rows)
			}
			return nil
		})
	}
}

func unindexed(string) bool   { return false }
func anyKeys(string, []int64) {}

// tableCheck checks a file of columns that should have some number of rows, and a value in each for some columns.
func tableCheck(rows int, indexed func(string) bool, visit func(name string, keys []int64), full ...string) func(string, []byte) error {
	return func(path string, data []byte) error {
		file, err := events.OpenFile(path, data)
		if err != nil {
			return err
		} else if file.Rows != rows {
			return fmt.Errorf("it has %d rows, and the manifest says %d", file.Rows, rows)
		}
		file.Require(full...)
		file.Check(indexed, visit)
		return nil
	}
}

func (v *verifier) partCheck(log abswitch.Log, p abswitch.Part, users *roaring.Bitmap) func(string, []byte) error {
	zone, _ := time.LoadLocation(v.Zone) // the manifest's check reports a bad one
	return tableCheck(p.Rows, events.Tested, func(name string, keys []int64) {
		switch low, high := bits.MinMax(keys); name {
		case aggregate.User.Of.Name:
			for _, ordinal := range keys {
				v.checkUser(ordinal, users)
			}
		case aggregate.Arrival.Of.Name:
			if high >= log.Arrivals {
				panic(fmt.Errorf("it has event number %d, and the log has numbered only %d", high, log.Arrivals))
			}
		case log.Time:
			if clock := column.NewClock(cmp.Or(zone, time.UTC)); clock.Date(low) != p.Day || clock.Date(high) != p.Day || high > p.Latest {
				panic(errors.New("it has events of another time than the manifest says"))
			}
		}
	}, log.Time, aggregate.Arrival.Of.Name)
}

func (v *verifier) checkCells(name string, keys []int64) {
	if views.HoldsUsers(name) {
		low, high := bits.MinMax(keys)
		v.checkUser(low, nil)
		v.checkUser(high, nil)
	}
}

// checkLive checks a record that addLive made.
func checkLive(path string, record []byte) error {
	head, data, file, err := openLive(path, record)
	if err != nil {
		return err
	}
	file.Require(head.Log.Time, aggregate.Arrival.Of.Name)
	file.Check(unindexed, anyKeys)
	return cmp.Or(pieces.Check(path, data), abswitch.CheckFields(head.Log.Fields))
}
