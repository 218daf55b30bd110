//go:build long && !linux

package nodes

import "testing"

func TestRealNodes(t *testing.T) { t.Skip("real nodes need Linux") }
