//go:build !linux

package bits

// AdviseHugePages does nothing here.
func AdviseHugePages([]byte) {}
