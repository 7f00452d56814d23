package embedded

import (
	"context"
	"fmt"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"profiled/abswitch"
	"profiled/column"
	"profiled/engine"
	"profiled/internal/bits"
	"profiled/internal/pieces"
	"profiled/tagstore"
)

// checkFiles checks the dictionary, then the sets of users, and then all that is about those users.
func (v *verifier) checkFiles(ctx context.Context) error {
	v.checkDictionary(ctx)
	sets := v.addSets()
	if err := v.runRound(ctx); err != nil {
		return err
	}
	v.eachTag(func(tag abswitch.Tag, owner string) {
		v.add(tag.File, "tag", "tag "+tag.Name+" in "+owner, v.tagCheck(tag, sets(tag.Members)))
	})
	v.addUpdates()
	v.addEvents(sets)
	if err := v.runRound(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

func (v *verifier) checkDictionary(ctx context.Context) {
	var sound tagstore.Dictionary
	whole := true
	for _, name := range v.Dictionary {
		v.owners[name] = []string{"the dictionary of user IDs"}
		mapping, err := v.Map(name)
		if err != nil || ctx.Err() != nil {
			whole = false
			v.note(name, 0, err)
			continue
		}
		defer mapping.Close() //nolint:errcheck // it is only read, and later segments are held against it
		err = pieces.Blame(v.Path(name), func() error {
			if err := v.CheckSums(name, mapping.Data); err != nil {
				return err
			}
			segment, err := tagstore.OpenSegment(v.Path(name), mapping.Data)
			if err != nil {
				return err
			} else if whole && segment.First != sound.Len() {
				return fmt.Errorf("it starts at ordinal %d, and the segments before it have %d", segment.First, sound.Len())
			}
			segment.Check(sound)
			sound = append(sound, segment)
			return nil
		})
		whole = whole && err == nil
		v.note(name, len(mapping.Data), err)
	}
	if v.ordinals = sound.Len(); !whole {
		v.ordinals = tagstore.MaxUsers
	}
}

func (v *verifier) eachTag(visit func(tag abswitch.Tag, owner string)) {
	for _, generation := range v.Generations {
		for _, tag := range generation.Tags {
			visit(tag, "generation "+generation.Name)
		}
	}
	for _, change := range v.Staged.Changes {
		for _, tag := range change.Put {
			visit(tag, "staged generation "+v.Staged.Name)
		}
	}
}

// addSets returns what gives a file's users once its round has run, or nil if it is damaged.
func (v *verifier) addSets() func(name string) *roaring.Bitmap {
	var sound sync.Map
	add := func(name, kind, owner string) {
		v.add(name, kind, owner, func(path string, data []byte) error {
			members, err := tagstore.OpenMembers(path, data)
			if err != nil {
				return err
			} else if err = tagstore.CheckMembers(members, v.ordinals); err == nil {
				sound.Store(name, members)
			}
			return err
		})
	}
	v.eachTag(func(tag abswitch.Tag, owner string) {
		add(tag.Members, "users", "the users of a load in "+owner)
		for _, cut := range tag.Cuts {
			add(cut.Members, "users", "the users of a merge in "+owner)
		}
	})
	for name, file := range v.Sets {
		add(file, "users", engine.SetOwner(name))
	}
	for _, log := range v.Logs {
		add(log.Users, "users?", "the users of log "+log.Name)
	}
	v.add(v.Erased, "erased?", "the erased users", func(path string, data []byte) error {
		erased, err := tagstore.OpenErased(path, data)
		if err != nil {
			return err
		}
		return tagstore.CheckMembers(erased.Ordinals, v.ordinals)
	})
	return func(name string) *roaring.Bitmap {
		found, _ := sound.Load(name)
		members, _ := found.(*roaring.Bitmap)
		return members
	}
}

// checkUser panics, as a read does, unless an ordinal is in the dictionary and, if they are known, among some members.
func (v *verifier) checkUser(ordinal int64, members *roaring.Bitmap) {
	if ordinal < 0 || ordinal >= int64(v.ordinals) {
		panic(fmt.Errorf("its ordinal %d is not among the dictionary's %d", ordinal, v.ordinals))
	} else if members != nil && !members.Contains(uint32(ordinal)) {
		panic(fmt.Errorf("its ordinal %d is not among its users", ordinal))
	}
}

func (v *verifier) tagCheck(tag abswitch.Tag, members *roaring.Bitmap) func(string, []byte) error {
	return func(path string, data []byte) error {
		c, err := column.Open(path, data)
		if err != nil {
			return err
		} else if c.Summary != tag.Summary {
			return fmt.Errorf("it has %d rows of %s, and the manifest says %d of %s", c.Rows, c.Type, tag.Rows, tag.Type)
		}
		c.Check(true, func(block int, rows []uint16, _ []int64) {
			for _, row := range rows {
				v.checkUser(int64(block)*bits.BlockRows+int64(row), members)
			}
		})
		return nil
	}
}

func (v *verifier) addUpdates() {
	for _, name := range v.Patches {
		v.add(name, "patch", "a tag's real-time updates", func(path string, data []byte) error {
			patch, err := tagstore.OpenPatch(path, data)
			if err != nil {
				return err
			}
			return patch.Check(v.ordinals)
		})
	}
	v.add(v.Receipts, "keys?", "the idempotency keys of updates", func(path string, data []byte) error {
		_, err := tagstore.OpenReceipts(path, data)
		return err
	})
	for _, name := range v.Journals {
		v.add(name, "wal", "the write-ahead log", func(path string, data []byte) error { return v.Records(name, path, data, checkRecord) })
	}
}

func checkRecord(path string, kind uint32, content []byte) error {
	switch kind {
	case updatesRecord:
		return tagstore.CheckUpdates(path, content)
	case eventsRecord:
		return checkLive(path, content)
	default:
		return fmt.Errorf("it has a record of the unknown kind %d", kind)
	}
}
