// Package wire handles API values in the form in which servers store and send them.
package wire

import (
	"bytes"
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient has encoding/json/v2, which skips a value several times faster than its forerunner, take all that that does.
var Lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Equal reports whether two values have the same JSON, in which an empty list is an absent one and times have whole seconds.
func Equal[T any](a, b T) bool {
	first, _ := json.Marshal(a) // API types always encode
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
