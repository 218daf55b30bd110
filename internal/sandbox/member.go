package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
)

// MemberCommand is the hidden command of the muster binary that runs a member. Its argument is the member's folder.
const MemberCommand = "sandbox-member"

const memberFile = "member.json"

// Member describes one member of a fleet.
type Member struct {
	Name string `json:"name"`
	// Bare leaves out nodes and workload controllers, so that statuses are the caller's to write.
	Bare bool `json:"bare,omitempty"`
	// Nodes is the number of nodes; zero means two.
	Nodes int `json:"nodes,omitempty"`
	// Capacity overrides parts of each node's 16 CPUs, 64 GiB and 250 pods.
	Capacity corev1.ResourceList `json:"capacity,omitempty"`
	// APIServerArgs are further kube-apiserver flags, such as --runtime-config.
	APIServerArgs []string `json:"apiServerArgs,omitempty"`
	// Address is the HOST:PORT that the member serves on. The fleet chooses it.
	Address string `json:"address"`
}

// Members describes n ordinary members: east, west, north, member4 and so on.
func Members(n int) []Member {
	members := make([]Member, n)
	for i := range members {
		members[i].Name = fmt.Sprintf("member%d", i+1)
		if names := []string{"east", "west", "north"}; i < len(names) {
			members[i].Name = names[i]
		}
	}
	return members
}

// ReadMember reads the description in a member's folder.
func ReadMember(dir string) (member Member, err error) {
	data, err := os.ReadFile(filepath.Join(dir, memberFile))
	if err != nil {
		return member, err
	}
	err = json.Unmarshal(data, &member)
	return member, err
}

func (m Member) write(dir string) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, memberFile), data, 0o600)
}
