package mapping

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/input/trainglob"
	"github.com/seatgrid/seatgrid/internal/input/yamlfile"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// MaxBytes is the size of the largest mapping.
	MaxBytes = 1 << 20
	// MaxDatabases is how many databases a cluster can follow.
	MaxDatabases = 64

	maxParts           = 4096
	maxExpandedBytes   = 64 << 20 // of SQL, once it is repeated for each shard
	defaultPublication = "seatgrid"
	shardField         = "{shard}"
)

var (
	fileKind = yamlfile.Kind{Name: "mapping", MaxBytes: MaxBytes, IfEmpty: "it needs `databases` and `tickets`"}

	databaseName    = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,39}$`)
	publicationName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
)

type parser struct {
	*yamlfile.Reader
	mapping       Mapping
	expandedBytes int
	partsByTable  map[string]int
}

// Parse reads a mapping. Its error is an *input.FileError, which calls the file by the given name.
func Parse(name string, text []byte) (*Mapping, error) {
	reader, root, err := yamlfile.Open(name, text, fileKind)
	if err != nil {
		return nil, err
	}
	p := parser{Reader: reader, partsByTable: map[string]int{}}
	fields := p.Fields(root, "databases!", "publication", "trains", "tickets!")
	p.readDatabases(fields["databases"])
	p.readPublication(fields["publication"])
	p.readTrains(fields["trains"])
	for _, entry := range p.List(fields["tickets"]) {
		p.readEntry(entry)
	}
	if p.Err == nil && len(p.mapping.Parts) == 0 {
		p.FailAt(fields["tickets"].Line, "`tickets` needs at least one entry")
	}
	if p.Err != nil {
		return nil, p.Err
	}
	return &p.mapping, nil
}

func (p *parser) readDatabases(n *yaml.Node) {
	names := map[string]string{} // by address
	for _, pair := range p.Pairs(n) {
		name, url := pair.Key, p.Word(pair.Value)
		if !databaseName.MatchString(name.Text) {
			p.FailAt(name.Line, "a database's name is up to 40 letters, digits, dots, hyphens and underscores, as in `north: postgres://reader@db1/sales`")
		}
		address, err := checkURL(url.Text)
		if err != nil {
			p.FailAt(url.Line, "database %s: %v", name.Text, err)
		}
		if other, repeated := names[address]; repeated {
			p.FailAt(url.Line, "%s is the same database as %s, so its tickets would count twice", name.Text, other)
		}
		names[address] = name.Text
		p.mapping.Databases = append(p.mapping.Databases, Database{Name: name.Text, URL: url.Text})
	}
	if count := len(p.mapping.Databases); n != nil && (count == 0 || count > MaxDatabases) {
		p.FailAt(n.Line, "`databases` needs from 1 to %d entries", MaxDatabases)
	}
}

func (p *parser) readPublication(n *yaml.Node) {
	p.mapping.Publication = defaultPublication
	if n == nil {
		return
	}
	// Postgres folds a name that is not in quotes, so this is the name that CREATE PUBLICATION gave.
	p.mapping.Publication = strings.ToLower(p.Word(n).Text)
	if !publicationName.MatchString(p.mapping.Publication) {
		p.FailAt(n.Line, "a publication's name is up to 63 letters, digits and underscores, and starts with no digit")
	}
}

func (p *parser) readTrains(n *yaml.Node) {
	globs := []input.Word{{Text: "*"}}
	if n != nil {
		globs = splitAtCommas(p.Words(n))
	}
	if len(globs) == 0 {
		p.FailAt(n.Line, "`trains` needs at least one glob; leave it out to follow every train")
	}
	p.mapping.pattern = trainglob.Parse(globs, &p.Faults)
	for _, glob := range globs {
		p.mapping.Trains = append(p.mapping.Trains, glob.Text)
	}
}

// splitAtCommas lets a list be written without its brackets.
func splitAtCommas(words []input.Word) []input.Word {
	var items []input.Word
	for _, word := range words {
		for item := range strings.FieldsFuncSeq(word.Text, func(r rune) bool { return strings.ContainsRune(",，、", r) }) {
			items = append(items, input.Word{Text: strings.TrimSpace(item), Line: word.Line})
		}
	}
	return items
}

