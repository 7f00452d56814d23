//go:build !linux

package bits

func adviseHugePages([]byte) {}
