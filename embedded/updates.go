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
