package hold

import (
	"cmp"
	"container/heap"
)

// agenda gives the most urgent waiter first, and of equals the one that has waited longest. The
// zero value is empty.
type agenda struct {
	items  agendaItems
	latest map[*waiter]*agendaItem // Any other item of a waiter is left in the heap, and skipped.
}

type agendaItem struct {
	waiter *waiter
	dueS   float64
}

// put adds a waiter by its dueS, or moves it there.
func (a *agenda) put(w *waiter) {
	if item := a.latest[w]; item != nil && item.dueS == w.dueS {
		return
	}
	if a.latest == nil {
		a.latest = map[*waiter]*agendaItem{}
	}
	a.latest[w] = &agendaItem{w, w.dueS}
	heap.Push(&a.items, a.latest[w])
}

func (a *agenda) remove(w *waiter) {
	if delete(a.latest, w); a.isEmpty() {
		a.items = nil
	}
}

func (a *agenda) isEmpty() bool { return len(a.latest) == 0 }

// take gives nil if there is none.
func (a *agenda) take() *waiter {
	for len(a.items) > 0 {
		if item := heap.Pop(&a.items).(*agendaItem); a.latest[item.waiter] == item {
			a.remove(item.waiter)
			return item.waiter
		}
	}
	return nil
}

type agendaItems []*agendaItem

func (s agendaItems) Len() int       { return len(s) }
func (s agendaItems) Swap(i, j int)  { s[i], s[j] = s[j], s[i] }
func (s *agendaItems) Push(item any) { *s = append(*s, item.(*agendaItem)) }

func (s agendaItems) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(s[i].dueS, s[j].dueS), s[i].waiter.arrival.Compare(s[j].waiter.arrival)) < 0
}

func (s *agendaItems) Pop() any {
	last := len(*s) - 1
	item := (*s)[last]
	(*s)[last], *s = nil, (*s)[:last]
	return item
}
