package application

import "slices"

// Index settles which application each mark means, once it has seen them all.
//
// A plain label says less than a tool's mark: it names no namespace but the object's own. So a labelled object joins the
// application of that name that a tool has put in its namespace, and a cluster-scoped one the only application of that name.
// Where there are several to choose from, it joins none.
type Index struct {
	tools map[ID]Tool
	// placed has, under a namespace and a name, the applications that a tool has given a part there.
	placed map[ID][]ID
	byName map[string][]ID
}

// NewIndex returns an index that has seen nothing.
func NewIndex() *Index {
	return &Index{tools: map[ID]Tool{}, placed: map[ID][]ID{}, byName: map[string][]ID{}}
}

// Add takes in the mark of an object in a namespace.
func (x *Index) Add(mark Mark, namespace string) {
	known, seen := x.tools[mark.ID]
	if !seen {
		x.byName[mark.Name] = append(x.byName[mark.Name], mark.ID)
	}
	if !seen || slices.Index(Tools, mark.Tool) < slices.Index(Tools, known) {
		x.tools[mark.ID] = mark.Tool
	}
	if place := (ID{namespace, mark.Name}); !mark.Tool.isLabel() && !slices.Contains(x.placed[place], mark.ID) {
		x.placed[place] = append(x.placed[place], mark.ID)
	}
}

// Resolve returns the application of an object whose mark was added, with the first of the tools that marked its parts.
func (x *Index) Resolve(mark Mark) Mark {
	id := x.resolve(mark.ID)
	return Mark{id, x.tools[id]}
}

func (x *Index) resolve(id ID) ID {
	if !x.tools[id].isLabel() {
		return id
	}
	candidates := x.placed[id]
	if id.Namespace == "" && len(candidates) == 0 {
		for _, other := range x.byName[id.Name] {
			if other != id && !slices.Contains(candidates, x.resolve(other)) {
				candidates = append(candidates, x.resolve(other))
			}
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return id
}

func (t Tool) isLabel() bool { return t == Instance || t == PartOf }
