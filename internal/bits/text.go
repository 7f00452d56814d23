package bits

import "bytes"

// Index is bytes.Index for a part that is not empty. It keeps its speed where the part's first byte is common.
func Index(data, part []byte) int {
	passed := 0
	if places := (len(data) - len(part) + 1) &^ 31; vector && places > 0 {
		if passed = indexAVX2(&data[0], places, &part[0], len(part)-1); passed < places {
			return passed
		}
	}
	if at := bytes.Index(data[passed:], part); at >= 0 {
		return passed + at
	}
	return -1
}
