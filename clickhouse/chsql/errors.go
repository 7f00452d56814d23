package chsql

import (
	"regexp"
	"strconv"

	"profiled/expr"
	"profiled/internal/fault"
)

var (
	overflow = regexp.MustCompile(`DB::Exception: overflow (\d+)`)
	// tooLarge has the codes of TOO_DEEP_AST, TOO_BIG_AST and TOO_DEEP_RECURSION.
	tooLarge = regexp.MustCompile(`Code: (167|168|306)\. `)
)

// Cause turns ClickHouse's report of a problem with the user's expression into ours. Any other error stays as it is.
func (ps *Params) Cause(err error) error {
	if err == nil {
		return nil
	}
	if found := overflow.FindStringSubmatch(err.Error()); found != nil {
		if n, _ := strconv.Atoi(found[1]); n < len(ps.checked) {
			return &expr.OverflowError{Call: ps.checked[n]}
		}
	} else if tooLarge.MatchString(err.Error()) {
		return fault.Invalid.Errorf("the expression has too many steps of arithmetic in a row for ClickHouse; load part of it as a tag")
	}
	return err
}
