package loader

import (
	"strconv"
	"strings"

	"profiled/column"
)

// userIndex numbers users as they first appear, and is then the source of the ID column.
type userIndex struct {
	ints  map[int64]uint32
	texts map[string]uint32
	// numbers has each user's ID or, where isText says so, its place in labels.
	numbers []int64
	isText  []bool
	labels  column.Texts
	last    uint32
}

func (u *userIndex) id(user int) string {
	if u.isText[user] {
		return u.labels.At(int(u.numbers[user]))
	}
	return strconv.FormatInt(u.numbers[user], 10)
}

func (u *userIndex) number(ids *column.Cells, found func(i int, user uint32)) {
	for i, number := range ids.Keys {
		text, isInt := "", true
		if ids.Type.Kind == column.String {
			text = ids.Labels.At(int(number))
			number, isInt = column.IntID(text)
		}
		is := func(user uint32) bool {
			return int(user) < len(u.numbers) && u.isText[user] != isInt && (isInt && u.numbers[user] == number || !isInt && u.id(int(user)) == text)
		}
		// Rows mostly come user by user, or tag by tag with the users in the same order.
		switch {
		case is(u.last):
		case is(u.last + 1):
			u.last++
		default:
			u.last = u.find(number, text, isInt)
		}
		found(i, u.last)
	}
}

func (u *userIndex) find(number int64, text string, isInt bool) uint32 {
	if n := len(u.numbers); len(u.ints)+len(u.texts) == 0 { // so far the IDs were rising integers, which need no map
		if isInt && (n == 0 || number > u.numbers[n-1]) {
			u.numbers, u.isText = append(u.numbers, number), append(u.isText, false)
			return uint32(n)
		}
		for user, id := range u.numbers {
			u.ints[id] = uint32(user)
		}
	}
	user, known := u.ints[number]
	if !isInt {
		user, known = u.texts[text]
	}
	if known {
		return user
	}
	if user = uint32(len(u.numbers)); isInt {
		u.ints[number] = user
	} else {
		number, u.texts[strings.Clone(text)] = u.labels.Add(text), user
	}
	u.numbers, u.isText = append(u.numbers, number), append(u.isText, !isInt)
	return user
}

func (u *userIndex) form() form {
	if u.labels.Len() > 0 {
		return form{Type: textIDs}
	}
	return form{Type: intIDs}
}

func (u *userIndex) read(_ *Reader, dst *column.Cells, first int) error {
	keys := dst.Extend(first, len(u.numbers))
	if copy(keys, u.numbers); u.labels.Len() > 0 {
		for user := range keys {
			keys[user] = dst.Labels.Add(u.id(user))
		}
	}
	return nil
}
