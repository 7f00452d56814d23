package expr

// Masked is the tree for a log: a ? stands for each number and string, and one for all those in a row of a list.
func (n *Node) Masked() *Node {
	masked := &Node{Op: n.Op, Text: n.Text, Negated: n.Negated}
	if n.Op == OpNumber || n.Op == OpString {
		return &Node{Op: OpNumber, Text: "?"}
	}
	for i, arg := range n.Args {
		arg = arg.Masked()
		if inList := i > 1 && (n.Op == OpIn || n.Op == OpHasAll); !inList || arg.Op != OpNumber || masked.Args[len(masked.Args)-1].Op != OpNumber {
			masked.Args = append(masked.Args, arg)
		}
	}
	return masked
}
