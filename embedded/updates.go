package embedded

import (
	"bytes"
	"context"
	"slices"

	"profiled/column"
	"profiled/engine"
	"profiled/internal/fault"
	"profiled/tagstore"
)

var errKeyReused = fault.Conflict.Errorf("this Idempotency-Key has been used for a request with other content")

// Update implements engine.Engine.
func (e *Engine) Update(ctx context.Context, updates *engine.Updates) (result engine.Updated, err error) {
	request := &entry{kind: updatesRecord}
	if updates.Key != "" {
		request.receipt = tagstore.NewReceipt(updates.Key, updates.Digest, e.Now())
	}
	request.apply = func(next *state) ([]byte, error) {
		now := e.Now().UnixMicro()
		for _, tag := range updates.Tags {
			if err := e.checkRetyping(next, tag.Field); err != nil {
				return nil, err
			}
			for i := range tag.Ops {
				if tag.Ops[i].Time == 0 || tag.Ops[i].Time > now {
					tag.Ops[i].Time = now
				}
			}
		}
		// Others wait for this request too, so it does not stop with its own caller.
		if result, err = e.applyUpdates(context.WithoutCancel(ctx), next, updates); err != nil {
			return nil, err
		}
		var record bytes.Buffer
		err := tagstore.WriteUpdates(&record, updates, request.receipt)
		return record.Bytes(), err
	}
	err = e.append(request)
	result.Repeated = request.repeated
	return result, err
}

// applyUpdates adds updates to the next state. It takes the erased users out of them, so that the log never has those.
func (e *Engine) applyUpdates(ctx context.Context, next *state, updates *engine.Updates) (result engine.Updated, err error) {
	live, _ := next.pin.Find("")
	versions := make([]*tagstore.Version, len(updates.Tags))
	for i, tag := range updates.Tags {
		if versions[i], err = next.version(&live, tag.Name); err != nil {
			return result, err
		}
	}
	assignment, err := e.admit(ctx, next, column.IDCells(updates.IDs), len(updates.IDs))
	if err != nil {
		return result, err
	}
	ordinals := assignment.Ordinals
	for i, ordinal := range ordinals {
		if ordinal == column.Nowhere {
			updates.IDs[i] = ""
		}
	}
	result.Erased = assignment.Erased
	for i := range updates.Tags {
		tag := &updates.Tags[i]
		if tag.Ops = slices.DeleteFunc(tag.Ops, func(op engine.Op) bool { return ordinals[op.User] == column.Nowhere }); len(tag.Ops) == 0 {
			continue
		}
		ops := make([]tagstore.Op, len(tag.Ops))
		for j, op := range tag.Ops {
			if ops[j] = (tagstore.Op{Time: op.Time, Value: op.Value, Ordinal: ordinals[op.User], Kind: op.Kind}); !versions[i].Counts(&ops[j]) {
				result.Superseded++
			}
		}
		patch := next.patches[column.Fold(tag.Name)]
		if patch == nil {
			patch = &tagstore.Patch{Name: tag.Name}
		}
		next.patches[column.Fold(tag.Name)] = patch.With(tag.Type, ops)
	}
	return result, nil
}

// checkRetyping refuses updates that would give a tag without a file a type that cannot hold its earlier ones: a float
// after long integers, or any other kind than a concurrent request has just given it.
func (e *Engine) checkRetyping(st *state, field column.Field) error {
	live, _ := st.pin.Find("")
	patch := st.patches[column.Fold(field.Name)]
	tag, loaded := live.Tag(field.Name)
	if patch == nil || loaded {
		return nil
	}
	before := patch.Type(column.Type{}, micros(tag.Since))
	after, ok := column.Join(before, field.Type)
	if before.Kind == 0 || ok && (after.Kind != column.Float || before.Kind == column.Float) {
		return nil
	}
	clock := column.NewClock(e.zone)
	for op := range patch.All {
		if from := patch.Types[op.Type]; op.HasValue() && op.Time >= micros(tag.Since) {
			if _, fits := from.Converter(field.Type, clock)(op.Value); !fits || !ok {
				return fault.Conflict.Errorf("%s is of type %s, and would lose values as %s. Nothing changed", field.Name, before, field.Type)
			}
		}
	}
	return nil
}
