package libscore

// #include <sunward/baseline.h>
// #include <sunward/policy.h>
import "C"

import "errors"

// DefaultPolicy names the policy for those who choose none.
const DefaultPolicy = C.SW_DEFAULT_POLICY

// Policy is a placement policy with its parameters. Set them before sharing it.
type Policy struct{ c *C.sw_policy }

// PolicyNames lists every policy.
func PolicyNames() []string {
	var names []string
	for {
		name := C.sw_policy_name_at(C.size_t(len(names)))
		if name == nil {
			return names
		}
		names = append(names, C.GoString(name))
	}
}

// IsBaseline says whether the name is one of the baselines, which run only offline.
func IsBaseline(name string) bool {
	var l loan
	defer l.Unpin()
	return bool(C.sw_baseline_exists(l.text(name)))
}

// NewPolicy gives ErrNotFound for an unknown name.
func NewPolicy(name string) (*Policy, error) {
	var l loan
	defer l.Unpin()
	var c *C.sw_policy
	if err := check(C.sw_policy_new(l.text(name), &c)); err != nil {
		return nil, err
	}
	return &Policy{c}, nil
}

// Close frees the policy, which nothing may be using.
func (p *Policy) Close() {
	C.sw_policy_free(p.c)
	p.c = nil
}

// Name is the name that the policy was made with.
func (p *Policy) Name() string { return C.GoString(C.sw_policy_name(p.c)) }

// Set sets a parameter from its text. The error says what would have been accepted.
func (p *Policy) Set(parameter, value string) error {
	var l loan
	defer l.Unpin()
	var why [512]C.char
	err := check(C.sw_policy_set(p.c, l.text(parameter), l.text(value), &why[0], C.size_t(len(why))))
	if err != nil && why[0] != 0 {
		return errors.New(C.GoString(&why[0]))
	}
	return err
}
