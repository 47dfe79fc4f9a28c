package api

import (
	"strings"

	"github.com/gin-gonic/gin"
)

// noStore is shared by all replies, to spare each an allocation.
var noStore = []string{"no-store"}

// forbidCaching keeps a reply out of every cache. A proxy that is told to cache stores any reply
// that does not say otherwise, and serves it to callers with another key or none.
func forbidCaching(c *gin.Context) { c.Writer.Header()["Cache-Control"] = noStore }

// asksForFreshness reports whether a query string says how fresh its answer must be. A stored
// answer would break that promise.
func asksForFreshness(rawQuery string) bool {
	for pair := range strings.SplitSeq(rawQuery, "&") {
		name, _, _ := strings.Cut(pair, "=")
		switch name {
		case "consistent", "after", "max_staleness":
			return true
		}
	}
	return false
}
