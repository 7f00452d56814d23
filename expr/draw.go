package expr

import "github.com/zeebo/xxh3"

// Draw is the lot by which samples and splits choose a user, from the XXH3 hash of the ID's text. It mixes the seed in
// as ClickHouse's intHash64 does, so that both engines choose the same users.
func Draw(idHash, seed uint64) uint64 {
	x := idHash ^ seed ^ 0x4cf2d2baae6da887
	x = (x ^ x>>33) * 0xff51afd7ed558ccd
	x = (x ^ x>>33) * 0xc4ceb9fe1a85ec53
	return x ^ x>>33
}

// DrawSeed is a seed of its own kind, so that a split never follows a sample.
func (a *Arm) DrawSeed() uint64 { return xxh3.HashString("split " + a.Seed) }
