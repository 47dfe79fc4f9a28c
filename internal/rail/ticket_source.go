package rail

import "iter"

// SourcesToSearch yields each of a cluster's sources once, starting with the one most likely to hold
// the ticket. An id that seatgrid gave out has its source in bits 48 to 51, but other programs
// choose their own ids.
func (id TicketID) SourcesToSearch(sources int) iter.Seq[Source] {
	return func(yield func(Source) bool) {
		likeliest := int(uint64(id) >> 48 % MaxSources)
		for i := range sources {
			if !yield(Source((likeliest + i) % sources)) {
				return
			}
		}
	}
}
