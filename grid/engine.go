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

// anchorKeys holds a key of each partition. Olric makes a partition's fragment on its first Put and
// never tells the engine which partition that is, so each owner puts the anchor.
var anchorKeys = sync.OnceValue(func() (keys [Partitions]string) {
	for i, left := 0, Partitions; left > 0; i++ {
		key := "anchor" + strconv.Itoa(i)
		if p := HashKey([]byte(key)).Partition(); keys[p] == "" {
			keys[p], left = key, left-1
		}
	}
	return keys
})

// engine is Olric's storage engine: one fragment, backed by the shelves' copies of its partition.
type engine struct {
	grid *Grid
	// anchored says which partitions have a primary fragment; the member's engines share it.
	anchored *[Partitions]atomic.Bool
	// Olric's fragment lock guards the rest.
	partition      Partition
	bound, primary bool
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
	e.partition, e.bound = p, true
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
	e.each(Hash(hkey).Partition(), func(c *Copy, entries Entries) {
		if key, value, ok := entries.Get(Hash(hkey)); ok && c.Position.Part == 0 {
			found = entry{key, append(found.value, value...), max(found.timestamp, c.Position.Time)}
		}
	})
	if found.key == "" {
		return nil, storage.ErrKeyNotFound
	}
	return &found, nil
}

func (e *engine) each(p Partition, f func(*Copy, Entries)) {
	for i := range e.grid.shelves {
		e.grid.shelves[i].View(func(cs *Copies) {
			if c := &cs[p]; c.Present() {
				for _, entries := range c.Entries {
					f(c, entries)
				}
			}
		})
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
	e.each(e.partition, func(_ *Copy, entries Entries) { stats.Length += entries.Len() })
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

// Olric's balancer finds nothing to move: it would lock a fragment for one unchecked message and
// drop the old copy at once. A new owner fetches its copy instead.

func (e *engine) TransferIterator() storage.TransferIterator           { return e }
func (*engine) Next() bool                                             { return false }
func (*engine) Export() ([]byte, int, error)                           { return nil, 0, errReadOnly }
func (*engine) Drop(int) error                                         { return errReadOnly }
func (*engine) Import([]byte, func(uint64, storage.Entry) error) error { return errReadOnly }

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
	b := append(le.AppendUint32(nil, uint32(len(e.key))), e.key...)
	return append(le.AppendUint64(b, uint64(e.timestamp)), e.value...)
}

func (e *entry) Decode(b []byte) {
	if key, rest, ok := cutSized(b); ok && len(rest) >= 8 {
		*e = entry{string(key), rest[8:], int64(le.Uint64(rest))}
	}
}
