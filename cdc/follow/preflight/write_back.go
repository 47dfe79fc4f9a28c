package preflight

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/source"
)

// writeTarget finds the command and the table of a plain UPDATE or INSERT.
var writeTarget = regexp.MustCompile(`(?i)^(update|insert)\s+(?:into\s+|only\s+)?((?:"[^"]+"|[\pL\pN_.$])+)`)

// checkWriteBack has Postgres plan each statement, which checks its rights and changes nothing. A missing right
// is only a warning, because the counts do not depend on it and the marks wait.
func (c *checker) checkWriteBack(ctx context.Context, part *mapping.Part) error {
	for _, step := range slices.Sorted(maps.Keys(part.WriteBack)) {
		statement := part.WriteBack[step]
		_, err := c.explain(ctx, statement, 1, "")
		switch {
		case isDenial(err):
			c.warn("role %s may not run write_back's `%s`, so those gate marks will wait", c.role, step)
			if target := writeTarget.FindStringSubmatch(statement); target != nil {
				c.advise("GRANT %s ON %s TO %s;", strings.ToUpper(target[1]), target[2], c.role)
			}
		case source.SQLState(err) != "":
			return part.Fault(part.Line, "Postgres refuses write_back's `%s`: %v", step, mapping.SafeError(err))
		case err != nil:
			return err
		}
	}
	return nil
}
