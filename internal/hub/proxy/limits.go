package proxy

import "sync"

// DefaultStreams is how many watches, followed logs, shells and forwarded ports one user may have open through one replica.
const DefaultStreams = 100

// mostRequests bounds a user's other requests in flight. The API server's own limit leaves out all that the proxy takes.
const mostRequests = 500

// counter counts what each user has open.
type counter struct {
	mu   sync.Mutex
	open map[string]int
}

// acquire reports false if the user is at the limit. Otherwise release must follow.
func (c *counter) acquire(user string, limit int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[user] >= limit {
		return false
	}
	if c.open == nil {
		c.open = map[string]int{}
	}
	c.open[user]++
	return true
}

func (c *counter) release(user string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[user]--; c.open[user] == 0 {
		delete(c.open, user)
	}
}
