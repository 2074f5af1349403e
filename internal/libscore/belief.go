package libscore

// #include <sunward/belief.h>
import "C"

// Doubts is what libscore ignores of a pod's statements.
type Doubts struct {
	Text          string // A sentence for each. Empty if all are believed.
	TooManyStarts bool   // Its start-up energy must be kept out of the books.
}

// PodDoubts has none for a pod that the cluster does not count.
func (c *Cluster) PodDoubts(pod Pod) Doubts {
	var l loan
	defer l.Unpin()
	var doubts C.unsigned
	var text [C.SW_DOUBTS_TEXT_SIZE]C.char
	if C.sw_cluster_pod_doubts(c.c, l.pod(pod), &doubts, &text[0]) != C.SW_OK {
		return Doubts{}
	}
	return Doubts{C.GoString(&text[0]), doubts&C.SW_DOUBT_STARTS != 0}
}
