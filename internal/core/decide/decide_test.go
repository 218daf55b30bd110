package decide_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/decide"
)

var errUnreadable = errors.New("it is not JSON")

// TestDecide tells a story of a workload that is wanted in east and west, and says what then happens in west.
func TestDecide(t *testing.T) {
	var (
		eastOnly      = only("east")
		stillUsed     = usedBy(decide.User{Binding: "web", MayUseIn: []string{"west"}})
		userPreserved = usedBy(decide.User{Binding: "web", Deleted: true, Preserve: true})
		userPrunes    = usedBy(decide.User{Binding: "web", PruneRetained: true})
		onePrunes     = usedBy(decide.User{Binding: "web", PruneRetained: true}, decide.User{Binding: "api"})
	)
	for name, s := range map[string]struct {
		*scene
		want string
	}{
		"a target gets its copy":             {play(web), "Apply/Target"},
		"not while the hub is suspended":     {play(web, hubSuspended), "Hold/DispatchSuspended"},
		"nor while its policy suspends that": {play(web, suspendedInWest), "Hold/DispatchSuspended"},
		"nothing goes out without a policy":  {play(web, noPolicy), ""},

		"what runs leaves a former target":   {play(web, stored, eastOnly), "Delete/NoLongerWanted"},
		"once its replacement is up":         {play(web, stored, only("east", "north")), "Apply/Draining"},
		"unless the hub is suspended":        {play(web, stored, eastOnly, hubSuspended), "Hold/DispatchSuspended"},
		"a mistyped name removes nothing":    {play(web, stored, only("wset")), "Apply/Target"},
		"nor a selector that matches none":   {play(web, byLabel, stored, allMislabelled), "Apply/Target"},
		"nor that of a federated object":     {play(fedWeb, byLabel, stored, allMislabelled), "Apply/Target"},
		"nor a deleted policy":               {play(web, stored, noPolicy), "Hold/DispatchSuspended"},
		"nor a deleted binding":              {play(web, stored, noPolicy, bindingDeleted), "Forget/BindingDeleted"},
		"nor a member that leaves the fleet": {play(web, stored, westUnjoined), "Forget/NotAMember"},

		"a claim is retained":                 {play(data, stored, eastOnly), "Retain/HoldsData"},
		"so is a kind whose rule says so":     {play(files, stored, eastOnly), "Retain/HoldsData"},
		"so is a version no longer served":    {play(pg, stored, eastOnly, westDropsType), "Retain/VersionNotServed"},
		"a retained copy is taken up again":   {play(data, stored, eastOnly, stored, only("east", "west")), "Apply/Target"},
		"or goes with its hub object":         {play(data, stored, eastOnly, stored, deleted), "Delete/Deletion"},
		"or with a prune":                     {play(data, stored, eastOnly, stored, pruned), "Delete/Prune"},
		"or with an evacuation":               {play(data, stored, eastOnly, stored, westEvacuating), "Delete/Evacuation"},
		"or when its policy wants that":       {play(data, stored, eastOnly, stored, pruning), "Delete/NoLongerWanted"},
		"a prune spares what is wanted again": {play(data, stored, eastOnly, stored, pruned, only("east", "west")), "Apply/Target"},
		"and what was never retained":         {play(data, stored, pruned, eastOnly), "Retain/HoldsData"},
		"one in use goes to the gate again":   {play(config, stored, eastOnly, stored, retainedInWest(work.InUse)), "Delete/NoLongerWanted"},
		"one that owns a claim does not":      {play(pg, stored, eastOnly, stored, retainedInWest(work.HoldsData)), "Retain/HoldsData"},

		"failover stops what runs":          {play(web, failover(policy.PurgeGracefully), stored, westTainted), "Delete/NoLongerWanted"},
		"purgeMode Never leaves it":         {play(web, failover(policy.PurgeNever), stored, westTainted), "Retain/PurgeNever"},
		"Directly takes a kind with data":   {play(files, failover(policy.PurgeDirectly), stored, westTainted), "Delete/NoLongerWanted"},
		"but never a claim":                 {play(data, failover(policy.PurgeDirectly), stored, westTainted), "Retain/HoldsData"},
		"a name off a FederatedNamespace":   {play(fedSpace, stored, eastOnly), "Delete/Placement"},
		"with a typo, that is only implied": {play(fedSpace, stored, only("east", "wset")), "Delete/NoLongerWanted"},
		"an unmatched selector is neither":  {play(fedSpace, stored, byLabel, allMislabelled), "Apply/Target"},

		"a deletion takes the copies":          {play(web, stored, deleted), "Delete/Deletion"},
		"not while the hub's delivery is off":  {play(web, stored, deleted, hubSuspended), "Hold/DispatchSuspended"},
		"not while others' finalizers hold it": {play(web, stored, terminating), "Apply/Target"},
		"in the foreground they go first":      {play(web, stored, terminating, inForeground), "Delete/Deletion"},
		"as those of a federated object do":    {play(fedWeb, stored, terminating), "Delete/Deletion"},
		"unless its options cannot be read":    {play(fedWeb, stored, terminating, badDeleteOption), "Hold/RemovalFailed"},
		"a new object takes the old copy up":   {play(data, stored, recreated), "Apply/Target"},
		"or else that goes, as was asked":      {play(data, stored, recreated, eastOnly), "Delete/Deletion"},
		"and does not drain":                   {play(web, stored, recreated, only("east", "north")), "Delete/Deletion"},

		"a promise releases the copies":       {play(web, preserving, stored, deleted), "Release/Preserved"},
		"before the binding has it":           {play(web, stored, justPromised, deleted), "Release/Preserved"},
		"after its policy is deleted":         {play(web, preserving, stored, noPolicy, stored, deleted), "Release/Preserved"},
		"after another policy takes over":     {play(web, preserving, stored, anotherPolicy, stored, deleted), "Release/Preserved"},
		"until the object is edited":          {play(web, preserving, stored, takenOver, edited, stored, deleted), "Delete/Deletion"},
		"not by an edit made before that":     {play(web, preserving, stored, edited, anotherPolicy, stored, deleted), "Release/Preserved"},
		"the policy can withdraw it":          {play(web, preserving, stored, notPreserving, stored, deleted), "Delete/Deletion"},
		"it outlasts a new object's coming":   {play(web, preserving, stored, recreated, notPreserving, eastOnly), "Release/Preserved"},
		"it frees no retained copy":           {play(data, preserving, stored, onlyRetained, noPolicy), "Retain/HoldsData"},
		"it does not stop an evacuation":      {play(data, preserving, only("west"), stored, noPolicy, westEvacuating), "Delete/Evacuation"},
		"a policy that takes over moves none": {play(web, preserving, stored, anotherPolicy, eastOnly), "Retain/Preserved"},
		"its own policy still moves them":     {play(web, preserving, stored, eastOnly), "Delete/NoLongerWanted"},

		"a dependency goes where it is named": {play(config, noPolicy, neededInWest), "Apply/Target"},
		"and not where it only may be used":   {play(config, noPolicy, stillUsed), ""},
		"it stays while old pods may use it":  {play(config, noPolicy, neededInWest, stored, stillUsed), "Apply/Target"},
		"or its own policy drains it":         {play(config, stored, only("east", "north"), neededInWest), "Apply/Target"},
		"it leaves once nothing names it":     {play(config, noPolicy, neededInWest, stored, usedBy()), "Delete/NoLongerWanted"},
		"it stays with a preserved user":      {play(config, noPolicy, neededInWest, stored, userPreserved), "Release/Preserved"},
		"a claim that is not named stays":     {play(data, noPolicy, neededInWest, stored, usedBy()), "Retain/HoldsData"},
		"unless its user wants data removed":  {play(data, noPolicy, neededInWest, stored, userPrunes), "Delete/NoLongerWanted"},
		"which takes the word of each user":   {play(data, noPolicy, neededInWest, stored, onePrunes), "Retain/HoldsData"},
	} {
		_, got, _ := strings.Cut(summary(s.decide()), "west ")
		if got != s.want {
			t.Errorf("%s: got %q, want %q", name, got, s.want)
		}
	}
}

