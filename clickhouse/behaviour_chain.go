package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"profiled/clickhouse/chsql"
	"profiled/column"
	"profiled/expr"
)

// following goes through a user's moments, each a time and the steps that its events could fill, as events.Follow does.
// ClickHouse's windowFunnel will not do: it lets one event fill two steps, and orders the events of one moment.
//
// The fold carries, for each number of steps, the times of the chain that got so far and started last; and the times of
// the first chain that got farthest. A chain with `done` steps gets to `to` if the moment's events can fill the steps between
// with an event each. By Hall's theorem they can unless some of those steps have too few events among them.
const following = `arrayFold((state, moment) -> arrayMap(chains -> (chains,
		if(length(arrayLast(chain -> notEmpty(chain), chains)) > length(state.2), arrayLast(chain -> notEmpty(chain), chains), state.2)
	), [arrayMap(to -> arrayReverseSort(chain -> (notEmpty(chain), chain[1], chain = state.1[to], -arrayCount(t -> t = moment.1, chain)),
		arrayPushFront(arrayMap(
			done -> arrayResize(if(done = 0, [], state.1[done]), to, moment.1),
			arrayFilter(done -> (done = 0 OR notEmpty(state.1[done]) AND moment.1 - state.1[done][1] <= {window}) AND arrayAll(
				some -> arrayCount(mask -> bitAnd(mask, bitShiftLeft(some, done)) != 0, moment.2) >= bitCount(some),
				range(toInt64(1), bitShiftLeft(toInt64(1), to - done))
			), range(greatest(to - toInt64(length(moment.2)), 0), to))
		), state.1[to]))[1], range(toInt64(1), toInt64({steps} + 1)))])[1],
	arraySort(groupArray((time, masks))), (arrayWithConstant({steps}, emptyArrayInt64()), emptyArrayInt64())).2`

// follow is a query for each user, as who, with an event of a chain, and the times of the steps that they did.
func (r *eventReader) follow(params *chsql.Params, chain *expr.Chain) (string, error) {
	var logs, queries []string
	for _, step := range chain.Steps {
		if !slices.Contains(logs, step.Log) {
			logs = append(logs, step.Log)
		}
	}
	for _, log := range logs {
		query, err := r.stepEvents(params, chain, log)
		if queries = append(queries, query); err != nil {
			return "", err
		}
	}
	window := chain.Window
	if window < 0 {
		window = math.MaxInt64
	}
	times := strings.NewReplacer("{window}", params.Int(window), "{steps}", strconv.Itoa(len(chain.Steps))).Replace(following)
	return fmt.Sprintf("SELECT who, %s AS times FROM (SELECT who, time, groupArray(fills) AS masks FROM (%s) GROUP BY who, time) GROUP BY who",
		times, strings.Join(queries, " UNION ALL ")), nil
}

// stepEvents is a query for a log's events, each with a bit for every step that it could fill.
func (r *eventReader) stepEvents(params *chsql.Params, chain *expr.Chain, log string) (string, error) {
	var filters []expr.Cond
	for _, step := range chain.Steps {
		if step.Log == log {
			filters = append(filters, step.Where)
		}
	}
	from, where, err := r.matching(params, log, expr.AnyOf(filters...))
	var mask []string
	for i, step := range chain.Steps {
		if step.Log == log && err == nil {
			var passes string
			passes, err = from.Cond(step.Where)
			mask = append(mask, fmt.Sprintf("if(%s, %d, 0)", passes, 1<<i))
		}
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("SELECT %s AS who, time, toInt64(%s) AS fills %s", r.userKey().ofEvent, strings.Join(mask, " + "), from.from(where)), nil
}

// MedianGaps implements engine.Snapshot.
func (s *snapshot) MedianGaps(ctx context.Context, chain *expr.Chain, among expr.Cond) ([]float64, error) {
	r, params := s.events(), new(chsql.Params)
	users, err := r.selectIDs(ctx, params, among)
	if err != nil {
		return nil, err
	}
	progress, err := r.follow(params, chain)
	if err != nil {
		return nil, err
	}
	gaps := fmt.Sprintf("SELECT step, gap FROM (SELECT arrayDifference(times) AS gaps FROM (%s) WHERE toString(who) IN (%s)) ARRAY JOIN gaps AS gap, arrayEnumerate(gaps) AS step", progress, users)
	rows, err := r.rows(ctx, statement{"SELECT step, quantileExactInclusive(0.5)(gap / 1e6) FROM " + r.eachShard(gaps) + " WHERE step > 1 GROUP BY step", params},
		integer, column.Type{Kind: column.Float})
	medians := slices.Repeat([]float64{math.NaN()}, len(chain.Steps)-1)
	for _, row := range rows {
		medians[row[0].Key-2] = column.KeyFloat(row[1].Key)
	}
	return medians, cause(params, err)
}
