package libscore

/*
#include <sunward/shortlist.h>

static sw_shortlist_terms shortlist_terms_init(void) { return (sw_shortlist_terms)SW_SHORTLIST_TERMS_INIT; }
*/
import "C"

// ShortlistTerms is sw_shortlist_terms.
type ShortlistTerms struct{ Weight, Reach int }

// ListedNode is sw_listed_node.
type ListedNode struct {
	ID    NodeID
	Score uint8
	Leads bool
}

// Shortlist fails if the list would be longer than `limit`. No candidates mean every node.
func (c *Cluster) Shortlist(request Request, terms ShortlistTerms, limit int) ([]ListedNode, error) {
	var l loan
	defer l.Unpin()
	in := C.shortlist_terms_init()
	in.weight, in.reach = C.int(terms.Weight), C.int(terms.Reach)
	if terms.Reach == 0 {
		limit = min(limit, C.SW_SHORTLIST_PLAIN_MAX)
	}
	out := make([]C.sw_listed_node, max(limit, 1))
	var count C.size_t
	if err := check(C.sw_cluster_shortlist(c.c, l.request(request), &in, &out[0], C.size_t(limit), &count)); err != nil {
		return nil, err
	}
	nodes := make([]ListedNode, count)
	for i := range nodes {
		nodes[i] = ListedNode{NodeID(out[i].node), uint8(out[i].score), bool(out[i].leads)}
	}
	return nodes, nil
}