func (p *parser) readEntry(n *yaml.Node) {
	fields := p.Fields(n, "shards", "query!", "watch!", "static", "write_back")
	if p.Err != nil {
		return
	}
	entry := Part{
		Line: fields["query"].Line, file: p.File,
		Query:     p.readQuery(fields["query"]),
		Watch:     p.readWatch(fields["watch"]),
		WriteBack: p.readWriteBack(fields["write_back"]),
	}
	for _, table := range splitAtCommas(p.Words(fields["static"])) {
		entry.Static = append(entry.Static, table.Text)
	}
	if p.Err != nil {
		return
	}
	if fields["shards"] == nil {
		p.refuseShardField(&entry, fields["write_back"])
		p.addPart(entry)
		return
	}
	if !strings.Contains(entry.Query, shardField) {
		p.FailAt(entry.Line, "the entry has `shards`, but its query has no %s, so each ticket would count once for each shard", shardField)
	}
	for _, shard := range p.readShards(fields["shards"]) {
		if p.Err == nil {
			p.addPart(entry.forShard(shard))
		}
	}
}

// ticketTable returns the watched table that carries the ticket. Among several or none, it is the first by name.
func (p *Part) ticketTable() string {
	var all, carrying []string
	for _, watch := range p.Watch {
		all = append(all, watch.Table)
		if slices.ContainsFunc(watch.Keys, func(k Key) bool { return strings.EqualFold(k.Carrier, place.Ticket.String()) }) {
			carrying = append(carrying, watch.Table)
		}
	}
	if len(carrying) > 0 {
		return slices.Min(carrying)
	}
	return slices.Min(all)
}

func (p *parser) addPart(part Part) {
	part.Name = part.ticketTable()
	p.partsByTable[part.Name]++
	if count := p.partsByTable[part.Name]; count > 1 {
		part.Name += "#" + strconv.Itoa(count)
	}
	p.mapping.Parts = append(p.mapping.Parts, part)
	p.expandedBytes += len(part.Query)
	for _, watch := range part.Watch {
		p.expandedBytes += len(watch.Table)
	}
	for _, text := range slices.AppendSeq(slices.Clone(part.Static), maps.Values(part.WriteBack)) {
		p.expandedBytes += len(text)
	}
	if len(p.mapping.Parts) > maxParts || p.expandedBytes > maxExpandedBytes {
		p.FailAt(part.Line, "with its shards filled in, a mapping may have at most %d queries and %d MiB of SQL", maxParts, maxExpandedBytes>>20)
	}
}

func (p *parser) readWatch(n *yaml.Node) []Watch {
	var watches []Watch
	for _, table := range p.Pairs(n) {
		watch := Watch{Table: table.Key.Text, Line: table.Key.Line}
		for _, key := range p.Pairs(table.Value) {
			if key.Value.Value == "" {
				break
			}
			watch.Keys = append(watch.Keys, Key{Column: key.Key.Text, Carrier: p.Word(key.Value).Text})
		}
		if len(watch.Keys) == 0 || len(watch.Keys) < len(p.Pairs(table.Value)) {
			p.FailAt(watch.Line, "give each column of the key of %s with the query's column that carries it, as in {id: ticket}", rail.Clip(watch.Table))
		}
		watches = append(watches, watch)
	}
	if len(watches) == 0 {
		p.FailAt(n.Line, "`watch` needs every table that the query reads")
	}
	return watches
}

func (p *parser) readWriteBack(n *yaml.Node) map[rail.Status]string {
	statements := map[rail.Status]string{}
	fields := p.Fields(n, "collected", "entered", "exited")
	for _, step := range []rail.Status{rail.Collected, rail.Entered, rail.Exited} {
		statement, given := fields[step.String()]
		if statement != nil {
			statements[step] = p.readWriteBackStatement(statement)
		} else if given {
			p.FailAt(n.Line, "write_back's `%s` has no statement; give one, or remove the key", step)
		}
	}
	return statements
}
