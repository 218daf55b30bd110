package nodes

import (
	"testing"
	"time"
)

func TestInterpret(t *testing.T) {
	shell := func(script string) []string { return []string{"/bin/sh", "-c", script} }
	for _, test := range []struct {
		command     []string
		job, server run
	}{
		{nil, run{}, run{lasts: forever}},
		{[]string{"nginx", "-c", "/etc/nginx.conf"}, run{}, run{lasts: forever}},
		{[]string{"app", "--debug", "false"}, run{}, run{lasts: forever}},
		{[]string{"/bin/false"}, run{exitCode: 1}, run{exitCode: 1}},
		{[]string{"sleep", "2m"}, run{lasts: 2 * time.Minute}, run{lasts: 2 * time.Minute}},
		{[]string{"sleep", "infinity"}, run{lasts: forever}, run{lasts: forever}},
		{[]string{"sleep", "99999999999999"}, run{lasts: forever}, run{lasts: forever}},
		{shell("sleep 5; exit 3"), run{lasts: 5 * time.Second, exitCode: 3}, run{lasts: 5 * time.Second, exitCode: 3}},
		{shell("echo no >&2\nexit 2\n"), run{exitCode: 2}, run{exitCode: 2}},
		{shell("migrate || exit 1"), run{}, run{lasts: forever}},
		{shell("false && exit 0"), run{exitCode: 1}, run{exitCode: 1}},
		{shell("sleep 1 && serve"), run{lasts: time.Second}, run{lasts: forever}},
		{shell("while true; do sleep 1; done"), run{lasts: forever}, run{lasts: forever}},
	} {
		if got := interpret(test.command, false); got != test.job {
			t.Errorf("%q in a Job: got %+v, want %+v", test.command, got, test.job)
		}
		if got := interpret(test.command, true); got != test.server {
			t.Errorf("%q in a server: got %+v, want %+v", test.command, got, test.server)
		}
	}
}
