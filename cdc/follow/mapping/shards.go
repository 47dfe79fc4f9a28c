package mapping

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

var (
	shardRange = regexp.MustCompile(`^(\d+) *(?:[-–—~]|\.\.) *(\d+)$`)
	// shardName keeps a shard from being anything but a part of a name in the SQL that it is put into.
	shardName = regexp.MustCompile(`^[\pL\pN_]{1,63}$`)
)

// readShards reads names, numbers and ranges. They stay text, so 07 keeps its zero.
func (p *parser) readShards(n *yaml.Node) []string {
	var shards []string
	seen := map[string]bool{}
	for _, item := range splitAtCommas(p.Words(n)) {
		for _, shard := range p.expandShards(item) {
			if seen[strings.ToLower(shard)] {
				p.FailAt(item.Line, "shard %s is given twice", shard)
			}
			seen[strings.ToLower(shard)] = true
			shards = append(shards, shard)
		}
		if len(shards) > maxParts {
			break // addPart refuses them
		}
	}
	if len(shards) == 0 {
		p.FailAt(n.Line, "`shards` is empty; write a range such as 0-15, or leave it out")
	}
	return shards
}

// expandShards pads the numbers of a range to the width of its first: 00-15 gives 00, 01 and so on.
func (p *parser) expandShards(item input.Word) []string {
	text := width.Narrow.String(item.Text)
	ends := shardRange.FindStringSubmatch(text)
	if ends == nil {
		if !shardName.MatchString(text) {
			p.FailAt(item.Line, "%q is not a shard; write a range such as 0-15 or 00-15, or a list of numbers or names", rail.Clip(text))
		}
		return []string{text}
	}
	const highest = 999_999_999
	first := p.ParseNumber(input.Word{Text: ends[1], Line: item.Line}, 0, highest)
	last := p.ParseNumber(input.Word{Text: ends[2], Line: item.Line}, 0, highest)
	digits := len(ends[1])
	switch {
	case last < first || last-first >= maxParts:
		p.FailAt(item.Line, "the range %s should rise, and have at most %d shards", rail.Clip(text), maxParts)
		return nil
	case fmt.Sprintf("%0*d", digits, last) != ends[2]:
		p.FailAt(item.Line, "the ends of the range %s differ in their leading zeros; write it as 0-15 or as 00-15", rail.Clip(text))
	}
	var shards []string
	for shard := first; shard <= last; shard++ {
		shards = append(shards, fmt.Sprintf("%0*d", digits, shard))
	}
	return shards
}

// forShard returns an entry with {shard} filled in.
func (p *Part) forShard(shard string) Part {
	fill := strings.NewReplacer(shardField, shard).Replace
	part := Part{Query: fill(p.Query), WriteBack: map[rail.Status]string{}, Line: p.Line, file: p.file}
	for _, watch := range p.Watch {
		watch.Table = fill(watch.Table)
		part.Watch = append(part.Watch, watch)
	}
	for _, table := range p.Static {
		part.Static = append(part.Static, fill(table))
	}
	for step, statement := range p.WriteBack {
		part.WriteBack[step] = fill(statement)
	}
	return part
}

// refuseShardField fails if an entry without shards has a {shard}.
func (p *parser) refuseShardField(entry *Part, writeBack *yaml.Node) {
	refuse := func(text string, line int) {
		if strings.Contains(text, shardField) {
			p.FailAt(line, "%s is used, but the entry has no `shards`", shardField)
		}
	}
	refuse(entry.Query, entry.Line)
	for _, watch := range entry.Watch {
		refuse(watch.Table, watch.Line)
	}
	for _, statement := range entry.WriteBack {
		refuse(statement, writeBack.Line)
	}
}