func TestRecordFirst(t *testing.T) {
	for name, s := range map[string]struct {
		*scene
		want bool
	}{
		"a new workload":       {play(web), true},
		"a new cluster":        {play(web, stored, only("east", "north", "west")), true},
		"a new object":         {play(web, stored, recreated), true},
		"a new promise":        {play(web, stored, preserving), true},
		"a new user":           {play(config, stored, neededInWest), true},
		"a prune that is void": {play(data, stored, only("east"), stored, pruned, stored, only("east", "west")), true},
		"a removal":            {play(web, stored, only("east")), true},
		"a failover":           {play(web, failover(policy.PurgeDirectly), stored, westTainted), true},
		"no room":              {play(web, dividing, stored, westFull), true},
		"a move that is known": {play(web, dividing, stored, westFull, stored), false},
		"no change":            {play(web, stored), false},
		"an edit":              {play(web, stored, edited), false},
		"a deletion":           {play(web, stored, deleted), false},
	} {
		if got := s.decide().RecordFirst(&s.binding); got != s.want {
			t.Errorf("%s: got %t, want %t", name, got, s.want)
		}
	}
}

func TestADeletionCoversAnEditThatWasNeverRecorded(t *testing.T) {
	s := play(fedWeb, stored, edited, terminating)
	if got := s.decide().Spec.Resource.Generation; got != s.object.generation {
		t.Errorf("the binding has generation %d, so a copy of generation %d would be left as newer", got, s.object.generation)
	}
}

func TestTheBindingNamesAClusterUntilTheCopyIsGone(t *testing.T) {
	d := play(config, stored, deleted).decide()
	spec := d.SpecAfter(map[string]decide.Result{"east": {Gone: true}, "west": {Going: true}})
	if !reflect.DeepEqual(spec.Named(), []string{"west"}) || d.Ends(&spec) {
		t.Errorf("with a copy in west it names %v, and ends: %t", spec.Named(), d.Ends(&spec))
	}
	if spec = d.SpecAfter(map[string]decide.Result{"east": {Gone: true}, "west": {Gone: true}}); !d.Ends(&spec) {
		t.Errorf("with no copy left it goes on, and names %v", spec.Named())
	}
}
