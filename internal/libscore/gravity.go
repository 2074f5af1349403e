package libscore

// #include <sunward/gravity.h>
import "C"

// LinksRule says what ValidLinks accepts.
const LinksRule = C.SW_LINKS_RULE

// ValidLinks checks the text of a pod's links.
func ValidLinks(text string) bool {
	var l loan
	defer l.Unpin()
	return C.sw_links_check(l.text(text)) == C.SW_OK
}

// ScopeLinks names each group in a pod's links NAMESPACE/NAME.
func ScopeLinks(text, namespace string) (string, error) {
	var l loan
	defer l.Unpin()
	var scoped [C.SW_NAME_SIZE]C.char
	if err := check(C.sw_links_scope(l.text(text), l.text(namespace), &scoped[0])); err != nil {
		return "", err
	}
	return C.GoString(&scoped[0]), nil
}
