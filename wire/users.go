package wire

import (
	"encoding/json"
	"fmt"
	"strings"
)

// ID is a user's ID. Requests may give it as a string or as a whole number.
type ID string

// UnmarshalJSON implements json.Unmarshaler.
func (id *ID) UnmarshalJSON(data []byte) error {
	text := string(data)
	switch {
	case text[0] == '"' && !strings.Contains(text, `\`):
		*id = ID(strings.ToValidUTF8(text[1:len(text)-1], "\uFFFD"))
	case text[0] == '"':
		return json.Unmarshal(data, (*string)(id))
	case text == "null":
	case strings.Trim(text, "-0123456789") != "":
		return fmt.Errorf("the ID %.40s is neither a string nor a whole number", text)
	default:
		*id = ID(text)
	}
	return nil
}

// UnmarshalText takes an ID from the command line, where it has no quotes.
func (id *ID) UnmarshalText(text []byte) error {
	*id = ID(text)
	return nil
}

// HeaderIdempotencyKey makes a repeated request change nothing.
const HeaderIdempotencyKey = "Idempotency-Key"

// Idempotent is part of the requests that take an Idempotency-Key header.
type Idempotent struct {
	Key string `json:"-" name:"key" doc:"An idempotency key: the same request with it again changes nothing."`
}

// IdempotencyKey is where the header's value goes.
func (i *Idempotent) IdempotencyKey() *string { return &i.Key }

// UpdatesRequest is the request of Update.
type UpdatesRequest struct {
	Updates []UserUpdate `json:"updates"`
	Idempotent
}

// UserUpdate changes one user's tags: first set, then unset, add and remove.
type UserUpdate struct {
	ID     ID               `json:"id"`
	Set    map[string]Value `json:"set,omitempty" doc:"New values. A tag that nobody has yet is created."`
	Unset  []string         `json:"unset,omitempty"`
	Add    map[string]Value `json:"add,omitempty" doc:"Values to put in list tags: one, or an array."`
	Remove map[string]Value `json:"remove,omitempty" doc:"Values to take out of list tags."`
	Time   string           `json:"time,omitempty" doc:"When it happened. The default is now."`
}

// UpdatesReply is the reply of Update.
type UpdatesReply struct {
	Updated    int      `json:"updated"`
	Erased     int      `json:"erased" doc:"Updates of erased users, which were skipped."`
	Superseded int      `json:"superseded" doc:"Changes that are older than their tag's as-of, and so do not show."`
	Created    []string `json:"created,omitempty" doc:"The tags that are new."`
	Repeated   bool     `json:"repeated,omitempty" doc:"The Idempotency-Key had been seen, and nothing changed."`
}

// OneUser is a request that is just an ID.
type OneUser struct {
	ID string `json:"id,omitempty" arg:"" doc:"The user's ID."`
}

// EraseRequest is the request of Erase.
type EraseRequest struct {
	IDs []ID `json:"ids" arg:"" name:"id" doc:"The users to erase."`
}

// EraseReply is the reply of Erase and EraseUser.
type EraseReply struct {
	Erased int `json:"erased" doc:"How many of them the store had. All are kept out from now on."`
}

// PurgeReport is what a purge did.
type PurgeReport struct {
	Erased    int `json:"erased" doc:"The erased users whose data is now gone."`
	Reclaimed int `json:"reclaimed" doc:"Other users, whom nothing referred to."`
}
