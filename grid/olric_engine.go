package grid

import (
	"errors"
	"log"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/olric-data/olric/pkg/storage"
)

var errReadOnly = errors.New("seatgrid's map changes only through the change stream")

// anchorKeys holds one key from each partition.
//
// Olric keeps a partition's entries in a fragment, which has a storage engine of its own. It creates
// the fragment at the first Put, and never tells the engine which partition it serves. So each primary
// puts the partition's anchor key. That creates the fragment, and the engine learns its partition from
// the key's hash. Nothing is stored.
var anchorKeys = sync.OnceValue(func() (keys [Partitions]string) {
	missing := Partitions
	for i := 0; missing > 0; i++ {
		key := "anchor" + strconv.Itoa(i)
		if p := HashKey([]byte(key)).Partition(); keys[p] == "" {
			keys[p] = key
			missing--
		}
	}
	return keys
})

// engine is the storage engine of one Olric fragment. It shows Olric this node's copies of the
// partition, and refuses every write but that of the anchor key.
type engine struct {
	grid *Grid
	// anchored is member.anchored, which all of a member's engines share.
	anchored *[Partitions]atomic.Bool

	// Olric's lock on the fragment guards the rest.
	partition Partition
	bound     bool // set once the anchor key has told the partition
	primary   bool // set if the anchor came by Put; a backup's comes by PutRaw
}

func (e *engine) Fork(*storage.Config) (storage.Engine, error) {
	return &engine{grid: e.grid, anchored: e.anchored}, nil
}

func (e *engine) Put(hkey uint64, _ storage.Entry) error {
	if err := e.PutRaw(hkey, nil); err != nil {
		return err
	}
	e.primary = true
	e.anchored[e.partition].Store(true)
	return nil
}

func (e *engine) PutRaw(hkey uint64, _ []byte) error {
	p := Hash(hkey).Partition()
	if Hash(hkey) != HashKey([]byte(anchorKeys()[p])) {
		return errReadOnly
	}
	e.partition = p
	e.bound = true
	return nil
}

func (e *engine) Destroy() error {
	if e.primary {
		e.anchored[e.partition].Store(false)
	}
	return nil
}

// Get joins the values that the sources hold under one key. The timestamp is the position, so
// that Olric prefers the newer of two copies.
func (e *engine) Get(hkey uint64) (storage.Entry, error) {
	var found entry
	p := Hash(hkey).Partition()
	for source := range e.grid.sources {
		// Finding a passenger by hash alone reads the whole table, so queries must not wait for it.
		e.grid.sources[source].Scan(func(copies *Copies) { found.addFrom(&copies[p], Hash(hkey)) })
	}
	if found.key == "" {
		return nil, storage.ErrKeyNotFound
	}
	return &found, nil
}

// addFrom appends the value that a copy holds under a hash, unless the copy is within a transaction.
func (e *entry) addFrom(c *Copy, hash Hash) {
	if !c.Present() || c.Position.Part != 0 {
		return
	}
	for _, entries := range c.Entries {
		if key, value, ok := entries.Get(hash); ok {
			e.key = key
			e.value = append(e.value, value...)
			e.timestamp = max(e.timestamp, c.Position.Time)
		}
	}
}

// Stats counts the anchor while the partition is owned, or Olric would destroy an empty fragment.
func (e *engine) Stats() (stats storage.Stats) {
	if !e.bound {
		return stats
	}
	if e.grid.Owned().Has(e.partition) {
		stats.Length++
	}
	for source := range e.grid.sources {
		e.grid.sources[source].View(func(copies *Copies) {
			if c := &copies[e.partition]; c.Present() {
				for _, entries := range c.Entries {
					stats.Length += entries.Len()
				}
			}
		})
	}
	return stats
}

func (e *engine) GetRaw(hkey uint64) ([]byte, error) {
	found, err := e.Get(hkey)
	if err != nil {
		return nil, err
	}
	return found.Encode(), nil
}

func (e *engine) GetKey(hkey uint64) (string, error) {
	found, err := e.Get(hkey)
	if err != nil {
		return "", err
	}
	return found.Key(), nil
}

func (e *engine) Check(hkey uint64) bool {
	_, err := e.Get(hkey)
	return err == nil
}

func (*engine) Name() string            { return DMap }
func (*engine) NewEntry() storage.Entry { return &entry{} }

// Entries never expire or compact through Olric, and nobody else may change them.

func (*engine) SetConfig(*storage.Config)              {}
func (*engine) SetLogger(*log.Logger)                  {}
func (*engine) Start() error                           { return nil }
func (*engine) Close() error                           { return nil }
func (*engine) Compaction() (bool, error)              { return true, nil }
func (*engine) GetTTL(uint64) (int64, error)           { return 0, nil }
func (*engine) GetLastAccess(uint64) (int64, error)    { return 0, nil }
func (*engine) Range(func(uint64, storage.Entry) bool) {}
func (*engine) RangeHKey(func(uint64) bool)            {}
func (*engine) Delete(uint64) error                    { return errReadOnly }
func (*engine) UpdateTTL(uint64, storage.Entry) error  { return errReadOnly }

func (*engine) Scan(uint64, int, func(storage.Entry) bool) (uint64, error) {
	return 0, storage.ErrNotImplemented
}

func (*engine) ScanRegexMatch(uint64, string, int, func(storage.Entry) bool) (uint64, error) {
	return 0, storage.ErrNotImplemented
}

// These methods tell Olric's balancer that there is nothing to move. It would lock the fragment, send
// it without a checksum, and drop the old copy at once. A new owner calls FetchCopy instead.

func (e *engine) TransferIterator() storage.TransferIterator           { return e }
func (*engine) Next() bool                                             { return false }
func (*engine) Export() ([]byte, int, error)                           { return nil, 0, errReadOnly }
func (*engine) Drop(int) error                                         { return errReadOnly }
func (*engine) Import([]byte, func(uint64, storage.Entry) error) error { return errReadOnly }

// entry is a key and its value, in the form that Olric asks for.
type entry struct {
	key       string
	value     []byte
	timestamp int64
}

func (e *entry) SetKey(key string)     { e.key = key }
func (e *entry) Key() string           { return e.key }
func (e *entry) SetValue(value []byte) { e.value = value }
func (e *entry) Value() []byte         { return e.value }
func (e *entry) SetTimestamp(t int64)  { e.timestamp = t }
func (e *entry) Timestamp() int64      { return e.timestamp }
func (*entry) SetTTL(int64)            {}
func (*entry) TTL() int64              { return 0 }
func (*entry) SetLastAccess(int64)     {}
func (*entry) LastAccess() int64       { return 0 }

func (e *entry) Encode() []byte {
	b := le.AppendUint32(nil, uint32(len(e.key)))
	b = append(b, e.key...)
	b = le.AppendUint64(b, uint64(e.timestamp))
	return append(b, e.value...)
}

func (e *entry) Decode(b []byte) {
	if key, rest, ok := cutSized(b); ok && len(rest) >= 8 {
		*e = entry{key: string(key), timestamp: int64(le.Uint64(rest)), value: rest[8:]}
	}
}
